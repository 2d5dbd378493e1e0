#version 460
// Depth to space by 2, in order crd, from channels blocked by 4 (NCHWC4): each source block is then exactly one
// channel's 2×2 pixels. A thread owns one run in both rows of ROWS such pairs, so every block is loaded whole.
#include "kerncat/operands.glsl"

layout(push_constant) uniform Push { Operands io; };

#include "kerncat/kernel.glsl"

layout(constant_id = 32) const int ROWS = 2;

// A run is an even number of pixels, or one.
const int PIXELS = RUN / DST_LANES;
const int BLOCKS = (PIXELS + 1) / 2 * DST_LANES;

void main() {
  int column;
  Position row;
  if (!locate_piece(thread_index(), DST_LANES, column, row)) return;
  int top = row.y * ROWS;
  row.y = 2 * top;
  Run run = run_at(row, column * RUN);
  int x = column * PIXELS;

  uvec4 blocks[ROWS * BLOCKS];
  [[unroll]] for (int i = 0; i < ROWS * BLOCKS; ++i) {
    Position from = row;
    from.c = 4 * source_channel(row.c + i % DST_LANES);
    from.y = min(top + i / BLOCKS, src.height - 1);
    from.x = min((x >> 1) + i % BLOCKS / DST_LANES, src.width - 1);
    blocks[i] = load_source(src_address(from), 4 * SRC_SIZE, SRC_ALIGNMENT);
  }

  [[unroll]] for (int y = 0; y < 2 * ROWS; ++y) {
    uint bits[RUN];
    [[unroll]] for (int e = 0; e < RUN; ++e) {
      int pixel = e / DST_LANES;
      uvec4 block = blocks[y / 2 * BLOCKS + pixel / 2 * DST_LANES + e % DST_LANES];
      bool is_right = PIXELS > 1 ? pixel % 2 == 1 : (x & 1) == 1;
      bits[e] = is_right ? element_of(block, SRC_SIZE, y % 2 * 2 + 1) : element_of(block, SRC_SIZE, y % 2 * 2);
    }
    if (row.y + y < dst.height) store_moved(below(run, y), bits);
  }
}
