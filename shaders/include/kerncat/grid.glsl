// Which part of the output a thread or a workgroup owns. Workgroups are numbered through the grid's x and y, so that
// their count is not bound by the limit of one axis.
#ifndef KERNCAT_GRID
#define KERNCAT_GRID

// Whether there is more than one of each. Reading the parameter block is much of a short thread's work.
layout(constant_id = 61) const bool HAS_SLICES = true;
layout(constant_id = 62) const bool HAS_CHANNEL_GROUPS = true;

uint group_index() { return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x; }
uint thread_index() { return group_index() * THREADS + gl_LocalInvocationID.x; }

// Removes and returns the lowest digit of `index`, which is under 2³¹, in base `divisor`.
int take(inout uint index, Divisor divisor) {
  uvec2 reciprocal = unpackUint2x32(divisor.reciprocal);
  uint quotient = uint(uint64_t(index) * reciprocal.y + (uint64_t(index) * reciprocal.x >> 32) >> 30);
  uint digit = index - quotient * uint(divisor.count);
  index = quotient;
  return int(digit);
}

int take(inout uint64_t index, int count) {
  uint64_t digit = index % uint64_t(count);
  index /= uint64_t(count);
  return int(digit);
}

int dst_row_length() { return dst.width * DST_LANES; }

// The manifest cuts the output into pieces: columns across a row, strips down an image, slices, and groups of
// `channels` channels. Finds piece `index`, whose strip is left in `row.y`. False past the last piece.
bool locate_piece(uint index, int channels, out int column, out Position row) {
  column = take(index, io.parameters.columns);
  row.x = 0;
  row.y = take(index, io.parameters.strips);
  row.z = HAS_SLICES ? take(index, io.parameters.slices) : 0;
  row.c = HAS_CHANNEL_GROUPS ? take(index, io.parameters.channel_groups) * channels : 0;
  row.n = int(index);
  return index < uint(io.parameters.image_count);
}

// One thread for each element of an output of any size and strides, padding lanes included; or for each texel of an
// image, which is then a run. False past the last.
bool locate_element(out uint64_t element, out Position at) {
  element = uint64_t(group_index()) * THREADS + gl_LocalInvocationID.x;
  uint64_t index = element;
  int runs = dst.channels / RUN, lanes = DST_BLOCK > 1 ? DST_BLOCK : abs(dst.stride_c) < abs(dst.stride_x) ? runs : 1;
  at.c = take(index, lanes);
  at.x = take(index, dst.width);
  at.y = take(index, dst.height);
  at.z = take(index, dst.depth);
  at.c += take(index, (runs + lanes - 1) / lanes) * lanes;
  at.n = int(index);
  return index < uint64_t(io.parameters.image_count);
}

#endif
