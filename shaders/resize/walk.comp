#version 460
// A resize with few taps, across and then down, from any source strides. A thread owns one run in each of PLANES
// planes and walks down a strip of rows. It keeps its horizontal weights and the last TAPS_Y filtered rows in
// registers, so an enlargement filters each source row once, and it loads the next row while it stores.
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

const int GROUPS = RUN / GROUP;
const int SLICES = TAPS_Z > 0 ? TAPS_Z : 1;
const int PACKETS = PLANES * GROUPS;
const int VALUES = PLANES * RUN;

int offsets[PACKETS];  // Of each packet's first tap, in bytes from the start of a source row.
Number x_weights[GROUPS * TAPS_X];
Number z_weights[SLICES];
uvec4 packets[SLICES * PACKETS * TAPS_X];  // The source row that enters the window next.
Number window[TAPS_Y * VALUES];

// Weight `k` of `count`. Loads of the same four merge into one.
Number weight(Taps taps, int count, int o, int k) {
  int width = count <= 2 ? 2 : 4;
  return tap_weights(taps, o, k / width * width, width)[k % width];
}

int pixel_stride() { return SRC_LANES > 0 ? SRC_LANES * SRC_SIZE : int(io.views.src.stride_x); }

void find_columns(Run run) {
  View src = io.views.src;
  [[unroll]] for (int g = 0; g < GROUPS; ++g) {
    Position at = position_in(run.row, run.start + min(g * GROUP, run.left - GROUP));
    int x = first_tap(x_taps, io.views.dst.width, at.x);
    [[unroll]] for (int k = 0; k < TAPS_X; ++k) x_weights[g * TAPS_X + k] = weight(x_taps, TAPS_X, at.x, k);
    [[unroll]] for (int p = 0; p < PLANES; ++p) {
      uint c = uint(GROUP > 1 ? at.c : source_channel(at.c + p));
      offsets[p * GROUPS + g] = x * pixel_stride() + int(c / SRC_BLOCK) * int(src.stride_c) + int(c % SRC_BLOCK) * SRC_SIZE;
    }
  }
}

// OpenCV's windows may reach past the top and bottom.
void load_row(Address image, int y) {
  Address row = advance(image, clamp(y, 0, io.views.src.height - 1), src_row_stride());
  [[unroll]] for (int i = 0; i < SLICES * PACKETS; ++i) {
    Address first = row + i / PACKETS * io.views.src.stride_z + offsets[i % PACKETS];
    [[unroll]] for (int k = 0; k < TAPS_X; ++k) {
      packets[i * TAPS_X + k] = load_packet(first + k * pixel_stride(), GROUP * SRC_SIZE, SRC_ALIGNMENT);
    }
  }
}

Number sum_across(int slice, int v) {
  Number sum = 0u;
  [[unroll]] for (int k = 0; k < TAPS_X; ++k) {
    uvec4 packet = packets[(slice * PACKETS + v / GROUP) * TAPS_X + k];
    sum = add_tap(sum, x_weights[v / GROUP % GROUPS * TAPS_X + k], weighted_number_of(packet, v % GROUP));
  }
  return sum;
}

void enter_row() {
  [[unroll]] for (int v = 0; v < (TAPS_Y - 1) * VALUES; ++v) window[v] = window[v + VALUES];
  [[unroll]] for (int v = 0; v < VALUES; ++v) {
    Number sum = TAPS_Z > 0 ? 0u : sum_across(0, v);
    [[unroll]] for (int s = 0; s < TAPS_Z; ++s) sum = add_tap(sum, z_weights[s], sum_across(s, v));
    window[(TAPS_Y - 1) * VALUES + v] = end_first_pass(sum);
  }
}

void store_row(Run run, Number weights[TAPS_Y]) {
  [[unroll]] for (int p = 0; p < PLANES; ++p) {
    Number sums[RUN];
    [[unroll]] for (int e = 0; e < RUN; ++e) {
      sums[e] = 0u;
      [[unroll]] for (int k = 0; k < TAPS_Y; ++k) sums[e] = add_second_tap(sums[e], weights[k], window[k * VALUES + p * RUN + e]);
    }
    store_sums(in_plane(run, p), sums);
  }
}

void main() {
  int height = io.views.dst.height, column;
  Position row;
  int columns = ceil_div(dst_row_length(), RUN);
  if (!locate_piece(thread_index(), columns, ceil_div(height, strip_rows), DST_LANES * PLANES, column, row)) return;
  row.y *= strip_rows;
  Run run = run_at(row, column * RUN);
  find_columns(run);

  int z = TAPS_Z > 0 ? first_tap(z_taps, io.views.dst.depth, row.z) : row.z;
  [[unroll]] for (int s = 0; s < TAPS_Z; ++s) z_weights[s] = weight(z_taps, TAPS_Z, row.z, s);
  Address image = src_address(Position(row.n, 0, z, 0, 0));
  [[unroll]] for (int v = 0; v < TAPS_Y * VALUES; ++v) window[v] = 0u;

  // Windows never move up. `entering` is the source row in `packets`.
  int last = min(row.y + strip_rows, height) - 1;
  int first = first_tap(y_taps, height, row.y), entering = first;
  int end = first_tap(y_taps, height, last) + TAPS_Y;
  load_row(image, entering);
  for (; run.row.y <= last; run = below(run, 1)) {
    Number weights[TAPS_Y];
    [[unroll]] for (int k = 0; k < TAPS_Y; ++k) weights[k] = weight(y_taps, TAPS_Y, run.row.y, k);
    int next_first = first_tap(y_taps, height, min(run.row.y + 1, last));
    [[dont_unroll]] while (entering < first + TAPS_Y) {
      enter_row();
      if (++entering == first + TAPS_Y) entering = max(entering, next_first);
      if (entering < end) load_row(image, entering);
    }
    store_row(run, weights);
    first = next_first;
    if (entering < first) load_row(image, entering = first);
  }
}
