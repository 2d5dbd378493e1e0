#version 460
// A resize with any number of taps, down and then across. A workgroup owns ROWS rows of `tile_width` pixels.
// Down: a thread owns PACKET adjacent source columns, so the bulk of the data streams through wide loads.
// Across: a thread owns one run in four rows, which lie together in shared memory and share each weight.
#include "kerncat/operands.glsl"
#include "kerncat/taps.glsl"

layout(push_constant) uniform Push {
  Operands io;
  Taps x_taps, y_taps;
  int tile_width;
};

#include "kerncat/kernel.glsl"
#include "kerncat/sums.glsl"

layout(constant_id = 32) const int PACKET = 4;
layout(constant_id = 33) const int ROWS = 4;  // A multiple of 4.
layout(constant_id = 34) const int PLANES = 1;

// Taps for each turn of a loop: 2 or 4.
layout(constant_id = 35) const int STEP_X = 2;
layout(constant_id = 36) const int STEP_Y = 2;

// A gap after every eight columns spreads the strides of both phases over the banks.
const int BAND = THREADS * PACKET + THREADS * PACKET / 8;
shared uvec4 tile[ROWS / 4 * BAND];

int slot(int band, int column) { return band * BAND + column + (column >> 3); }

// Sums the columns at `address` for the four output rows from `y`. Only `left` columns exist unless they are `whole`.
void sum_down(Address address, bool whole, int left, int y, out uvec4 sums[PACKET]) {
  int outputs = dst.height;
  ivec4 rows = min(y + ivec4(0, 1, 2, 3), outputs - 1), firsts;
  [[unroll]] for (int i = 0; i < 4; ++i) firsts[i] = first_tap(y_taps, outputs, rows[i]);
  [[unroll]] for (int e = 0; e < PACKET; ++e) sums[e] = uvec4(0);

  [[dont_unroll]] for (int k = 0; k < y_taps.count; k += STEP_Y) {
    [[unroll]] for (int j = 0; j < 4 * STEP_Y; ++j) {
      int i = j / STEP_Y;
      Number weight = tap_weights(y_taps, rows[i], k, STEP_Y)[j % STEP_Y];
      Address row = advance(address, firsts[i] + min(k + j % STEP_Y, y_taps.count - 1), src_row_stride());
      uvec4 packet = whole ? load_packet(row, PACKET * SRC_SIZE, SRC_ALIGNMENT)
                           : load_packet_tail(row, SRC_SIZE, SRC_ALIGNMENT, PACKET, left);
      [[unroll]] for (int e = 0; e < PACKET; ++e) sums[e][i] = add_tap(sums[e][i], weight, weighted_number_of(packet, e));
    }
  }
}

// `origin` is the source element in the tile's first column.
void sum_across(Run run, int band, int origin, out uvec4 sums[RUN]) {
  int pixels[RUN], columns[RUN];
  [[unroll]] for (int e = 0; e < RUN; ++e) {
    Position at = position_in(run.row, run.start + min(e, run.left - 1));
    pixels[e] = at.x;
    columns[e] = first_tap(x_taps, dst.width, at.x) * SRC_LANES + int(uint(source_channel(at.c)) % SRC_LANES) - origin;
    sums[e] = uvec4(0);
  }
  [[dont_unroll]] for (int k = 0; k < x_taps.count; k += STEP_X) {
    [[unroll]] for (int j = 0; j < RUN * STEP_X; ++j) {
      int e = j / STEP_X;
      Number weight = tap_weights(x_taps, pixels[e], k, STEP_X)[j % STEP_X];
      uvec4 column = tile[slot(band, columns[e] + min(k + j % STEP_X, x_taps.count - 1) * SRC_LANES)];
      [[unroll]] for (int i = 0; i < 4; ++i) sums[e][i] = add_second_tap(sums[e][i], weight, column[i]);
    }
  }
}

void main() {
  int thread = int(gl_LocalInvocationID.x), width = dst.width, height = dst.height, column;
  Position corner;
  if (!locate_piece(group_index(), DST_LANES * PLANES, column, corner)) return;
  corner.y *= ROWS;

  // Windows move one way along a row, so the tile's ends bound its source columns.
  int x = column * tile_width, pixels = min(tile_width, width - x);
  int one_end = first_tap(x_taps, width, x), other_end = first_tap(x_taps, width, x + pixels - 1);
  int origin = min(one_end, other_end) * SRC_LANES & -PACKET;
  int first = origin + thread * PACKET, left = src_row_length() - first;
  if (first < (max(one_end, other_end) + x_taps.count) * SRC_LANES) {
    Address address = advance(src_address(Position(corner.n, corner.c, corner.z, 0, 0)), first, SRC_SIZE);
    [[dont_unroll]] for (int band = 0; band < ROWS / 4; ++band) {
      uvec4 sums[PACKET];
      if (left >= PACKET) {
        sum_down(address, true, left, corner.y + 4 * band, sums);
      } else {
        sum_down(address, false, left, corner.y + 4 * band, sums);
      }
      [[unroll]] for (int e = 0; e < PACKET; ++e) {
        [[unroll]] for (int i = 0; i < 4; ++i) sums[e][i] = end_first_pass(sums[e][i]);
        tile[slot(band, thread * PACKET + e)] = sums[e];
      }
    }
  }
  barrier();

  int runs = (pixels * DST_LANES + RUN - 1) / RUN;
  Run corner_run = run_at(corner, x * DST_LANES);
  [[dont_unroll]] for (uint job = thread; job < runs * PLANES * ROWS / 4; job += THREADS) {
    int index = int(job % runs), plane = int(job / runs % PLANES), band = int(job / runs / PLANES);
    Run run = below(in_plane(further(corner_run, index * RUN), plane), 4 * band);
    uvec4 sums[RUN];
    sum_across(run, band, origin, sums);
    [[unroll]] for (int i = 0; i < 4; ++i) {
      Number row[RUN];
      [[unroll]] for (int e = 0; e < RUN; ++e) row[e] = sums[e][i];
      if (run.row.y + i < height) store_sums(below(run, i), row);
    }
  }
}
