// The arithmetic of a separable filter, in f32 or in the integers with which Pillow and OpenCV get their u8 bits.
// A filter adds taps along one axis, ends that pass, adds those results along the other, and ends again.
#ifndef KERNCAT_SUMS
#define KERNCAT_SUMS

const int REAL = 0, PILLOW = 1, OPENCV = 2;
layout(constant_id = 14) const int ARITHMETIC = REAL;

// Colour is weighted by alpha, the last channel. A filter in two dispatches does one half in each.
layout(constant_id = 10) const int ALPHA = 0;
const bool PREMULTIPLIES = (ALPHA & 1) != 0;
const bool RESTORES = (ALPHA & 2) != 0;

// The bits of a float, or else an int. Zero is 0u either way.
#define Number uint

Number number_of(uvec4 packet, int i) {
  if (ARITHMETIC == REAL) return floatBitsToUint(value_of(packet, i));
  return SRC_FORMAT != 0 ? round_small(value_of(packet, i)) & 255u : element_of(packet, SRC_SIZE, i);
}

Number add_tap(Number sum, Number weight, Number value) {
  if (ARITHMETIC != REAL) return sum + weight * value;
  if (SRC_IS_FLOATING && weight == 0u) return sum;  // A tap that only pads the window must not spread a NaN.
  return floatBitsToUint(fma(uintBitsToFloat(weight), uintBitsToFloat(value), uintBitsToFloat(sum)));
}

Number add_sums(Number a, Number b) {
  return ARITHMETIC == REAL ? floatBitsToUint(uintBitsToFloat(a) + uintBitsToFloat(b)) : a + b;
}

Number end_first_pass(Number sum) {
  if (ARITHMETIC == PILLOW) return Number(clamp(int(sum) + (1 << 21) >> 22, 0, 255));
  return ARITHMETIC == OPENCV ? sum >> 4 : sum;
}

Number add_second_tap(Number sum, Number weight, Number value) {
  return ARITHMETIC == OPENCV ? sum + (weight * value >> 16) : add_tap(sum, weight, value);
}

float end_second_pass(Number sum) {
  if (ARITHMETIC == PILLOW) return float(end_first_pass(sum));
  return ARITHMETIC == OPENCV ? float(sum + 2u >> 2) : uintBitsToFloat(sum);
}

// In f32 the full scale of alpha is left out, since it cancels when colour is restored.
Number premultiply(Number colour, Number alpha) {
  if (ARITHMETIC == REAL) return floatBitsToUint(uintBitsToFloat(colour) * uintBitsToFloat(alpha));
  uint product = colour * alpha + 128u;
  return product + (product >> 8) >> 8;
}

float restore(float colour, float alpha) {
  if (ARITHMETIC == REAL) return alpha >= LEAST_NORMAL ? colour / alpha : 0.0;
  return alpha == 0.0 ? colour : float(min(255u * uint(colour) / uint(alpha), 255u));
}

// Element `i` of a packet of whole interleaved pixels, weighted by its alpha if the filter does that.
Number weighted_number_of(uvec4 packet, int i) {
  int alpha = i | SRC_LANES - 1;
  if (!PREMULTIPLIES || i == alpha) return number_of(packet, i);
  return premultiply(number_of(packet, i), number_of(packet, alpha));
}

// Ends the second pass and stores. Where colour is restored, the run is whole interleaved pixels.
void store_sums(Run run, Number sums[RUN]) {
  float values[RUN];
  [[unroll]] for (int e = 0; e < RUN; ++e) values[e] = end_second_pass(sums[e]);
  [[unroll]] for (int e = 0; e < RUN; ++e) {
    int alpha = min(e | DST_LANES - 1, RUN - 1);
    if (RESTORES && e != alpha) values[e] = restore(values[e], values[alpha]);
  }
  store_values(run, values);
}

#endif
