#version 460
// A blur along x with any radius, from a source whose columns have no gaps. A thread slides its window along the row
// eight taps at a time, so each load feeds 32 multiply-adds. Run twice, on transposed views, it blurs both axes.
#include "kerncat/operands.glsl"

layout(push_constant) uniform Push {
  Operands io;
  Address taps;
  float fill;
  int radius;
};

#include "kerncat/kernel.glsl"
#include "kerncat/sums.glsl"
#include "kerncat/border.glsl"
#include "kerncat/columns.glsl"

const int WIDTH = 8, STEP = 8, WINDOW = WIDTH + STEP - 1;

// Columns `x` to `x + count`, into the last `count` places of the window.
void load_columns(Quad quad, int x, int count, inout vec4 window[WINDOW]) {
  uvec4 packets[STEP];
  if (quad.left >= 4 && x >= 0 && x + count <= src.width) {
    Address address = quad.address + x * src.stride_x;
    [[unroll]] for (int j = 0; j < count; ++j, address += src.stride_x) {
      packets[j] = load_source(address, 4 * SRC_SIZE, SRC_ALIGNMENT);
    }
  } else {
    int columns[STEP];
    [[unroll]] for (int j = 0; j < count; ++j) columns[j] = inside(x + j, src.width);
    [[unroll]] for (int j = 0; j < count; ++j) {
      packets[j] = load_source_tail(quad.address + columns[j] * src.stride_x, 4, quad.left);
    }
  }
  [[unroll]] for (int i = 0; i < 4 * count; ++i) {
    int j = i / 4, e = i % 4;
    bool is_alpha = quad.plane.c + e % SRC_LANES == src.channels - 1;
    float value = uintBitsToFloat(weighted_number_of(packets[j], e));
    window[WINDOW - count + j][e] = is_filled(x + j, src.width) ? fill_value(fill, is_alpha) : value;
  }
}

// Adds taps `k` to `k + STEP`. They are summed apart first, which keeps rounding small over thousands of taps.
void add_step(Quad quad, int k, bool is_last, inout vec4 window[WIDTH + STEP - 1], inout vec4 sums[WIDTH]) {
  [[unroll]] for (int j = 0; j < WIDTH - 1; ++j) window[j] = window[j + STEP];
  load_columns(quad, quad.plane.x - radius + k + WIDTH - 1, STEP, window);
  float weights[STEP];
  [[unroll]] for (int j = 0; j < STEP; ++j) {
    weights[j] = uintBitsToFloat(AT(Table4, taps + 4 * int64_t(is_last ? min(k + j, 2 * radius) : k + j)));
  }
  [[unroll]] for (int i = 0; i < WIDTH; ++i) {
    vec4 part = weights[0] * window[i];
    [[unroll]] for (int j = 1; j < STEP; ++j) {
      part = !is_last || k + j <= 2 * radius ? fma(vec4(weights[j]), window[i + j], part) : part;
    }
    sums[i] += part;
  }
}

void main() {
  Quad quad;
  if (!locate_quad(WIDTH, quad)) return;
  vec4 window[WIDTH + STEP - 1], sums[WIDTH];
  [[unroll]] for (int i = 0; i < WIDTH; ++i) sums[i] = vec4(0.0);
  load_columns(quad, quad.plane.x - radius, WIDTH - 1, window);
  int k = 0;
  [[dont_unroll]] for (; k + STEP <= 2 * radius; k += STEP) add_step(quad, k, false, window, sums);
  add_step(quad, k, true, window, sums);

  [[unroll]] for (int i = 0; i < 4 * WIDTH / RUN; ++i) {
    int e = i / (WIDTH / RUN), offset = i % (WIDTH / RUN) * RUN;
    float values[RUN];
    [[unroll]] for (int j = 0; j < RUN; ++j) values[j] = sums[offset + j][e];
    Run run = run_of(quad, e, offset);
    if (has_element(quad, e) && run.left > 0) store_values(run, values);
  }
}
