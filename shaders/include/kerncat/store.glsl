// The end of every kernel: post-ops, conversion, and one write of each element.
#ifndef KERNCAT_STORE
#define KERNCAT_STORE

#include "kerncat/post_ops.glsl"

// Every value is known to lie in the output's range, as after a mean of pixels of that dtype.
layout(constant_id = 12) const bool IN_RANGE = false;

// Elements keep their bits: the dtypes agree, and the chain does nothing but pad.
layout(constant_id = 28) const bool VERBATIM = false;

// All threads of a workgroup store together, to consecutive runs of one row. Those past its end have nothing `left`.
// The store must then lie in no unrolled loop: NVIDIA's compiler is late to unroll one that holds a barrier.
layout(constant_id = 63) const bool STAGED = false;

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

// The first `count` elements, one by one.
void store_elements(Address address, uvec4 packet, int count) {
  [[unroll]] for (int e = 0; e < RUN; ++e) {
    if (e < count) store_element(address + e * DST_SIZE, DST_SIZE, DST_ALIGNMENT, element_of(packet, DST_SIZE, e));
  }
}

// Whole words to an address that is any multiple of an element: the aligned words among them, and what is left at each
// end.
void store_skewed(Address address, uvec4 packet) {
  const int LAST = RUN_BYTES > 4 ? RUN_BYTES / 4 - 1 : 0;
  uint head = DST_ALIGNMENT >= 4 ? 0u : -uint(address) & (DST_SIZE == 1 ? 3u : 2u), tail = 4u - head;
  Address word = address + int64_t(head);
  uvec3 words;
  [[unroll]] for (int i = 0; i < 3; ++i) words[i] = funnel(packet[i], packet[i + 1], 8u * head);
  if (LAST == 3) {  // Of three words, two are an aligned pair.
    bool is_odd = (uint(word) & 4u) != 0u;
    AT(Bytes8, word + 4 & ~7l) = is_odd ? words.yz : words.xy;
    AT(Bytes4, word + (is_odd ? 0 : 8)) = is_odd ? words.x : words.z;
  } else {
    [[unroll]] for (int i = 0; i < LAST; ++i) AT(Bytes4, word + 4 * i) = words[i];
  }
  if (head == 0u) AT(Bytes4, word + 4 * LAST) = packet[LAST];
  if ((head & 1u) != 0u) store_packet(address, 1, packet);
  if ((head & 2u) != 0u) store_packet(word - 2, 2, packet >> 8u * (head & 1u));
  if ((tail & 2u) != 0u) store_packet(word + 4 * LAST, 2, uvec4(packet[LAST] >> 8u * head));
  if ((tail & 1u) != 0u) store_packet(address + (RUN_BYTES - 1), 1, uvec4(packet[LAST] >> 24));
}

shared uint stage[STAGED ? THREADS * RUN_BYTES / 4 + 1 : 1];

// The workgroup's runs as one, so that neighbouring threads store neighbouring words. The cache takes a piece of a
// sector no faster than all of it, and skewed runs make five or six pieces of each.
void store_staged(Run run, uvec4 packet) {
  int thread = int(gl_LocalInvocationID.x);
  barrier();
  [[unroll]] for (int i = 0; i < RUN_BYTES / 4; ++i) stage[thread * (RUN_BYTES / 4) + i] = packet[i];
  barrier();
  Address start = run.address - thread * RUN_BYTES;
  int bytes = min(run.left + thread * RUN, THREADS * RUN) * DST_SIZE;
  int head = min(-int(start) & 3, bytes), body = bytes - head & -4;
  Address first = start + (head + 4 * thread);
  [[unroll]] for (int i = 0; i < RUN_BYTES / 4; ++i) {
    uint bits = funnel(stage[thread + i * THREADS], stage[thread + i * THREADS + 1], uint(8 * head));
    if (4 * (thread + i * THREADS) < body) AT(Bytes4, first + 4 * i * THREADS) = bits;
  }
  int loose = thread < head ? thread : thread + body;  // A byte before the words, or after them.
  if (loose < bytes) store_packet(start + loose, 1, uvec4(stage[loose >> 2] >> 8 * (loose & 3)));
}

void store_run(Run run, uvec4 packet) {
#ifdef IMAGE_OPERANDS
  if (DST_FORMAT != 0) {
    store_channels(run.address, RUN, run.left, uintBitsToFloat(packet));
    return;
  }
#endif
  const int PIECE = RUN_BYTES & -RUN_BYTES;  // A third of a run of three-channel pixels, and all of any other.
  if (STAGED) {
    store_staged(run, packet);
  } else if (RUN > 1 && run.left < RUN || DST_ALIGNMENT < PIECE && (PIECE < 4 || DST_ALIGNMENT < DST_SIZE)) {
    store_elements(run.address, packet, run.left);
  } else if (DST_ALIGNMENT < PIECE) {
    store_skewed(run.address, packet);
  } else if (PIECE == RUN_BYTES) {
    store_packet(run.address, RUN_BYTES, packet);
  } else {
    [[unroll]] for (int i = 0; i < 3; ++i) {
      store_packet(run.address + i * PIECE, PIECE, uvec4(element_of(packet, PIECE, i)));
    }
  }
}

void store_bits(Run run, uint bits[RUN]) {
  uvec4 packet = uvec4(0);
  [[unroll]] for (int e = 0; e < RUN; ++e) {
    bool is_padding_lane = DST_BLOCK > 1 && position_in(run.row, run.start + e).c >= dst.channels;
    set_element(packet, DST_SIZE, e, is_padding_lane ? 0u : bits[e]);
  }
  store_run(run, packet);
}

void store_values(Run run, float values[RUN]) {
  apply_post_ops(run.row, run.start, run.left, values);
  uint bits[RUN];
  [[unroll]] for (int e = 0; e < RUN; ++e) {
    bits[e] = IN_RANGE && DST_FORMAT == 0 ? round_small(values[e]) : encode(values[e], DST_DTYPE);
  }
  store_bits(run, bits);
}

// For kernels that only move elements.
void store_moved(Run run, uint bits[RUN]) {
  float values[RUN];
  [[unroll]] for (int e = 0; e < RUN; ++e) values[e] = value_of(uvec4(bits[e]), 0);
  if (!VERBATIM || SRC_DTYPE != DST_DTYPE) {  // Only an image has a dtype that is not the query's.
    store_values(run, values);
    return;
  }
  uint padded = apply_post_ops(run.row, run.start, run.left, values);
  [[unroll]] for (int e = 0; e < RUN; ++e) bits[e] = (padded >> e & 1u) != 0u ? encode(values[e], DST_DTYPE) : bits[e];
  store_bits(run, bits);
}

#endif
