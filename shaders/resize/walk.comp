#version 460
// An enlargement with few taps, across and then down, from any source strides. A thread owns one run in each of PLANES
// planes and walks down a strip of rows. It keeps its horizontal weights in registers, filters BATCH source rows at a
// time, each once, and then stores every output row that those complete.
#include "kerncat/operands.glsl"
#include "kerncat/taps.glsl"

layout(push_constant) uniform Push {
  Operands io;
  Taps x_taps, y_taps, z_taps;
  int strip_rows;
};

#include "kerncat/kernel.glsl"
#include "kerncat/sums.glsl"

layout(constant_id = 32) const int TAPS_X = 2;
layout(constant_id = 33) const int TAPS_Y = 2;
layout(constant_id = 34) const int TAPS_Z = 0;  // 0 where depth is left as it is.
layout(constant_id = 35) const int PLANES = 1;

// This many elements of a run are channels of one pixel, and load as one packet.
layout(constant_id = 36) const int GROUP = 1;

layout(constant_id = 37) const int BATCH = 1;  // Up to 4.

// How many neighbouring taps load as one packet, where a group is a whole pixel.
layout(constant_id = 38) const int PACKED = 1;

const int GROUPS = RUN / GROUP;
const int SLICES = TAPS_Z > 0 ? TAPS_Z : 1;
const int PACKETS = PLANES * GROUPS;
const int VALUES = PLANES * RUN;

int offsets[PACKETS];  // Of each packet's first tap, in bytes from the start of a source row.
Number x_weights[GROUPS * TAPS_X];
Number z_weights[SLICES];
Number window[(TAPS_Y - 1 + BATCH) * VALUES];  // Source rows, filtered across.

// Weight `k` of `count`. Loads of the same four merge into one.
Number weight(Taps taps, int count, int o, int k) {
  int width = count <= 2 ? 2 : 4;
  return tap_weights(taps, o, k / width * width, width)[k % width];
}

int pixel_stride() { return SRC_LANES > 0 ? SRC_LANES * SRC_SIZE : int(src.stride_x); }

void find_columns(Run run) {
  [[unroll]] for (int g = 0; g < GROUPS; ++g) {
    Position at = position_in(run.row, run.start + min(g * GROUP, run.left - GROUP));
    int x = first_tap(x_taps, dst.width, at.x);
    [[unroll]] for (int k = 0; k < TAPS_X; ++k) x_weights[g * TAPS_X + k] = weight(x_taps, TAPS_X, at.x, k);
    [[unroll]] for (int p = 0; p < PLANES; ++p) {
      uint c = uint(GROUP > 1 ? at.c : source_channel(at.c + p));
      int to_channel = int(c / SRC_BLOCK) * int(src.stride_c) + int(c % SRC_BLOCK) * SRC_SIZE;
      offsets[p * GROUPS + g] = x * pixel_stride() + to_channel;
    }
  }
}

// Fills one row of the window. OpenCV's windows may reach past the top and bottom.
void filter_row(Address image, int y, int window_row) {
  Address row = advance(image, clamp(y, 0, src.height - 1), src_row_stride());
  [[unroll]] for (int p = 0; p < PACKETS; ++p) {
    Number totals[GROUP];
    [[unroll]] for (int s = 0; s < SLICES; ++s) {
      Address first = row + s * src.stride_z + offsets[p];
      uvec4 packets[TAPS_X / PACKED];
      [[unroll]] for (int k = 0; k < TAPS_X / PACKED; ++k) {
        const int BYTES = GROUP * SRC_SIZE;
        int alignment = min(SRC_ALIGNMENT, BYTES & -BYTES);
        packets[k] = load_source(first + k * PACKED * pixel_stride(), PACKED * BYTES, alignment);
      }
      [[unroll]] for (int e = 0; e < GROUP; ++e) {
        Number sum = 0u;
        [[unroll]] for (int k = 0; k < TAPS_X; ++k) {
          Number value = weighted_number_of(packets[k / PACKED], k % PACKED * GROUP + e);
          sum = add_tap(sum, x_weights[p % GROUPS * TAPS_X + k], value);
        }
        totals[e] = TAPS_Z > 0 ? add_tap(s > 0 ? totals[e] : 0u, z_weights[s], sum) : sum;
      }
    }
    [[unroll]] for (int e = 0; e < GROUP; ++e) window[window_row * VALUES + p * GROUP + e] = end_first_pass(totals[e]);
  }
}

void store_plane(Run run, Number weights[TAPS_Y], int window_row, int plane) {
  Number sums[RUN];
  [[unroll]] for (int e = 0; e < RUN; ++e) {
    sums[e] = 0u;
    [[unroll]] for (int k = 0; k < TAPS_Y; ++k) {
      sums[e] = add_second_tap(sums[e], weights[k], window[(window_row + k) * VALUES + plane * RUN + e]);
    }
  }
  store_sums(in_plane(run, plane), sums);
}

void store_row(Run run, int window_row) {
  Number weights[TAPS_Y];
  [[unroll]] for (int k = 0; k < TAPS_Y; ++k) weights[k] = weight(y_taps, TAPS_Y, run.row.y, k);
  if (PLANES == 1) {
    store_plane(run, weights, window_row, 0);
  } else {
    [[unroll]] for (int p = 0; p < PLANES; ++p) store_plane(run, weights, window_row, p);
  }
}

const int FINISHED = 0x7fffffff;

// Stores the rows up to `last` whose taps start at this row of the window.
void store_rows(inout Run run, int last, inout int first, int top, int window_row) {
  [[dont_unroll]] for (; first == top + window_row; run = below(run, 1)) {
    first = run.row.y < last ? first_tap(y_taps, dst.height, run.row.y + 1) : FINISHED;
    store_row(run, window_row % BATCH);
  }
}

void main() {
  int column;
  Position row;
  if (!locate_piece(thread_index(), DST_LANES * PLANES, column, row)) return;
  row.y *= strip_rows;
  Run run = run_at(row, column * RUN);
  int last = min(row.y + strip_rows, dst.height) - 1;
  uint touched = touch_post_operand(row, run.start, last + 1 - row.y, 8);
  find_columns(run);
  int z = TAPS_Z > 0 ? first_tap(z_taps, dst.depth, row.z) : row.z;
  [[unroll]] for (int s = 0; s < TAPS_Z; ++s) z_weights[s] = weight(z_taps, TAPS_Z, row.z, s);
  Address image = src_address(Position(row.n, 0, z, 0, 0));

  // `top` is the source row at the top of the window, and `first` is where the next output's taps start.
  const int KEPT = TAPS_Y - 1;
  int first = first_tap(y_taps, dst.height, row.y), top = first;
  [[unroll]] for (int j = 0; j < KEPT; ++j) filter_row(image, top + j, j);
  if (touched > 0u && strip_rows == 0) return;  // Never, but the compiler cannot know.
  [[dont_unroll]] for (; first != FINISHED; top += BATCH) {
    [[unroll]] for (int j = KEPT; j < KEPT + BATCH; ++j) filter_row(image, top + j, j);

    // Not a loop: NVIDIA's compiler unrolls none that holds another, and the window would leave the registers.
    store_rows(run, last, first, top, 0);
    if (BATCH > 1) store_rows(run, last, first, top, 1);
    if (BATCH > 2) store_rows(run, last, first, top, 2);
    if (BATCH > 3) store_rows(run, last, first, top, 3);
    [[unroll]] for (int v = 0; v < KEPT * VALUES; ++v) window[v] = window[BATCH * VALUES + v];
  }
}
