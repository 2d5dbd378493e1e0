// A blur whose radius is not specialized. A thread makes WIDTH neighbouring outputs of four lines. The values of their
// windows pass by once, and each adds to every output that it reaches, so that a load feeds 32 multiply-adds.
#ifndef KERNCAT_WINDOW
#define KERNCAT_WINDOW

// The windows of a thread's first and last outputs do not overlap.
layout(constant_id = 40) const bool IS_SHORT = false;

// Steps are summed apart first, which keeps rounding small over thousands of taps.
layout(constant_id = 41) const bool IS_LONG = false;

// A window may reach more than the image's size past an edge.
layout(constant_id = 42) const bool REACHES_FAR = false;

const int WIDTH = 8;

// The kernel defines this: `count` values along `axis` from index `start`, which may lie outside the image.
void load_values(int axis, int start, int count, out vec4 values[WIDTH]);

int within(int i, int size) { return REACHES_FAR ? inside(i, size) : inside_near(i, size); }

// Which outputs the values of a step reach: those up to their own place in the step, all, those from that place on, or
// whichever a test at run time finds.
const int RISING = 0, FULL = 1, FALLING = 2, TESTED = 3;

// Adds `count` values, of which the first is tap `k` of the first output.
void add_step(int axis, int start, int k, int count, int reach, inout vec4 sums[WIDTH]) {
  vec4 values[WIDTH];
  load_values(axis, start - radius + k, count, values);
  Address step = taps + 4 * int64_t(k);
  float weights[2 * WIDTH];  // From tap k − WIDTH.
  int lowest = reach == RISING ? 0 : -WIDTH, end = reach == FALLING ? 1 : count;
  [[unroll]] for (int tap = lowest; tap < end; ++tap) {
    int held = reach == TESTED ? clamp(tap, -k, 2 * radius - k) : max(tap, 1 - WIDTH);
    weights[WIDTH + tap] = uintBitsToFloat(AT(Table4, step + 4 * held));
  }
  [[unroll]] for (int j = 0; j < count; ++j) {
    [[unroll]] for (int i = 0; i < WIDTH; ++i) {
      bool is_reached = reach == TESTED ? uint(k + j - i) <= uint(2 * radius) : j - i >= lowest && j - i < end;
      if (is_reached) sums[i] = fma(vec4(weights[WIDTH + j - i]), values[j], sums[i]);
    }
  }
}

// The outputs from index `start`.
void sum_windows(int axis, int start, out vec4 sums[WIDTH]) {
  [[unroll]] for (int i = 0; i < WIDTH; ++i) sums[i] = vec4(0.0);
  if (IS_SHORT) {
    add_step(axis, start, 0, WIDTH, TESTED, sums);
    if (radius > 0) add_step(axis, start, WIDTH, WIDTH - 2, TESTED, sums);
    return;
  }
  add_step(axis, start, 0, WIDTH, RISING, sums);
  int k = WIDTH, last = 2 * radius;
  [[dont_unroll]] for (; k + WIDTH <= last; k += WIDTH) {
    vec4 parts[WIDTH];
    [[unroll]] for (int i = 0; i < WIDTH; ++i) parts[i] = IS_LONG ? vec4(0.0) : sums[i];
    add_step(axis, start, k, WIDTH, FULL, parts);
    [[unroll]] for (int i = 0; i < WIDTH; ++i) sums[i] = IS_LONG ? sums[i] + parts[i] : parts[i];
  }
  if ((last & 4) != 0) add_step(axis, start, k, 4, FULL, sums);
  if ((last & 2) != 0) add_step(axis, start, last - 2, 2, FULL, sums);
  add_step(axis, start, last, WIDTH, FALLING, sums);
}

// `count` quads that lie `stride` bytes apart along an axis of `size`, as values. Each has `left` elements at most, of
// which the first is channel `lane`.
void load_quads(Address line, int stride, int size, int left, int lane, int start, int count, out vec4 values[WIDTH]) {
  uvec4 packets[MOST_LOADS];
  Address addresses[MOST_LOADS];
  if (start >= 0 && start + count <= size) {
    [[unroll]] for (int j = 0; j < count; ++j) addresses[j] = advance(line, start + j, stride);
  } else {
    [[unroll]] for (int j = 0; j < count; ++j) addresses[j] = advance(line, within(start + j, size), stride);
  }
  load_sources(addresses, count, 4, left, packets);
  [[unroll]] for (int n = 0; n < 4 * count; ++n) {
    int j = n / 4, e = n % 4;
    float value = uintBitsToFloat(weighted_number_of(packets[j], e));
    values[j][e] = is_filled(start + j, size) ? fill_value(fill, lane + e % SRC_LANES == src.channels - 1) : value;
  }
}

#endif
