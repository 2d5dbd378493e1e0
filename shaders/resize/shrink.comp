#version 460
// A shrink, down and then across. A team owns a strip of rows of `tile_width` pixels.
// Down: a thread owns PACKET adjacent source columns, so the bulk of the data streams through wide loads.
// Across: a thread owns one run in each of BAND rows, which it gathers from shared memory with one set of weights.
#include "kerncat/operands.glsl"
#include "kerncat/taps.glsl"

layout(push_constant) uniform Push {
  Operands io;
  Taps x_taps;
  Address y_turns;
  int strip_rows, team, tile_width;
};

#include "kerncat/kernel.glsl"
#include "kerncat/sums.glsl"
#include "kerncat/streams.glsl"
#include "kerncat/teams.glsl"

layout(constant_id = 32) const int PACKET = 4;  // A multiple of 4.
layout(constant_id = 33) const int BAND = 2;
layout(constant_id = 36) const int PLANES = 1;

// The output rows that a turn completes. With 1, each source row is read once, but a strip must be long to repay its
// lead. With LIVE, turns overlap and need nothing of each other.
layout(constant_id = 37) const int FINISHED = 1;
const bool CARRIES = FINISHED < LIVE;

// Source rows whose loads are in flight together; even.
layout(constant_id = 38) const int STEP_Y = 4;

const int SPAN = THREADS * PACKET;
const int OPEN = LIVE * PACKET;
const int PASSED = FINISHED < BAND ? FINISHED : BAND;  // Rows that go to shared memory at once.
shared Number tile[BAND * SPAN];

// Adds STEP_Y source rows of a turn from its `row`, for the columns at `address`, of which `left` exist.
void add_step(Turn turn, int row, Address address, int left, inout Number sums[OPEN]) {
  Address rows[MOST_LOADS];
  uvec4 packets[MOST_LOADS];
  [[unroll]] for (int j = 0; j < STEP_Y; ++j) {
    rows[j] = advance(address, int(min(uint(turn.first_row + row + j), uint(src.height - 1))), src_row_stride());
  }
  load_sources(rows, STEP_Y, PACKET, left, packets);

  // Rows past the turn's last weigh nothing. A branch around them would cost a copy of every sum.
  [[unroll]] for (int pair = 0; pair < STEP_Y; pair += 2) {
    Number shares[SHARES];
    load_shares(turn, row + pair, shares);
    [[unroll]] for (int i = 0; i < 2 * OPEN; ++i) {
      Number value = weighted_number_of(packets[pair + i / OPEN], i % PACKET);
      sums[i % OPEN] = add_tap(sums[i % OPEN], shares[i / PACKET], value);
    }
  }
}

// Drops the rows that have gone to shared memory.
void move_up(inout Number sums[OPEN]) {
  const int DONE = PASSED * PACKET;
  [[unroll]] for (int i = 0; i < OPEN; ++i) sums[i] = i + DONE < OPEN ? sums[(i + DONE) % OPEN] : 0u;
}

// The first step stands apart where sums carry over, so that its multiply-adds move them up for nothing.
void sum_down(Turn turn, Address address, int left, inout Number sums[OPEN]) {
  if (CARRIES) add_step(turn, 0, address, left, sums);
  [[dont_unroll]] for (int row = CARRIES ? STEP_Y : 0; row < turn.rows; row += STEP_Y) {
    add_step(turn, row, address, left, sums);
  }
}

void pass_rows(int band_row, Number sums[OPEN]) {
  [[unroll]] for (int i = 0; i < PASSED * PACKET; ++i) {
    tile[(band_row + i / PACKET) * SPAN + gl_LocalInvocationID.x * PACKET + i % PACKET] = end_first_pass(sums[i]);
  }
}

// A run is part of one pixel. Element 0 of a source row would lie in column `line` of the tile.
void store_band(Run run, int line) {
  Position at = position_in(run.row, run.start);
  uint column = uint(first_tap(x_taps, dst.width, at.x) * SRC_LANES + line) + uint(source_channel(at.c)) % SRC_LANES;
  uint first = column / RUN;  // In runs, so that the compiler knows each to be aligned and reads it at once.
  Number sums[BAND * RUN];
  [[unroll]] for (int i = 0; i < BAND * RUN; ++i) sums[i] = 0u;
  int k = 0;
  [[dont_unroll]] do {
    uvec4 weights = step_weights(x_taps, at.x, k);
    [[unroll]] for (int i = 0; i < STEP_X * BAND * RUN; ++i) {
      int tap = i / (BAND * RUN), sum = i % (BAND * RUN);
      Number value = tile[sum / RUN * SPAN + (first + (k + tap) * (SRC_LANES / RUN)) * RUN + sum % RUN];
      sums[sum] = add_second_tap(sums[sum], weights[tap], value);
    }
    k += STEP_X;
  } while (STEP_X > 2 && k < x_taps.count);

  [[unroll]] for (int i = 0; i < BAND; ++i) {
    Number row[RUN];
    [[unroll]] for (int e = 0; e < RUN; ++e) row[e] = sums[i * RUN + e];
    if (run.row.y + i < dst.height) store_sums(below(run, i), row);
  }
}

Turn turn_at(int y) { return turn_of(y_turns, int(uint(min(y, dst.height - 1)) / FINISHED)); }

void main() {
  Member member = join_team(CARRIES ? THREADS : team, DST_LANES * PLANES);
  int top = member.row.y * strip_rows;
  member.row.y = 0;
  if (CARRIES && !member.works) return;

  // Windows move one way along a row, so the tile's ends bound its source columns.
  int x = member.column * tile_width, pixels = min(tile_width, dst.width - x);
  int one_end = first_tap(x_taps, dst.width, x), other_end = first_tap(x_taps, dst.width, x + pixels - 1);
  int origin = min(one_end, other_end) * SRC_LANES & -PACKET;
  int last = (max(one_end, other_end) + x_taps.count) * SRC_LANES - 1 & -PACKET;
  int first = min(origin + member.rank * PACKET, last);
  bool is_needed = member.works && origin + member.rank * PACKET <= last;
  int line = (int(gl_LocalInvocationID.x) - member.rank) * PACKET - origin;
  int jobs = member.works ? pixels * DST_LANES / RUN * PLANES : 0;
  Address columns = advance(src_address(member.row), first, SRC_SIZE);
  Run corner = run_at(member.row, x * DST_LANES);

  Number sums[OPEN];
  [[unroll]] for (int i = 0; i < OPEN; ++i) sums[i] = 0u;

  // All teams must meet the same barriers, so one that has a lead has its workgroup to itself.
  int rows = CARRIES ? min(strip_rows, dst.height - top + BAND - 1 & -BAND) : strip_rows;
  [[dont_unroll]] for (int i = CARRIES ? -turn_at(top).lead : 0; i < rows; i += PASSED) {
    move_up(sums);
    if (CARRIES || is_needed && i % FINISHED == 0) sum_down(turn_at(top + i), columns, src_row_length() - first, sums);
    int band_row = PASSED < BAND ? max(i, 0) % BAND : 0;
    pass_rows(band_row, sums);
    if (i < 0 || band_row < BAND - PASSED) continue;

    barrier();
    [[dont_unroll]] for (uint job = member.rank; job < jobs; job += CARRIES ? THREADS : team) {
      Run run = in_plane(further(corner, int(job / PLANES) * RUN), int(job % PLANES));
      store_band(below(run, top + i - band_row), line);
    }
    barrier();
  }
}
