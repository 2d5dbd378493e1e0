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
layout(constant_id = 36) const int PACKED = 0;

const int VALUES = PIXELS * CHANNELS;
const int PLANES = VALUES / RUN;
const int LOADED = STEP_X * CHANNELS, FILTERED = 2 * VALUES, OPEN = LIVE * VALUES;

Taps x_taps;
Position plane;  // Where the thread's channels start in the source.
int outputs[PIXELS], firsts[PIXELS];

int channel_of(int c) { return SWIZZLE != 0 ? source_channel(c) : c; }

// The channels of STEP_X pixels of a source row from `x` on, PACKED pixels to a load.
void load_packed(Address row, int x, out Number values[LOADED]) {
  const int PIXEL_BYTES = SRC_LANES * SRC_SIZE;
  int bytes = PACKED > 1 || SWIZZLE != 0 ? PACKED * PIXEL_BYTES : CHANNELS * SRC_SIZE;
  int alignment = min(SRC_ALIGNMENT, PIXEL_BYTES & -PIXEL_BYTES), group = max(PACKED, 1);
  uvec4 packet;
  [[unroll]] for (int k = 0; k < STEP_X; ++k) {
    if (k % group == 0) packet = load_source(advance(row, x, PIXEL_BYTES) + k * PIXEL_BYTES, bytes, alignment);
    [[unroll]] for (int c = 0; c < CHANNELS; ++c) {
      values[k * CHANNELS + c] = weighted_number_of(packet, k % group * SRC_LANES + channel_of(c));
    }
  }
}

// The same from any strides, or from YUV, and for rows narrower than a window.
void load_elements(Address row, int y, int x, out Number values[LOADED]) {
  [[unroll]] for (int i = 0; i < LOADED; ++i) {
    int channel = channel_of(i % CHANNELS), column = min(x + i / CHANNELS, src.width - 1);
    Address address = advance(row, column, int(src.stride_x)) + channel * (SRC_BLOCK > 1 ? SRC_SIZE : src.stride_c);
    values[i] = YUV != NOT_YUV ? load_rgb(Position(plane.n, channel, 0, y, column))
                               : number_of(uvec4(load_bits(address)), 0);
  }
  [[unroll]] for (int i = 0; i < LOADED; ++i) {
    int alpha = i - i % CHANNELS + CHANNELS - 1;
    if (PREMULTIPLIES && i != alpha) values[i] = premultiply(values[i], values[alpha]);
  }
}

// Filters source rows `top` and the next.
void sum_across(int top, out Number sums[FILTERED]) {
  [[unroll]] for (int i = 0; i < FILTERED; ++i) sums[i] = 0u;
  int k = 0;
  [[dont_unroll]] do {
    [[unroll]] for (int i = 0; i < 2 * PIXELS; ++i) {
      int pixel = i % PIXELS, y = clamp(top + i / PIXELS, 0, src.height - 1);
      Address row = advance(src_address(plane), y, src_row_stride());
      uvec4 weights = step_weights(x_taps, outputs[pixel], k);
      Number values[LOADED];
      if (PACKED > 0) {
        load_packed(row, firsts[pixel] + k, values);
      } else {
        load_elements(row, y, firsts[pixel] + k, values);
      }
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
