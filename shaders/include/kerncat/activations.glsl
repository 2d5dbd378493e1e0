// The functions of one value in a post-op chain, each within 1e-5 relative + 1e-6 of its formula.
// exp() only ever sees arguments that cannot overflow, and tanh() is not used: drivers give NaN for both.
#ifndef KERNCAT_ACTIVATIONS
#define KERNCAT_ACTIVATIONS

// Keeps NaN, unlike clamp().
float clip(float x, float low, float high) { return is_nan(x) ? x : min(max(x, low), high); }

float logistic(float x) {
  float e = exp(-abs(x));
  return (x < 0.0 ? e : 1.0) / (1.0 + e);
}

float hyperbolic_tangent(float x) {
  float x2 = x * x, e = exp(-2.0 * abs(x));
  if (x2 < 0.01) return x * (1.0 + x2 * (-1.0 / 3.0 + x2 * (2.0 / 15.0)));  // Where 1 − e would cancel.
  return (x < 0.0 ? e - 1.0 : 1.0 - e) / (1.0 + e);
}

// eˣ − 1, for x ≤ 0.
float exp_minus_one(float x) {
  return x > -0.05 ? x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0)))) : exp(x) - 1.0;
}

// x · Φ(x), with the tail of Φ from formula 7.1.26 of Abramowitz and Stegun.
float gelu(float x) {
  float z = abs(x) * 0.70710678, t = 1.0 / (1.0 + 0.3275911 * z);
  float series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
  float tail = 0.5 * series * exp(-z * z);
  return x * (x < 0.0 ? tail : 1.0 - tail);
}

// ½(1 + tanh u) is logistic(2u).
float gelu_tanh(float x) { return x * logistic(1.59576912 * x * (1.0 + 0.044715 * x * x)); }

// ln(1 + e) is 2 atanh(e / (2 + e)), whose series keeps its relative accuracy as e vanishes.
float softplus(float x, float alpha) {
  float z = alpha * x, e = exp(-abs(z)), s = e / (2.0 + e), s2 = s * s;
  float series = 1.0 + s2 * (1.0 / 3.0 + s2 * (1.0 / 5.0 + s2 * (1.0 / 7.0 + s2 * (1.0 / 9.0 + s2 * (1.0 / 11.0)))));
  return (z > 0.0 ? x : 0.0) + 2.0 * s * series / alpha;
}

// tanh(ln(1 + e)) is n / (n + 2), with n = e(e + 2).
float mish(float x) {
  float e = exp(min(x, 20.0)), n = e * (e + 2.0);
  return x * (n / (n + 2.0));
}

float exponential(float x) { return x > 88.7228 ? INFINITY : exp(x); }

// A denormal counts as 0: some drivers' log() reads its exponent as if it were normal.
float logarithm(float x) { return abs(x) < uintBitsToFloat(0x00800000u) ? -INFINITY : x == INFINITY ? x : log(x); }

// As C's pow(), for x ≥ 0. The whole part of the result's exponent is kept out of exp2(), whose error grows with it.
float unsigned_power(float x, float exponent) {
  float rough = exponent * 1.44269504 * logarithm(x), whole = roundEven(rough);
  if (!(abs(rough) < 126.0)) return rough > 0.0 ? INFINITY : rough < 0.0 ? 0.0 : rough;
  int e = floatBitsToInt(x) - floatBitsToInt(0.70710678) >> 23;
  float m = intBitsToFloat(floatBitsToInt(x) - (e << 23));  // x / 2ᵉ, from √½ to √2.
  precise float rest = fma(exponent, float(e), -whole) + exponent * log2(m);
  return ldexp(exp2(rest), int(whole));
}

// factor · x^exponent, by way of the power's square root, which overflows only where the result does.
float power(float x, float exponent, float factor) {
  if (exponent == 0.0) return factor;
  if (exponent == 1.0 || is_nan(x)) return factor * x;
  float root = exponent == 2.0 ? x : unsigned_power(abs(x), 0.5 * exponent);
  precise float result = factor * root * root;
  if (!(x < 0.0)) return result;
  if (exponent != trunc(exponent)) return is_finite(x) ? uintBitsToFloat(0x7fc00000u) : result;
  return fract(0.5 * exponent) == 0.0 ? result : -result;
}

#endif
