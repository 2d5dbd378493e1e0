#version 460
// Bilinear enlargement by two, whose weights are always a quarter and three quarters, so that it reads no tables.
// A thread owns a packet of source pixels in ROWS + 1 rows, and makes the two output rows between each two of those.
#include "kerncat/operands.glsl"

layout(push_constant) uniform Push { Operands io; };

#include "kerncat/kernel.glsl"

layout(constant_id = 32) const int ROWS = 2;

// A packet is whole pixels that make one run, or else a run's worth of one pixel's lanes, which makes two.
const bool IS_PART = SRC_LANES >= RUN;
const int GROUP = IS_PART ? RUN : SRC_LANES, PIXELS = IS_PART ? 1 : RUN / SRC_LANES / 2;
const int VALUES = 2 * PIXELS * GROUP, PIXEL_BYTES = SRC_LANES * SRC_SIZE;

float blend(float near, float far) { return fma(0.75, near, 0.25 * far); }

// The packet at `address` and a pixel to either side, filtered across. Those are the packet's own at an edge.
void filter_row(Address address, int to_left, int to_right, out float values[VALUES]) {
  const int BYTES = GROUP * SRC_SIZE;
  uvec4 own = load_source(address, PIXELS * BYTES, min(SRC_ALIGNMENT, PIXELS * BYTES));
  uvec4 left = load_source(address + to_left, BYTES, min(SRC_ALIGNMENT, BYTES));
  uvec4 right = load_source(address + to_right, BYTES, min(SRC_ALIGNMENT, BYTES));
  [[unroll]] for (int v = 0; v < VALUES; ++v) {
    int lane = v % GROUP, pixel = v / GROUP / 2, other = v / GROUP % 2 == 0 ? pixel - 1 : pixel + 1;
    float far = other < 0         ? value_of(left, lane)
                : other == PIXELS ? value_of(right, lane)
                                  : value_of(own, other * GROUP + lane);
    values[v] = blend(value_of(own, pixel * GROUP + lane), far);
  }
}

void main() {
  int column;
  Position row;
  if (!locate_piece(thread_index(), DST_LANES, column, row)) return;
  int top = row.y * ROWS - 1, first = column * PIXELS * GROUP, x = int(uint(first) / SRC_LANES);
  row.y = 0;
  Address source = advance(src_address(row), first, SRC_SIZE);
  int to_left = x > 0 ? -PIXEL_BYTES : 0, to_right = (x + PIXELS < src.width ? PIXELS : PIXELS - 1) * PIXEL_BYTES;
  Run corner = run_at(row, first + x * SRC_LANES);

  uint touched = 0u;
  row.y = max(2 * top + 1, 0);
  [[unroll]] for (int part = 0; part < VALUES / RUN; ++part) {
    touched |= touch_post_operand(row, corner.start + part * DST_LANES, dst.height - row.y, 2 * ROWS);
  }

  float across[(ROWS + 1) * VALUES];
  [[unroll]] for (int j = 0; j <= ROWS; ++j) {
    float values[VALUES];
    filter_row(advance(source, clamp(top + j, 0, src.height - 1), src_row_stride()), to_left, to_right, values);
    [[unroll]] for (int v = 0; v < VALUES; ++v) across[j * VALUES + v] = values[v];
  }
  if (touched > 0u && dst.height == 0) return;  // Never, but the compiler cannot know.
  [[unroll]] for (int i = 0; i < 2 * ROWS * VALUES / RUN; ++i) {
    int part = i % (VALUES / RUN), j = i / (VALUES / RUN), y = 2 * top + 1 + j;
    float values[RUN];
    [[unroll]] for (int e = 0; e < RUN; ++e) {
      int v = part * RUN + e;
      values[e] = blend(across[(j + 1) / 2 * VALUES + v], across[(j / 2 + 1 - j % 2) * VALUES + v]);
    }
    if (uint(y) < uint(dst.height)) store_values(below(further(corner, part * DST_LANES), y), values);
  }
}
