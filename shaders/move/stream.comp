#version 460
// Elementwise work on rows that are laid out alike in the source and the output. A thread owns BATCH runs of one row,
// a workgroup's width apart, and loads them all before it stores any, so it is safe in place.
#include "kerncat/operands.glsl"

layout(push_constant) uniform Push { Operands io; };

#include "kerncat/kernel.glsl"

layout(constant_id = 32) const int BATCH = 2;

// Threads side by side on a row. Fewer than a workgroup, where rows are short.
layout(constant_id = 33) const int TEAM = 128;

void main() {
  int length = dst_row_length(), column;
  Position row;
  if (!locate_piece(thread_index() / TEAM, DST_LANES, column, row)) return;
  int first = (column * TEAM * BATCH + int(gl_LocalInvocationID.x % TEAM)) * RUN;
  Address source = src_address(row);

  uvec4 packets[BATCH];
  if (first + (BATCH - 1) * TEAM * RUN + RUN <= length) {
    [[unroll]] for (int b = 0; b < BATCH; ++b) {
      packets[b] = load_packet(advance(source, first + b * TEAM * RUN, SRC_SIZE), RUN * SRC_SIZE, SRC_ALIGNMENT);
    }
  } else {
    [[unroll]] for (int b = 0; b < BATCH; ++b) {
      int start = min(first + b * TEAM * RUN, length - 1);
      packets[b] = load_packet_or_tail(advance(source, start, SRC_SIZE), SRC_SIZE, SRC_ALIGNMENT, RUN, length - start);
    }
  }

  [[unroll]] for (int b = 0; b < BATCH; ++b) {
    uint bits[RUN];
    [[unroll]] for (int e = 0; e < RUN; ++e) bits[e] = element_of(packets[b], SRC_SIZE, e);
    int start = first + b * TEAM * RUN;
    if (start < length) store_moved(run_at(row, start), bits);
  }
}
