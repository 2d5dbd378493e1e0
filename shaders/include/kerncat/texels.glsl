// Operands that are Vulkan images, in the build of a kernel that defines IMAGE_OPERANDS.
//
// To a kernel an image is an array of f32, whatever its format, at made-up addresses: 24 bits of bytes along a row,
// 20 of the row, and then the layer. Only the last step of a load or a store turns one into coordinates, so no kernel
// has code for images. Four channels of f32 are also the most that a thread moves at once, which puts neighbouring
// threads on neighbouring texels.
#ifndef KERNCAT_TEXELS
#define KERNCAT_TEXELS

#include "kerncat/memory.glsl"

// In the order of the manifest's `image_operands`.
const int SRC = 0, DST = 1, CHROMA = 2, POST_OPERAND = 4;

#ifndef IMAGE_OPERANDS

const int SRC_FORMAT = 0, DST_FORMAT = 0;

#else

#extension GL_EXT_samplerless_texture_functions : require

// 0 for an operand in a buffer. Else its channels, plus 16 times their dtype, plus 256 for sRGB.
layout(constant_id = 1000) const int SRC_FORMAT = 0;
layout(constant_id = 1001) const int DST_FORMAT = 0;
layout(constant_id = 1002) const int U_FORMAT = 0;
layout(constant_id = 1003) const int V_FORMAT = 0;
layout(constant_id = 1004) const int POST_FORMAT_0 = 0;
layout(constant_id = 1005) const int POST_FORMAT_1 = 0;
layout(constant_id = 1006) const int POST_FORMAT_2 = 0;

// No format is stated, since one cannot be specialized, and BGRA has none.
layout(binding = 0) uniform texture2DArray src_image;
layout(binding = 1) uniform writeonly image2DArray dst_image;
layout(binding = 2) uniform texture2DArray u_image;
layout(binding = 3) uniform texture2DArray v_image;
layout(binding = 4) uniform texture2DArray post_image_0;
layout(binding = 5) uniform texture2DArray post_image_1;
layout(binding = 6) uniform texture2DArray post_image_2;

int format_of(int operand) {
  return int[](SRC_FORMAT, DST_FORMAT, U_FORMAT, V_FORMAT, POST_FORMAT_0, POST_FORMAT_1, POST_FORMAT_2)[operand];
}

int channels_of(int operand) { return max(format_of(operand) & 15, 1); }
int dtype_of(int operand) { return format_of(operand) >> 4 & 15; }
bool is_srgb(int operand) { return format_of(operand) >= 256; }

// What the device's 1.0 is to a kernel, which has the numbers that a buffer of the same dtype would hold.
float white_of(int operand) { return dtype_of(operand) == U8 ? 255.0 : dtype_of(operand) == U16 ? 65535.0 : 1.0; }

ivec3 texel_at(int operand, Address address) {
  uvec2 words = unpackUint2x32(uint64_t(address));
  return ivec3((words.x & 0xffffffu) / uint(4 * channels_of(operand)), funnel(words.x, words.y, 24u) & 0xfffffu,
               words.y >> 12);
}

// The channel of `texel` that `address` is at.
float channel_at(int operand, Address address, vec4 texel) {
  uint c = uint(address) / 4u % uint(channels_of(operand));
  return c < 2u ? (c == 0u ? texel.r : texel.g) : c == 2u ? texel.b : texel.a;
}

// The device decodes sRGB. It divides a code by white, and multiplying that back need not give a whole number.
vec4 load_texel(int operand, ivec3 at) {
  vec4 texel;
  switch (operand) {
    case SRC: texel = texelFetch(src_image, at, 0); break;
    case CHROMA: texel = texelFetch(u_image, at, 0); break;
    case CHROMA + 1: texel = texelFetch(v_image, at, 0); break;
    case POST_OPERAND: texel = texelFetch(post_image_0, at, 0); break;
    case POST_OPERAND + 1: texel = texelFetch(post_image_1, at, 0); break;
    default: texel = texelFetch(post_image_2, at, 0);
  }
  if (dtype_of(operand) >= F16) return texel;
  vec4 codes = nearest_integers(texel, white_of(operand));
  return is_srgb(operand) ? vec4(texel.rgb * 255.0, codes.a) : codes;
}

float load_channel(int operand, Address address) {
  return channel_at(operand, address, load_texel(operand, texel_at(operand, address)));
}

// `count` elements: whole texels, or else a part of one.
vec4 load_channels(int operand, Address address, int count) {
  int channels = channels_of(operand);
  ivec3 at = texel_at(operand, address);
  vec4 texel, values = vec4(0.0);
  [[unroll]] for (int e = 0; e < count; ++e) {
    if (e % channels == 0) texel = load_texel(operand, at + ivec3(e / channels, 0, 0));
    values[e] = count % channels == 0 ? texel[e % channels] : channel_at(operand, address + 4 * e, texel);
  }
  return values;
}

// Light and its code both run from 0 to 255.
float srgb_of(float light) {
  if (light <= 0.0031308 * 255.0) return 12.92 * light;
  return 1.055 * 255.0 * pow(light * (1.0 / 255.0), 1.0 / 2.4) - 0.055 * 255.0;
}

// Rounds as a store to a buffer does, and leaves the device a value that its format holds, since it may round either
// way. Not by nearest_integers(): NVIDIA's compiler folds its subtraction into the constant factor, `precise` or not.
// An sRGB image is bound as its plain format.
void store_texel(ivec3 at, vec4 texel) {
  [[unroll]] for (int c = 0; c < channels_of(DST); ++c) {
    if (dtype_of(DST) == F16) texel[c] = quantize(texel[c], F16);
    if (dtype_of(DST) < F16) texel[c] = clamp_number(texel[c], 0.0, white_of(DST));
    if (is_srgb(DST) && c < 3) texel[c] = srgb_of(texel[c]);
  }
  imageStore(dst_image, at, dtype_of(DST) < F16 ? roundEven(texel) * (1.0 / white_of(DST)) : texel);
}

// The first `left` of `count` elements, which are whole texels.
void store_channels(Address address, int count, int left, vec4 values) {
  int channels = channels_of(DST);
  ivec3 at = texel_at(DST, address);
  [[unroll]] for (int i = 0; i < count / channels; ++i) {
    vec4 texel = vec4(0.0);
    [[unroll]] for (int c = 0; c < channels; ++c) texel[c] = values[i * channels + c];
    if (i * channels < left) store_texel(at + ivec3(i, 0, 0), texel);
  }
}

#endif
#endif
