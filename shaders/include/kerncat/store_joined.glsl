// Stores to rows that start anywhere. Narrow stores would write each memory sector many times over, so a thread takes
// the end of its neighbour's run and writes the aligned packet that the two share.
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require

// Returns a bit for each element of the run that no packet covered. Any set of threads may call it together: those
// that do not turn out to be neighbours in one row just have more elements left.
uint store_joined(Run run, uvec4 packet) {
  const int WORDS = RUN_BYTES / 4;
  uint lane = gl_SubgroupInvocationID, skew = uint(run.address) & uint(RUN_BYTES - 1);
  bool whole = run.left >= RUN;

  uvec4 whole_lanes = subgroupBallot(whole);
  uvec2 previous_end = subgroupShuffleUp(unpackUint2x32(uint64_t(run.address + RUN_BYTES)), 1);
  bool joined = whole && lane > 0u && subgroupBallotBitExtract(whole_lanes, lane - 1u) &&
                packUint2x32(previous_end) == uint64_t(run.address);
  uvec4 joined_lanes = subgroupBallot(joined);
  bool followed = lane + 1u < gl_SubgroupSize && subgroupBallotBitExtract(joined_lanes, lane + 1u);

  // The neighbour's words, then this thread's; the aligned packet starts `RUN_BYTES − skew` bytes in.
  uint words[8];
  [[unroll]] for (int i = 0; i < 4; ++i) words[i] = words[4 + i] = 0u;
  [[unroll]] for (int i = 0; i < WORDS; ++i) {
    words[i] = subgroupShuffleUp(packet[i], 1);
    words[WORDS + i] = packet[i];
  }
  uint shift = uint(RUN_BYTES) - skew;
  [[unroll]] for (int i = 0; i < 6; ++i) words[i] = WORDS > 2 && (shift & 8u) != 0u ? words[i + 2] : words[i];
  [[unroll]] for (int i = 0; i < 5; ++i) words[i] = WORDS > 1 && (shift & 4u) != 0u ? words[i + 1] : words[i];
  uvec4 aligned;
  [[unroll]] for (int i = 0; i < 4; ++i) aligned[i] = funnel(words[i], words[i + 1], shift % 4u * 8u);

  if (!whole) return (1u << run.left) - 1u;
  if (joined || skew == 0u) store_packet(run.address - int64_t(skew), RUN_BYTES, skew == 0u ? packet : aligned);
  if (skew == 0u) return 0u;
  uint head = (1u << shift / DST_SIZE) - 1u;
  return (joined ? 0u : head) | (followed ? 0u : (1u << RUN) - 1u - head);
}
