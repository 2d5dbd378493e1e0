#version 460
// A large shrink, down and then across. A workgroup owns a strip of rows of `tile_width` pixels.
// Down: a thread owns PACKET adjacent source columns, so the bulk of the data streams through wide loads, once.
// Across: a thread owns one run in each of BAND rows, which it gathers from shared memory with one set of weights.
#include "kerncat/operands.glsl"
#include "kerncat/taps.glsl"

layout(push_constant) uniform Push {
  Operands io;
  Taps x_taps;
  Address y_stream;
  int strip_rows, tile_width;
};

#include "kerncat/kernel.glsl"
#include "kerncat/sums.glsl"
#include "kerncat/streams.glsl"

layout(constant_id = 32) const int PACKET = 4;  // A multiple of 4.
layout(constant_id = 33) const int BAND = 2;
layout(constant_id = 36) const int PLANES = 1;

// Source rows whose loads are in flight together; even.
layout(constant_id = 37) const int STEP_Y = 4;

const int SPAN = THREADS * PACKET;
const int OPEN = LIVE * PACKET;
shared Number tile[BAND * SPAN];

// Adds the source rows of a turn, for the columns at `address`, of which `left` exist.
void sum_down(Turn turn, Address address, int left, inout Number sums[OPEN]) {
  int row = 0;
  [[dont_unroll]] do {
    uvec4 packets[STEP_Y];
    Address rows[STEP_Y];
    [[unroll]] for (int j = 0; j < STEP_Y; ++j) {
      rows[j] = advance(address, int(min(uint(turn.first_row + row + j), uint(src.height - 1))), src_row_stride());
    }
    if (left >= PACKET) {
      [[unroll]] for (int j = 0; j < STEP_Y; ++j) packets[j] = load_source(rows[j], PACKET * SRC_SIZE, SRC_ALIGNMENT);
    } else {
      [[unroll]] for (int j = 0; j < STEP_Y; ++j) {
        packets[j] = load_source_tail(rows[j], PACKET, left);
      }
    }

    // Rows past the turn's last weigh nothing. A branch around them would cost a copy of every sum.
    [[unroll]] for (int i = 0; i < STEP_Y * LIVE; ++i) {
      int j = i / LIVE, ahead = i % LIVE, pair = row + (j & ~1);
      Number weight = pair < turn.rows ? share_of(turn, pair, j % 2, ahead) : 0u;
      [[unroll]] for (int e = 0; e < PACKET; ++e) {
        sums[ahead * PACKET + e] = add_tap(sums[ahead * PACKET + e], weight, weighted_number_of(packets[j], e));
      }
    }
    row += STEP_Y;
  } while (row < turn.rows);
}

// Moves the finished row to shared memory, and the rest up.
void finish_row(int band_row, inout Number sums[OPEN]) {
  [[unroll]] for (int e = 0; e < PACKET; ++e) {
    tile[band_row * SPAN + gl_LocalInvocationID.x * PACKET + e] = end_first_pass(sums[e]);
  }
  [[unroll]] for (int i = 0; i < OPEN; ++i) sums[i] = i + PACKET < OPEN ? sums[(i + PACKET) % OPEN] : 0u;
}

// A run is part of one pixel. `origin` is the source element in the tile's first column.
void store_band(Run run, int origin, int rows) {
  Position at = position_in(run.row, run.start);
  uint column = uint(first_tap(x_taps, dst.width, at.x) * SRC_LANES - origin) + uint(source_channel(at.c)) % SRC_LANES;
  Number sums[BAND * RUN];
  [[unroll]] for (int i = 0; i < BAND * RUN; ++i) sums[i] = 0u;
  int k = 0;
  [[dont_unroll]] do {
    uvec4 weights = step_weights(x_taps, at.x, k);
    [[unroll]] for (int i = 0; i < STEP_X * BAND * RUN; ++i) {
      int tap = i / (BAND * RUN), sum = i % (BAND * RUN);
      Number value = tile[sum / RUN * SPAN + column + tap * SRC_LANES + sum % RUN];
      sums[sum] = add_second_tap(sums[sum], weights[tap], value);
    }
    column += STEP_X * SRC_LANES;
    k += STEP_X;
  } while (STEP_X > 2 && k < x_taps.count);

  [[unroll]] for (int i = 0; i < BAND; ++i) {
    Number row[RUN];
    [[unroll]] for (int e = 0; e < RUN; ++e) row[e] = sums[i * RUN + e];
    if (i < rows) store_sums(below(run, i), row);
  }
}

void main() {
  int thread = int(gl_LocalInvocationID.x), tile_index;
  Position plane;
  if (!locate_piece(group_index(), DST_LANES * PLANES, tile_index, plane)) return;
  int top = plane.y * strip_rows, bottom = min(top + strip_rows, dst.height);
  plane.y = 0;

  // Windows move one way along a row, so the tile's ends bound its source columns.
  int x = tile_index * tile_width, pixels = min(tile_width, dst.width - x);
  int one_end = first_tap(x_taps, dst.width, x), other_end = first_tap(x_taps, dst.width, x + pixels - 1);
  int origin = min(one_end, other_end) * SRC_LANES & -PACKET;
  int first = min(origin + thread * PACKET, (max(one_end, other_end) + x_taps.count) * SRC_LANES - 1 & -PACKET);
  Address address = src_address(plane) + first * int64_t(SRC_SIZE);
  Run corner = run_at(plane, x * DST_LANES);

  Number sums[OPEN];
  [[unroll]] for (int i = 0; i < OPEN; ++i) sums[i] = 0u;
  [[dont_unroll]] for (int y = LIVE > 1 ? top - turn_of(y_stream, top).lead : top; y < bottom; ++y) {
    sum_down(turn_of(y_stream, y), address, src_row_length() - first, sums);
    int band_row = max(y - top, 0) % BAND;
    finish_row(band_row, sums);
    if (y < top || (band_row < BAND - 1 && y < bottom - 1)) continue;

    barrier();
    [[dont_unroll]] for (uint job = thread; job < pixels * DST_LANES / RUN * PLANES; job += THREADS) {
      Run run = in_plane(further(corner, int(job / PLANES) * RUN), int(job % PLANES));
      store_band(below(run, y - band_row), origin, band_row + 1);
    }
    barrier();
  }
}
