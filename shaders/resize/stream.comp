#version 460
// A resize with any number of taps, across and then down, from any source: the kernel for shrinking, for YUV and for
// ragged batches. A thread owns PIXELS pixels of CHANNELS channels and a strip of rows. Source rows stream past it
// once. It filters each across and adds the result to every output row whose window holds it, LIVE of them at most.
#include "kerncat/operands.glsl"
#include "kerncat/taps.glsl"

layout(push_constant) uniform Push {
  Operands io;
  Taps all_x_taps;
  Address all_y_streams;
  int strip_rows;
};

#include "kerncat/kernel.glsl"
#include "kerncat/sums.glsl"
#include "kerncat/ragged.glsl"
#include "kerncat/streams.glsl"
#include "kerncat/yuv.glsl"
#include "kerncat/pixels.glsl"

// Every window across and every turn starts at an even index, so that pairs of pixels share their chroma.
layout(constant_id = 37) const bool STARTS_EVEN = false;

// How many steps a window across takes, where that is specialized: its weights then stay in registers. Else 0.
layout(constant_id = 38) const int STEPS = 0;

// At a ratio of 3:2 or 2:1, a thread's four pixels read this many, which it loads once for all. Else 0.
layout(constant_id = 39) const int SPAN = 0;

const int FILTERED = 2 * VALUES, OPEN = LIVE * VALUES;

Taps x_taps;
Position corner;  // The thread's first output element.
int outputs[PIXELS], firsts[PIXELS];

// The two taps of one pixel. The loads and conversions for all four merge.
void load_from_span(int y, int pixel, out Number values[LOADED]) {
  const int BYTES = SPAN * SRC_LANES * SRC_SIZE, PER_PACKET = 16 / SRC_SIZE;
  Address row = advance(src_address(Position(corner.n, corner.c, corner.z, 0, 0)), y, src_row_stride());
  Address span = advance(row, outputs[0] >> 2, BYTES);
  [[unroll]] for (int v = 0; v < LOADED; ++v) {
    int element = (pixel * SPAN / 4 + v / CHANNELS) * SRC_LANES + channel_of(v % CHANNELS);
    int offset = element / PER_PACKET * 16;
    uvec4 packet = load_source(span, offset, min(BYTES - offset, 16), min(SRC_ALIGNMENT, BYTES & -BYTES));
    values[v] = weighted_number_of(packet, element % PER_PACKET);
  }
}

// Taps `k` to `k + STEP_X` of source rows `top` and the next.
void add_step(int top, int k, inout Number sums[FILTERED]) {
  [[unroll]] for (int i = 0; i < 2 * PIXELS; ++i) {
    int pixel = i % PIXELS, y = STARTS_EVEN ? top & -2 | i / PIXELS : clamp(top + i / PIXELS, 0, src.height - 1);
    uvec4 weights = step_weights(x_taps, outputs[pixel], k);
    Number values[LOADED];
    if (SPAN > 0) {
      load_from_span(y, pixel, values);
    } else {
      load_pixels(corner, y, STARTS_EVEN ? firsts[pixel] & -2 : firsts[pixel], k, values);
    }
    [[unroll]] for (int v = 0; v < LOADED; ++v) {
      int sum = i * CHANNELS + v % CHANNELS;
      sums[sum] = add_tap(sums[sum], weights[v / CHANNELS], values[v]);
    }
  }
}

// Filters source rows `top` and the next.
void sum_across(int top, out Number sums[FILTERED]) {
  [[unroll]] for (int i = 0; i < FILTERED; ++i) sums[i] = 0u;
  if (STEPS > 0) {
    [[unroll]] for (int k = 0; k < STEPS * STEP_X; k += STEP_X) add_step(top, k, sums);
    return;
  }
  int k = 0;
  [[dont_unroll]] do {
    add_step(top, k, sums);
    k += STEP_X;
  } while (k < x_taps.count);
}

void main() {
  int column;
  Position row;
  if (!locate_piece(thread_index(), DST_LANES * PLANES, column, row)) return;
  Taps y_taps;
  x_taps = all_x_taps;
  Address stream = all_y_streams + select_image(row, x_taps, y_taps);
  int top = row.y * strip_rows, bottom = min(top + strip_rows, dst.height);
  row.y = LIVE > 1 ? top - turn_of(stream, top).lead : top;
  Run run = run_at(row, column * RUN);

  corner = position_in(row, run.start);
  if (DST_LANES * PLANES == CHANNELS) corner.c = row.c;  // As it is already, but the compiler cannot tell.
  [[unroll]] for (int p = 0; p < PIXELS; ++p) {
    outputs[p] = min(corner.x + p, dst.width - 1);
    firsts[p] = first_tap(x_taps, dst.width, outputs[p]);
  }

  Number sums[OPEN];
  [[unroll]] for (int v = 0; v < OPEN; ++v) sums[v] = 0u;
  [[dont_unroll]] for (; run.row.y < bottom; run = below(run, 1)) {
    Turn turn = turn_of(stream, run.row.y);
    [[dont_unroll]] for (int j = 0; j < turn.rows; j += 2) {
      Number across[FILTERED];
      sum_across(turn.first_row + j, across);
      Number shares[SHARES];
      load_shares(turn, j, shares);
      [[unroll]] for (int i = 0; i < SHARES; ++i) {
        [[unroll]] for (int v = 0; v < VALUES; ++v) {
          int sum = i % LIVE * VALUES + v;
          sums[sum] = add_second_tap(sums[sum], shares[i], end_first_pass(across[i / LIVE * VALUES + v]));
        }
      }
    }
    Number finished[VALUES];
    [[unroll]] for (int v = 0; v < VALUES; ++v) finished[v] = to_full_scale(sums[v]);
    if (run.row.y >= top) store_pixels(run, finished);
    [[unroll]] for (int v = 0; v < OPEN; ++v) sums[v] = v + VALUES < OPEN ? sums[(v + VALUES) % OPEN] : 0u;
  }
}
