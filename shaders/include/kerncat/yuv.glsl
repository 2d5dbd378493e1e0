// A YUV source, read as RGB. `src` is then its luma plane, whole, and the chroma planes have half its size.
#ifndef KERNCAT_YUV
#define KERNCAT_YUV

const int NOT_YUV = 0, REPLICATED_CHROMA = 1, INTERPOLATED_CHROMA = 2;
layout(constant_id = 31) const int YUV_TRAITS = 0;
const int YUV = YUV_TRAITS & 3;

layout(buffer_reference, buffer_reference_align = 16) readonly restrict buffer ColourMatrix {
  vec4 rows[3];  // R, G and B, from 0 to 1, from the stored (Y, U, V, 1).
  vec2 siting;   // Where the first chroma sample lies, in luma pixels.
  float white;
};

// Each U has its V beside it, in one texel or one aligned pair, so that one load serves both.
const bool HAS_PAIRS = YUV_TRAITS >= 4;

// Of U, as plane 0, or of V.
float load_sample(int plane, Address origin, View view, int x, int y) {
  Address address = advance(origin + y * view.stride_y, x, int(view.stride_x));
#ifdef IMAGE_OPERANDS
  if (SRC_FORMAT != 0 && HAS_PAIRS) return load_texel(CHROMA, texel_at(CHROMA, address))[plane];
  if (SRC_FORMAT != 0) return load_channel(CHROMA + plane, address);
#endif
  if (HAS_PAIRS) return value_of(load_packet(address, 2 * SRC_SIZE, 2 * SRC_SIZE), plane);
  return value_of(uvec4(load_bits(address)), 0);
}

float load_chroma(int plane, Position at) {
  int operand = HAS_PAIRS ? 0 : plane;
  View view = io.parameters.chroma[operand];
  if (RAGGED) view = IMAGE.chroma[operand];
  Address image = RAGGED ? plane_address(1 + operand) : io.chroma[operand] + at.n * view.stride_n;
  if (YUV == REPLICATED_CHROMA) return load_sample(plane, image, view, at.x >> 1, at.y >> 1);

  ivec2 luma = ivec2(at.x, at.y), last = ivec2(view.width, view.height) - 1;
  vec2 past = 0.5 * (vec2(luma & 1) - ColourMatrix(uint64_t(io.parameters.colour_matrix)).siting);
  ivec2 before = (luma >> 1) + ivec2(floor(past)), a = max(before, 0), b = min(before + 1, last);
  vec2 t = fract(past);
  return mix(mix(load_sample(plane, image, view, a.x, a.y), load_sample(plane, image, view, b.x, a.y), t.x),
             mix(load_sample(plane, image, view, a.x, b.y), load_sample(plane, image, view, b.x, b.y), t.x), t.y);
}

// Channel `at.c` of the pixel whose luma is at `address`, clamped: from 0 to 1, which costs no instruction, or rounded
// to a byte for a tool's arithmetic. The loads for several channels of one pixel merge.
Number load_rgb(Address address, Position at) {
  vec4 row = ColourMatrix(uint64_t(io.parameters.colour_matrix)).rows[at.c];
  float colour = row.w;
  if (at.c != 2) colour = fma(row.z, load_chroma(1, at), colour);
  if (at.c != 0) colour = fma(row.y, load_chroma(0, at), colour);
  float share = clamp(fma(row.x, value_of(uvec4(load_bits(address)), 0), colour), 0.0, 1.0);
  return ARITHMETIC == REAL ? floatBitsToUint(share) : round_small(share * 255.0) & 255u;
}

// A sum of such values, or of any other source's, in the source's own units.
Number to_full_scale(Number sum) {
  if (YUV == NOT_YUV || ARITHMETIC != REAL) return sum;
  return floatBitsToUint(uintBitsToFloat(sum) * ColourMatrix(uint64_t(io.parameters.colour_matrix)).white);
}

#endif
