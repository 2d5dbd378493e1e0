#version 460
// Both axes of a blur in one dispatch, for radii too wide for tile.comp's registers and images too narrow for its
// tiles. A team owns WIDTH rows of `tile_width` pixels. Nothing outside the image is summed: borders are only indices.
// Down: a thread owns four adjacent elements. Across: it owns WIDTH pixels of one channel in four rows.
#include "kerncat/operands.glsl"

layout(push_constant) uniform Push {
  Operands io;
  Address taps;
  float fill;
  int radius, team, tile_width;
};

#include "kerncat/kernel.glsl"
#include "kerncat/sums.glsl"
#include "kerncat/teams.glsl"
#include "kerncat/border.glsl"
#include "kerncat/window.glsl"

layout(constant_id = 32) const bool GOES_ACROSS = true;
layout(constant_id = 33) const bool GOES_DOWN = true;

const int ACROSS = 0, DOWN = 1;

// A blur that only goes down need not tell pixels from elements.
const int LANES = GOES_ACROSS ? SRC_LANES : 1;

// Each half of the band holds four rows, a column at a time. A gap after every eighth column keeps threads that are 4
// or 8 columns apart out of each other's banks.
const int HALF = 4 * THREADS + THREADS / 2;
shared vec4 band[2 * HALF];

uint band_slot(int column) { return uint(column) + uint(column) / 8u; }

Address quad;  // In row 0.
int quad_left;
int line, line_half;  // Where pixel 0 of the thread's channel would lie in the band.
ivec2 held;           // The first and last pixels there.

void load_values(int axis, int start, int count, out vec4 values[WIDTH]) {
  if (axis == DOWN) {
    load_quads(quad, src_row_stride(), src.height, quad_left, 0, start, count, values);
    return;
  }
  [[unroll]] for (int j = 0; j < count; ++j) {
    int x = clamp(REACHES_FAR ? inside(start + j, src.width) : turned_back(start + j, src.width), held.x, held.y);
    vec4 border = vec4(fill_value(fill, (line & LANES - 1) == LANES - 1));
    values[j] = is_filled(start + j, src.width) ? border : band[line_half + band_slot(line + x * LANES)];
  }
}

void sum_down(int top) {
  vec4 sums[WIDTH];
  if (GOES_DOWN) {
    sum_windows(DOWN, top, sums);
  } else {
    load_values(DOWN, top, WIDTH, sums);
  }
  [[unroll]] for (int n = 0; n < 8; ++n) {
    int e = n % 4, row = n - e;
    vec4 rows = vec4(sums[row][e], sums[row + 1][e], sums[row + 2][e], sums[row + 3][e]);
    band[n / 4 * HALF + band_slot(4 * int(gl_LocalInvocationID.x) + e)] = rows;
  }
}

// The results replace the team's part of the band, from column `base`. Source element `origin` was there.
void sum_across(Member member, int base, int origin, int x, int pixels) {
  int lane = int(uint(member.rank) % LANES), step = int(uint(member.rank) / LANES);
  int steps = (pixels + WIDTH - 1) / WIDTH;
  bool works = member.works && step < 2 * steps;
  line = base - origin + lane;
  line_half = step < steps ? 0 : HALF;
  int offset = WIDTH * (step < steps ? step : step - steps);
  vec4 sums[WIDTH];
  if (works) sum_windows(ACROSS, x + offset, sums);
  barrier();
  [[unroll]] for (int i = 0; i < WIDTH; ++i) {
    if (works) band[line_half + band_slot(base + (offset + i) * LANES + lane)] = sums[i];
  }
  barrier();
}

// A job is a run in four rows.
void store_band(Run corner, int rank, int base, int elements) {
  int runs = (elements + RUN - 1) / RUN;
  [[dont_unroll]] for (int job = rank; job < 2 * runs; job += team) {
    int lower = int(job >= runs), offset = (job - lower * runs) * RUN;
    Run run = below(further(corner, offset), 4 * lower);
    vec4 columns[RUN];
    [[unroll]] for (int e = 0; e < RUN; ++e) columns[e] = band[lower * HALF + band_slot(base + offset + e)];
    [[unroll]] for (int i = 0; i < 4; ++i) {
      Number sums[RUN];
      [[unroll]] for (int e = 0; e < RUN; ++e) sums[e] = floatBitsToUint(columns[e][i]);
      if (run.row.y + i < dst.height) store_sums(below(run, i), sums);
    }
  }
}

void main() {
  Member member = join_team(team, DST_LANES);
  int top = member.row.y * WIDTH, base = 4 * (int(gl_LocalInvocationID.x) - member.rank);
  int width = src.width * (SRC_LANES / LANES), reach = GOES_ACROSS ? radius : 0;
  int x = member.column * tile_width, pixels = min(tile_width, width - x);
  held = ivec2(max(x - reach, 0), min(x + pixels + reach, width) - 1);
  int origin = held.x * LANES & -4, first = origin + 4 * member.rank;
  member.row.y = 0;
  quad = advance(src_address(member.row), first, SRC_SIZE);
  quad_left = src_row_length() - first;

  if (member.works && first < (held.y + 1) * LANES) sum_down(top);
  barrier();
  if (GOES_ACROSS) sum_across(member, base, origin, x, pixels);
  if (member.works) store_band(below(run_at(member.row, x * LANES), top), member.rank, base, pixels * LANES);
}
