#version 460
// Any separable filter on any view: the kernel that makes every blur and resize run. A thread owns one output element,
// or texel, and visits each tap of its window. A dispatch visits at most TAPS_PER_PASS of them, since some drivers end
// long loops, and leaves its sums in scratch memory for the next.
#include "kerncat/operands.glsl"
#include "kerncat/taps.glsl"

layout(push_constant) uniform Push {
  Operands io;
  Taps all_x_taps, all_y_taps, z_taps;
  Address scratch;
  int pass;
  float fill;
};

#include "kerncat/kernel.glsl"
#include "kerncat/sums.glsl"
#include "kerncat/border.glsl"
#include "kerncat/ragged.glsl"
#include "kerncat/yuv.glsl"

layout(constant_id = 32) const int TAPS_PER_PASS = 4096;

// The window is centred on the output and every output has the same weights, as in a blur.
layout(constant_id = 33) const bool CENTRED = false;

// Taps are summed down and then across, as Pillow does for some shapes.
layout(constant_id = 34) const bool VERTICAL_FIRST = false;

// Swaps x and y where need be, so that x is the axis that is summed first.
#define IN_ORDER(v) (VERTICAL_FIRST ? (v).yxz : (v))

struct Sum {
  Number total;
  Number rest;  // In f32, what rounding has lost so far. In integers, the sum of the current row.
};

int window_start(Taps taps, int outputs, int o) {
  return CENTRED || taps.count == 0 ? o - taps.count / 2 : first_tap(taps, outputs, o);
}

Number weight(Taps taps, int o, int k) {
  return taps.count == 0 ? floatBitsToUint(1.0) : tap_weights(taps, o, k, 1).x;
}

// Compensated, so that a million taps are as accurate as ten.
void add_real(inout Sum sum, float weight, float value) {
  if (weight == 0.0) return;
  float before = uintBitsToFloat(sum.total);
  precise float term = weight * value + uintBitsToFloat(sum.rest);
  precise float after = before + term;
  precise float lost = term - (after - before);
  sum = Sum(floatBitsToUint(after), is_finite(after) ? floatBitsToUint(lost) : 0u);
}

void add(inout Sum sum, uvec3 weights, Number value, bool ends_row) {
  if (ARITHMETIC == REAL) {
    vec3 factors = uintBitsToFloat(weights);
    add_real(sum, factors.x * factors.y * factors.z, uintBitsToFloat(value));
    return;
  }
  sum.rest = add_tap(sum.rest, weights.x, value);
  if (ends_row) sum = Sum(add_second_tap(sum.total, weights.y, end_first_pass(sum.rest)), 0u);
}

Number load_number(Position at) {
  if (YUV != NOT_YUV) return to_full_scale(load_rgb(src_address(Position(at.n, 0, 0, at.y, at.x)), at));
  return number_of(uvec4(load_bits(src_address(at))), 0);
}

Taps x_taps = all_x_taps, y_taps = all_y_taps;

// Visits this pass's taps of one element, whose sums wait at `saved` between passes. True if they were its last.
bool sum_window(Position at, Address saved, out float result) {
  bool is_colour = ALPHA != 0 && at.c < src.channels - 1;

  ivec3 counts = max(IN_ORDER(ivec3(x_taps.count, y_taps.count, z_taps.count)), 1);
  ivec3 start = ivec3(window_start(x_taps, dst.width, at.x), window_start(y_taps, dst.height, at.y),
                      window_start(z_taps, dst.depth, at.z));
  uint64_t done = uint64_t(pass) * TAPS_PER_PASS;
  ivec3 k = ivec3(0);
  Sum value = Sum(0u, 0u), alpha = Sum(0u, 0u);
  if (pass > 0) {
    k.x = take(done, counts.x);
    k.y = take(done, counts.y);
    k.z = int(done);
    if (done >= uint64_t(counts.z)) return false;  // A smaller window of a ragged batch, which an earlier pass stored.
    uvec4 sums = AT(Bytes16, saved);
    value = Sum(sums.x, sums.y);
    alpha = Sum(sums.z, sums.w);
  }

  for (int visited = 0; visited < TAPS_PER_PASS && k.z < counts.z; ++visited) {
    ivec3 in_window = IN_ORDER(k), tap = start + in_window;
    Position from = Position(at.n, source_channel(at.c), tap.z, inside(tap.y, src.height), inside(tap.x, src.width));
    Number tap_value = load_number(from), tap_alpha = 0u;
    from.c = src.channels - 1;
    if (is_colour) tap_alpha = load_number(from);
    if (is_colour && PREMULTIPLIES) tap_value = premultiply(tap_value, tap_alpha);
    if (is_filled(tap.x, src.width) || is_filled(tap.y, src.height)) {
      tap_value = floatBitsToUint(fill_value(fill, !is_colour));
      tap_alpha = floatBitsToUint(fill);
    }

    uvec3 weights = IN_ORDER(uvec3(weight(x_taps, at.x, in_window.x), weight(y_taps, at.y, in_window.y),
                                   weight(z_taps, at.z, k.z)));
    bool ends_row = ++k.x == counts.x;
    add(value, weights, tap_value, ends_row);
    if (RESTORES) add(alpha, weights, tap_alpha, ends_row);
    if (ends_row) k = k.y + 1 == counts.y ? ivec3(0, 0, k.z + 1) : ivec3(0, k.y + 1, k.z);
  }
  if (k.z < counts.z) {
    AT(Bytes16, saved) = uvec4(value.total, value.rest, alpha.total, alpha.rest);
    return false;
  }
  result = end_second_pass(value.total);
  if (is_colour && RESTORES) result = restore(result, end_second_pass(alpha.total));
  return true;
}

void main() {
  uint64_t element;
  Position at;
  if (!locate_element(element, at)) return;
  select_image(at, x_taps, y_taps);
  float values[RUN];
  bool is_done;
  for (int e = 0; e < RUN; ++e) {
    is_done = sum_window(position_in(at, e), scratch + (int64_t(element) * RUN + e) * 16, values[e]);
  }
  if (is_done) store_values(run_at(at, 0), values);
}
