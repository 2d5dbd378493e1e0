// A YUV source, read as RGB. `src` is then its luma plane, whole, and the chroma planes have half its size.
#ifndef KERNCAT_YUV
#define KERNCAT_YUV

const int NOT_YUV = 0, REPLICATED_CHROMA = 1, INTERPOLATED_CHROMA = 2;
layout(constant_id = 31) const int YUV_TRAITS = 0;
const int YUV = YUV_TRAITS & 3;

layout(buffer_reference, buffer_reference_align = 16) readonly restrict buffer ColourMatrix {
  vec4 rows[3];  // R, G and B from the stored (Y, U, V, 1).
  vec2 siting;   // Where the first chroma sample lies, in luma pixels.
  float white;
};

// U and V are the channels of one image, so that one fetch serves both.
const bool SHARES_TEXELS = YUV_TRAITS >= 4;

// `operand` says which plane `plane` is.
float load_sample(int operand, Address plane, View view, int x, int y) {
  Address address = advance(plane + y * view.stride_y, x, int(view.stride_x));
#ifdef IMAGE_OPERANDS
  if (SRC_FORMAT != 0 && (operand == SRC || !SHARES_TEXELS)) return load_channel(operand, address);
  if (SRC_FORMAT != 0) return load_texel(CHROMA, texel_at(CHROMA, address))[operand - CHROMA];
#endif
  return value_of(uvec4(load_bits(address)), 0);
}

float load_chroma(int plane, Position at) {
  int operand = CHROMA + plane;
  if (SHARES_TEXELS) plane = 0;
  View view = io.parameters.chroma[plane];
  if (RAGGED) view = IMAGE.chroma[plane];
  Address image = RAGGED ? plane_address(1 + plane) : io.chroma[plane] + at.n * view.stride_n;
  if (YUV == REPLICATED_CHROMA) return load_sample(operand, image, view, at.x >> 1, at.y >> 1);

  ivec2 luma = ivec2(at.x, at.y), last = ivec2(view.width, view.height) - 1;
  vec2 past = 0.5 * (vec2(luma & 1) - ColourMatrix(uint64_t(io.parameters.colour_matrix)).siting);
  ivec2 before = (luma >> 1) + ivec2(floor(past)), a = max(before, 0), b = min(before + 1, last);
  vec2 t = fract(past);
  return mix(mix(load_sample(operand, image, view, a.x, a.y), load_sample(operand, image, view, b.x, a.y), t.x),
             mix(load_sample(operand, image, view, a.x, b.y), load_sample(operand, image, view, b.x, b.y), t.x), t.y);
}

// Channel `at.c` of a pixel, clamped, and rounded for a tool's arithmetic. The loads for several channels
// of one pixel merge.
Number load_rgb(Position at) {
  ColourMatrix matrix = ColourMatrix(uint64_t(io.parameters.colour_matrix));
  vec4 row = matrix.rows[at.c];
  float luma = load_sample(SRC, src_base + at.n * src.stride_n, src, at.x, at.y);
  float value = fma(row.x, luma, fma(row.y, load_chroma(0, at), fma(row.z, load_chroma(1, at), row.w)));
  value = clamp(value, 0.0, matrix.white);
  return ARITHMETIC == REAL ? floatBitsToUint(value) : Number(roundEven(value));
}

#endif
