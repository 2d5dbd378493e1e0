// What every built-in kernel is told of its operands. The template "kernel" in pack.json fills all of it.
#ifndef KERNCAT_OPERANDS
#define KERNCAT_OPERANDS

#include "kerncat/texels.glsl"

layout(local_size_x_id = 0) in;
const int THREADS = int(gl_WorkGroupSize.x);

// A row is width × LANES elements with no gaps: LANES is 1 for planar channels, their count for interleaved ones, and
// the block for blocked ones. Every row starts at a multiple of ALIGNMENT bytes.
layout(constant_id = 1) const int SRC_DTYPE = F32;
layout(constant_id = 2) const int SRC_BLOCK = 1;
layout(constant_id = 3) const int SRC_LANES = 1;  // 0 where rows have gaps.
layout(constant_id = 4) const int SRC_ALIGNMENT = 1;
layout(constant_id = 5) const int DST_DTYPE = F32;
layout(constant_id = 6) const int DST_BLOCK = 1;
layout(constant_id = 7) const int DST_LANES = 1;
layout(constant_id = 8) const int DST_ALIGNMENT = 1;

// A run is this many consecutive elements of an output row, at most 16 bytes: what a thread stores at once.
layout(constant_id = 9) const int RUN = 1;

const int SRC_SIZE = SIZE_OF(SRC_DTYPE);
const int DST_SIZE = SIZE_OF(DST_DTYPE);

struct View {
  int64_t stride_n, stride_c, stride_z, stride_y, stride_x;  // Bytes.
  int batch, channels, depth, height, width, block;
};

// A count that indices are divided by, with 2⁶² / count + 1.
struct Divisor {
  uint64_t reciprocal;
  int count;
};

const int MAX_POST_OPERANDS = 3;

layout(buffer_reference, buffer_reference_align = 16) readonly restrict buffer Parameters {
  View src, dst, chroma[2], post_operands[MAX_POST_OPERANDS];

  // How a tuned kernel's output is cut into pieces; see locate_piece().
  Divisor columns, strips, slices, channel_groups;
  Address post_ops, colour_matrix, images;
  int image_count;
};

// The first member of every kernel's push constants, by the name `io`.
struct Operands {
  Parameters parameters;
  Address src, dst, chroma[2], post_operands[MAX_POST_OPERANDS];
};

struct Position {
  int n, c, z, y, x;
};

int64_t offset_of(View view, int block, int size, Position at) {
  return at.n * view.stride_n + at.c / block * view.stride_c + at.c % block * size + at.z * view.stride_z +
         at.y * view.stride_y + at.x * view.stride_x;
}

// Element `index` of the output row that starts at `row`.
Position position_in(Position row, int index) {
  row.x += int(uint(index) / uint(DST_LANES));
  row.c += int(uint(index) % uint(DST_LANES));
  return row;
}

#endif
