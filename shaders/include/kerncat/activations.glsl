// The functions of one value in a post-op chain, each within 1e-5 relative + 1e-6 of its formula.
// The built-in functions see only arguments for which Vulkan defines them and bounds their error. tanh() is not used,
// since drivers give NaN for large ones.
#ifndef KERNCAT_ACTIVATIONS
#define KERNCAT_ACTIVATIONS

// Keeps NaN, unlike clamp().
float clip(float x, float low, float high) { return is_nan(x) ? x : min(max(x, low), high); }

// e⁻ˣ, for x ≥ −20. Vulkan lets exp() be off by 3 + 2|x| units in the last place, so this is for terms that have ceased
// to matter by x = 40.
float decay(float x) { return x > 104.0 ? 0.0 : exp(-x); }

float logistic(float x) {
  float e = decay(abs(x));
  return (x < 0.0 ? e : 1.0) / (1.0 + e);
}

float hyperbolic_tangent(float x) {
  float x2 = x * x, e = decay(2.0 * abs(x));
  if (x2 < 0.01) return x * (1.0 + x2 * (-1.0 / 3.0 + x2 * (2.0 / 15.0)));  // Where 1 − e would cancel.
  return (x < 0.0 ? e - 1.0 : 1.0 - e) / (1.0 + e);
}

// eˣ − 1, for x ≤ 0.
float exp_minus_one(float x) {
  return x > -0.05 ? x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0)))) : decay(-x) - 1.0;
}

// x · Φ(x), with the tail of Φ from formula 7.1.26 of Abramowitz and Stegun.
float gelu(float x) {
  float z = abs(x) * 0.70710678, t = 1.0 / (1.0 + 0.3275911 * z);
  float series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
  float tail = 0.5 * series * decay(z * z);
  return x * (x < 0.0 ? tail : 1.0 - tail);
}

// ½(1 + tanh u) is logistic(2u).
float gelu_tanh(float x) { return x * logistic(1.59576912 * x * (1.0 + 0.044715 * x * x)); }

// ln(1 + e) is 2 atanh(e / (2 + e)), whose series keeps its relative accuracy as e vanishes.
float softplus(float x, float alpha) {
  float z = alpha * x, e = decay(abs(z)), s = e / (2.0 + e), s2 = s * s;
  float series = 1.0 + s2 * (1.0 / 3.0 + s2 * (1.0 / 5.0 + s2 * (1.0 / 7.0 + s2 * (1.0 / 9.0 + s2 * (1.0 / 11.0)))));
  return (z > 0.0 ? x : 0.0) + 2.0 * s * series / alpha;
}

// tanh(ln(1 + e)) is n / (n + 2), with n = e(e + 2).
float mish(float x) {
  float e = decay(-min(x, 20.0)), n = e * (e + 2.0);
  return x * (n / (n + 2.0));
}

// 2ᵏ · eʳ with a small r. The first part of ln 2 is short enough that k times it is exact.
float exponential(float x) {
  if (is_nan(x) || abs(x) > 88.7228) return is_nan(x) ? x : x > 0.0 ? INFINITY : 0.0;
  float k = roundEven(x * 1.44269504);
  precise float r = x - k * 0.693145752 - k * 1.42860677e-6;
  return ldexp(exp(r), int(k));
}

// A denormal counts as 0: some drivers' log() reads its exponent as if it were normal.
float logarithm(float x) { return abs(x) < LEAST_NORMAL ? -INFINITY : x < 0.0 ? NAN : is_finite(x) ? log(x) : x; }

float square_root(float x) { return x < 0.0 ? NAN : is_finite(x) ? sqrt(x) : x; }

// Vulkan bounds a quotient only for divisors from 2⁻¹²⁶ to 2¹²⁶.
float quotient(float x, float y) {
  if (abs(y) < LEAST_NORMAL) return x * (floatBitsToInt(y) < 0 ? -INFINITY : INFINITY);
  float scale = abs(y) > 1.0 / LEAST_NORMAL ? 0.25 : 1.0;
  precise float result = x * scale / (y * scale);
  return result;
}

// log2(m) as an exact head and a small rest, for m from √½ to √2, where Vulkan bounds only the absolute error of
// log2(). It is 2 atanh(s) / ln 2, with s = (m − 1) / (m + 1), and 2 / ln 2 = 2.875 + 0.0104.
vec2 log2_near_one(float m) {
  float above = m - 1.0, inverse = 1.0 / (m + 1.0), s = above * inverse, s2 = s * s;
  float head = uintBitsToFloat(floatBitsToUint(s) & 0xfffff000u);
  precise float past_head = (above - 2.0 * head - head * above) * inverse;
  float series = 0.0103900818 + s2 * (0.961796694 + s2 * (0.577078016 + s2 * (0.412198583 + s2 * 0.320598898)));
  return vec2(2.875 * head, 2.875 * past_head + s * series);
}

// As C's pow(), for x ≥ 0. The whole part of the result's exponent is kept out of exp2(), whose error grows with it.
float unsigned_power(float x, float exponent) {
  float rough = exponent * 1.44269504 * logarithm(x), whole = roundEven(rough);
  if (!(abs(rough) < 126.0)) return rough > 0.0 ? INFINITY : rough < 0.0 ? 0.0 : rough;
  int e = floatBitsToInt(x) - floatBitsToInt(0.70710678) >> 23;
  float m = intBitsToFloat(floatBitsToInt(x) - (e << 23));  // x / 2ᵉ, from √½ to √2.
  vec2 parts = log2_near_one(m);
  precise float rest = fma(exponent, parts.x, fma(exponent, float(e), -whole)) + exponent * parts.y;
  return ldexp(exp2(rest), int(whole));
}

// factor · x^exponent, by way of the power's square root, which overflows only where the result does.
float power(float x, float exponent, float factor) {
  if (exponent == 0.0) return factor;
  if (exponent == 1.0 || is_nan(x)) return factor * x;
  float root = exponent == 2.0 ? x : unsigned_power(abs(x), 0.5 * exponent);
  precise float result = factor * root * root;
  if (!(x < 0.0)) return result;
  if (exponent != trunc(exponent)) return is_finite(x) ? NAN : result;
  return fract(0.5 * exponent) == 0.0 ? result : -result;
}

#endif
