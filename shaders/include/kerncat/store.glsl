// The end of every kernel: post-ops, conversion, and one write of each element.
#ifndef KERNCAT_STORE
#define KERNCAT_STORE

#include "kerncat/post_ops.glsl"

// Every value is known to lie in the output's range, as after a mean of pixels of that dtype.
layout(constant_id = 12) const bool IN_RANGE = false;

// Elements keep their bits: the dtypes agree, and the chain does nothing but pad.
layout(constant_id = 28) const bool VERBATIM = false;

const int RUN_BYTES = RUN * DST_SIZE;

// Where a run goes. A kernel makes one, then steps it down the rows.
struct Run {
  Position row;
  int start;  // Elements from the start of the row.
  int left;   // Elements from there to its end: fewer than RUN in the row's tail.
  Address address;
};

Run further(Run run, int elements) {
  return Run(run.row, run.start + elements, run.left - elements, advance(run.address, elements, DST_SIZE));
}

Run run_at(Position row, int start) {
  Address address = io.dst + offset_of(dst, DST_BLOCK, DST_SIZE, row);
  return further(Run(row, 0, dst_row_length(), address), start);
}

// Tuned kernels require that the row stride fits.
Run below(Run run, int rows) {
  run.row.y += rows;
  run.address = advance(run.address, rows, int(dst.stride_y));
  return run;
}

Run in_plane(Run run, int plane) {
  run.row.c += plane * DST_LANES;
  run.address += plane * dst.stride_c;
  return run;
}

// Stores the elements whose bit is set, one by one.
void store_elements(Address address, uvec4 packet, uint mask) {
  [[unroll]] for (int e = 0; e < RUN; ++e) {
    if ((mask >> e & 1u) == 0u) continue;
    store_element(address + e * DST_SIZE, DST_SIZE, DST_ALIGNMENT, element_of(packet, DST_SIZE, e));
  }
}

// A run of whole three-channel pixels, as three packets where they are aligned.
void store_triples(Run run, uvec4 packet) {
  const int THIRD = RUN_BYTES / 3;
  if (DST_ALIGNMENT < THIRD || (RUN > 3 && run.left < RUN)) {
    store_elements(run.address, packet, (1u << min(run.left, RUN)) - 1u);
    return;
  }
  [[unroll]] for (int i = 0; i < 3; ++i) store_packet(run.address + i * THIRD, THIRD, uvec4(element_of(packet, THIRD, i)));
}

#ifdef KERNCAT_ONE_ELEMENT_RUNS
uint store_joined(Run run, uvec4 packet) { return 1u; }
#else
#include "kerncat/store_joined.glsl"
#endif

void store_bits(Run run, uint bits[RUN]) {
  uvec4 packet = uvec4(0);
  [[unroll]] for (int e = 0; e < RUN; ++e) {
    bool is_padding_lane = DST_BLOCK > 1 && position_in(run.row, run.start + e).c >= dst.channels;
    set_element(packet, DST_SIZE, e, is_padding_lane ? 0u : bits[e]);
  }
  if (RUN_BYTES % 3 == 0) {
    store_triples(run, packet);
  } else if (DST_ALIGNMENT < RUN_BYTES) {
    uint unwritten = RUN_BYTES >= 4 && RUN > 1 ? store_joined(run, packet) : (1u << min(run.left, RUN)) - 1u;
    if (unwritten != 0u) store_elements(run.address, packet, unwritten);
  } else if (RUN == 1 || run.left >= RUN) {
    store_packet(run.address, RUN_BYTES, packet);
  } else {
    store_elements(run.address, packet, (1u << run.left) - 1u);
  }
}

void store_values(Run run, float values[RUN]) {
  apply_post_ops(run.row, run.start, run.left, values);
  uint bits[RUN];
  [[unroll]] for (int e = 0; e < RUN; ++e) bits[e] = IN_RANGE ? round_small(values[e]) : encode(values[e], DST_DTYPE);
  store_bits(run, bits);
}

// For kernels that only move elements.
void store_moved(Run run, uint bits[RUN]) {
  float values[RUN];
  [[unroll]] for (int e = 0; e < RUN; ++e) values[e] = value_of(uvec4(bits[e]), 0);
  if (!VERBATIM) {
    store_values(run, values);
    return;
  }
  uint padded = apply_post_ops(run.row, run.start, run.left, values);
  [[unroll]] for (int e = 0; e < RUN; ++e) bits[e] = (padded >> e & 1u) != 0u ? encode(values[e], DST_DTYPE) : bits[e];
  store_bits(run, bits);
}

#endif
