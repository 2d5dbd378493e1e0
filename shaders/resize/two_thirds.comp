#version 460
// A bilinear shrink to two thirds with no antialiasing, as from 1080p to 720p. Three source pixels make two, always
// with weights of a quarter and three quarters, so it reads no tables. A thread owns one run in a pair of rows.
#include "kerncat/operands.glsl"

layout(push_constant) uniform Push { Operands io; };

#include "kerncat/kernel.glsl"

const int BYTES = RUN * SRC_SIZE * 3 / 2, PER_PACKET = 16 / SRC_SIZE;

// Outputs 0 and 1 of a group lie near its source pixels 0 and 2, and both reach for the one between.
float blend(float near, float between) { return fma(0.75, near, 0.25 * between); }

void filter_row(Address address, out float values[RUN]) {
  int alignment = min(SRC_ALIGNMENT, BYTES & -BYTES);
  uvec4 packets[2] = {load_source(address, 16, alignment), load_source(address, 16, BYTES - 16, alignment)};
  [[unroll]] for (int e = 0; e < RUN; ++e) {
    int pixel = e / SRC_LANES, between = (pixel / 2 * 3 + 1) * SRC_LANES + e % SRC_LANES;
    int near = between + (pixel % 2 == 0 ? -SRC_LANES : SRC_LANES);
    values[e] = blend(value_of(packets[near / PER_PACKET], near % PER_PACKET),
                      value_of(packets[between / PER_PACKET], between % PER_PACKET));
  }
}

void main() {
  int column;
  Position row;
  if (!locate_piece(thread_index(), DST_LANES, column, row)) return;
  int pair = row.y;
  row.y = 3 * pair;
  Address source = advance(src_address(row), column, BYTES);
  float upper[RUN], between[RUN], lower[RUN];
  filter_row(source, upper);
  filter_row(source + src.stride_y, between);
  filter_row(source + 2 * src.stride_y, lower);
  [[unroll]] for (int e = 0; e < RUN; ++e) {
    upper[e] = blend(upper[e], between[e]);
    lower[e] = blend(lower[e], between[e]);
  }
  row.y = 2 * pair;
  Run run = run_at(row, column * RUN);
  store_values(run, upper);
  store_values(below(run, 1), lower);
}
