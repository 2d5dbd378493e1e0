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

layout(constant_id = 32) const int PIXELS = 1;
layout(constant_id = 33) const int CHANNELS = 1;

// How many neighbouring source pixels load as one packet; 0 to load element by element.
layout(constant_id = 37) const int PACKED = 0;

const int VALUES = PIXELS * CHANNELS;
const int PLANES = VALUES / RUN;
const int LOADED = STEP_X * CHANNELS, FILTERED = 2 * VALUES, OPEN = LIVE * VALUES;

Taps x_taps;
Position plane;  // Where the thread's channels start in the source.
int outputs[PIXELS], firsts[PIXELS];

// The channels of STEP_X pixels of source row `y`, from `x` on.
void load_pixels(int y, int x, out Number values[LOADED]) {
  Address row = advance(src_address(plane), y, src_row_stride());
  uvec4 packet;
  [[unroll]] for (int k = 0; k < STEP_X; ++k) {
    if (PACKED > 0) {
      int pixel_bytes = SRC_LANES * SRC_SIZE, bytes = PACKED > 1 ? PACKED * pixel_bytes : CHANNELS * SRC_SIZE;
      if (SWIZZLE != 0) bytes = PACKED * pixel_bytes;
      int alignment = min(SRC_ALIGNMENT, pixel_bytes & -pixel_bytes);
      if (k % PACKED == 0) packet = load_packet(advance(row, x, pixel_bytes) + k * pixel_bytes, bytes, alignment);
    }
    [[unroll]] for (int c = 0; c < CHANNELS; ++c) {
      int channel = SWIZZLE != 0 ? source_channel(c) : c, column = min(x + k, src.width - 1);
      if (PACKED > 0) {
        values[k * CHANNELS + c] = weighted_number_of(packet, k % PACKED * SRC_LANES + channel);
      } else if (YUV != NOT_YUV) {
        values[k * CHANNELS + c] = load_rgb(Position(plane.n, channel, 0, y, column));
      } else {
        Address address = advance(row, column, int(src.stride_x)) + channel * (SRC_BLOCK > 1 ? SRC_SIZE : src.stride_c);
        values[k * CHANNELS + c] = number_of(uvec4(load_bits(address)), 0);
      }
    }
    [[unroll]] for (int c = 0; c < CHANNELS - 1; ++c) {
      if (PREMULTIPLIES && PACKED == 0) values[k * CHANNELS + c] = premultiply(values[k * CHANNELS + c], values[k * CHANNELS + CHANNELS - 1]);
    }
  }
}

// Filters source rows `top` and the next.
void sum_across(int top, out Number sums[FILTERED]) {
  [[unroll]] for (int i = 0; i < FILTERED; ++i) sums[i] = 0u;
  int k = 0;
  [[dont_unroll]] do {
    [[unroll]] for (int i = 0; i < 2 * PIXELS; ++i) {
      int pixel = i % PIXELS;
      uvec4 weights = step_weights(x_taps, outputs[pixel], k);
      Number values[LOADED];
      load_pixels(clamp(top + i / PIXELS, 0, src.height - 1), firsts[pixel] + k, values);
      [[unroll]] for (int v = 0; v < LOADED; ++v) {
        int sum = i * CHANNELS + v % CHANNELS;
        sums[sum] = add_tap(sums[sum], weights[v / CHANNELS], values[v]);
      }
    }
    k += STEP_X;
  } while (STEP_X > 2 && k < x_taps.count);
}

void store_pixels(Run run, Number sums[OPEN]) {
  float values[VALUES];
  [[unroll]] for (int v = 0; v < VALUES; ++v) values[v] = end_second_pass(sums[v]);
  [[unroll]] for (int v = 0; v < VALUES; ++v) {
    if (RESTORES && v % CHANNELS != CHANNELS - 1) values[v] = restore(values[v], values[v | CHANNELS - 1]);
  }
  [[unroll]] for (int p = 0; p < PLANES; ++p) {
    float of_plane[RUN];
    [[unroll]] for (int e = 0; e < RUN; ++e) of_plane[e] = values[e * PLANES + p];
    store_values(in_plane(run, p), of_plane);
  }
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

  Position corner = position_in(row, run.start);
  plane = Position(row.n, DST_LANES * PLANES == CHANNELS ? row.c : corner.c, row.z, 0, 0);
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
      [[unroll]] for (int i = 0; i < 2 * LIVE; ++i) {
        Number weight = share_of(turn, j, i / LIVE, i % LIVE);
        [[unroll]] for (int v = 0; v < VALUES; ++v) {
          int sum = i % LIVE * VALUES + v;
          sums[sum] = add_second_tap(sums[sum], weight, end_first_pass(across[i / LIVE * VALUES + v]));
        }
      }
    }
    if (run.row.y >= top) store_pixels(run, sums);
    [[unroll]] for (int v = 0; v < OPEN; ++v) sums[v] = v + VALUES < OPEN ? sums[(v + VALUES) % OPEN] : 0u;
  }
}
