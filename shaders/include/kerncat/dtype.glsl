// Elements as bits and as values. A dtype argument is always a specialization constant, so each switch folds away.
#ifndef KERNCAT_DTYPE
#define KERNCAT_DTYPE

#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_spirv_intrinsics : require

const int U8 = 0, S8 = 1, U16 = 2, S32 = 3, F16 = 4, BF16 = 5, F32 = 6;

#define SIZE_OF(dtype) ((dtype) <= S8 ? 1 : (dtype) == S32 || (dtype) == F32 ? 4 : 2)

// The device rounds f32 sums and f16 conversions to nearest even, which Vulkan does not promise.
layout(constant_id = 11) const bool ROUNDS_TO_EVEN = false;

#define INFINITY uintBitsToFloat(0x7f800000u)
#define NAN uintBitsToFloat(0x7fc00000u)
#define LEAST_NORMAL uintBitsToFloat(0x00800000u)

// NClamp, which unlike clamp() is defined for NaN: it gives `low`.
spirv_instruction(set = "GLSL.std.450", id = 81) float clamp_number(float x, float low, float high);

// On the bits, since a driver may assume that floats are finite.
bool is_nan(float x) { return (floatBitsToUint(x) & 0x7fffffffu) > 0x7f800000u; }
bool is_finite(float x) { return (floatBitsToUint(x) & 0x7fffffffu) < 0x7f800000u; }

float decode(uint bits, int dtype) {
  switch (dtype) {
    case S8: return float(bitfieldExtract(int(bits), 0, 8));
    case S32: return float(int(bits));
    case F16: return unpackHalf2x16(bits).x;
    case BF16: return uintBitsToFloat(bits << 16);
    case F32: return uintBitsToFloat(bits);
    default: return float(bits);
  }
}

// The nearest integer in the low 16 bits. Adding 1.5 · 2²³ leaves it there, at eight times the rate of a conversion.
uint round_small(float x) {
  if (!ROUNDS_TO_EVEN) return uint(int(roundEven(x)));
  precise float shifted = x + 12582912.0;
  return floatBitsToUint(shifted);
}

// The integers nearest to x · scale, which is under 2²².
vec4 nearest_integers(vec4 x, float scale) {
  if (!ROUNDS_TO_EVEN) return roundEven(x * scale);
  precise vec4 rounded = fma(x, vec4(scale), vec4(12582912.0)) - 12582912.0;
  return rounded;
}

// The nearest value that f16 can hold, so that packHalf2x16 has nothing left to round.
float round_to_half(float x) {
  if (ROUNDS_TO_EVEN || !is_finite(x)) return x;
  if (abs(x) >= 65520.0) return x < 0.0 ? -INFINITY : INFINITY;
  uint step = max(floatBitsToUint(x) >> 23 & 255u, 113u) - 10u;  // The exponent of one unit in the last place.
  float steps = roundEven(abs(x) * uintBitsToFloat(254u - step << 23));
  return uintBitsToFloat(floatBitsToUint(steps * uintBitsToFloat(step << 23)) | floatBitsToUint(x) & 0x80000000u);
}

// Rounds half to even and saturates; NaN becomes the integer 0. Bits above the dtype's size are unspecified.
uint encode(float x, int dtype) {
  uint bits = floatBitsToUint(x);
  switch (dtype) {
    case U8: return round_small(clamp_number(x, 0.0, 255.0));
    case U16: return round_small(clamp_number(x, 0.0, 65535.0));
    case S8: return is_nan(x) ? 0u : round_small(clamp(x, -128.0, 127.0));
    case S32: return is_nan(x) ? 0u : x >= 2147483648.0 ? 0x7fffffffu : uint(int(roundEven(max(x, -2147483648.0))));
    case F16: return packHalf2x16(vec2(round_to_half(x), 0.0));
    case BF16: return is_nan(x) ? 0x7fc0u : bits + 0x7fffu + (bits >> 16 & 1u) >> 16;
    default: return bits;
  }
}

// What a store and a load would leave of x.
float quantize(float x, int dtype) {
  return decode(bitfieldExtract(encode(x, dtype), 0, 8 * SIZE_OF(dtype)), dtype);
}

#endif
