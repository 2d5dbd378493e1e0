#version 460
// Elementwise work on rows that are laid out alike in the source and the output, or on interleaved rows that become
// PLANES planes. A thread owns one run in each plane and loads them all before it stores any, so it is safe in place.
#include "kerncat/operands.glsl"

layout(push_constant) uniform Push { Operands io; };

#include "kerncat/kernel.glsl"

layout(constant_id = 32) const int PLANES = 1;

void store_plane(Run run, uvec4 packets[PLANES], int plane) {
  uint bits[RUN];
  [[unroll]] for (int e = 0; e < RUN; ++e) {
    bits[e] = element_of(packets[(e * PLANES + plane) / RUN], SRC_SIZE, (e * PLANES + plane) % RUN);
  }
  store_moved(in_plane(run, plane), bits);
}

void main() {
  int column;
  Position row;
  if (!locate_piece(thread_index(), DST_LANES * PLANES, column, row)) return;
  int first = column * RUN * PLANES, left = src_row_length() - first;
  Address source = advance(src_address(row), first, SRC_SIZE);

  uvec4 packets[PLANES];
  if (left >= RUN * PLANES) {
    [[unroll]] for (int p = 0; p < PLANES; ++p) {
      packets[p] = load_source(source + p * RUN * SRC_SIZE, RUN * SRC_SIZE, SRC_ALIGNMENT);
    }
  } else {
    [[unroll]] for (int p = 0; p < PLANES; ++p) {
      int start = min(p * RUN, left - 1 & -RUN);
      packets[p] = load_source_tail(source + start * SRC_SIZE, RUN, left - start);
    }
  }

  Run run = run_at(row, column * RUN);
  if (PLANES == 1) {
    store_plane(run, packets, 0);
  } else {
    [[unroll]] for (int p = 0; p < PLANES; ++p) {
      if (SRC_BLOCK == 1 || row.c + p < dst.channels) store_plane(run, packets, p);
    }
  }
}
