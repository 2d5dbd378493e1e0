// Which part of the output a thread or a workgroup owns. Workgroups are numbered through the grid's x and y, so that
// their count is not bound by the limit of one axis.
#ifndef KERNCAT_GRID
#define KERNCAT_GRID

uint group_index() { return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x; }
uint thread_index() { return group_index() * THREADS + gl_LocalInvocationID.x; }

int ceil_div(int a, int b) { return int(uint(a + b - 1) / uint(b)); }

// Removes and returns the lowest digit of `index` in base `count`.
int take(inout uint index, int count) {
  if (count == 1) return 0;
  uint digit = index % uint(count);
  index /= uint(count);
  return int(digit);
}

int take(inout uint64_t index, int count) {
  uint64_t digit = index % uint64_t(count);
  index /= uint64_t(count);
  return int(digit);
}

int dst_row_length() { return io.views.dst.width * DST_LANES; }

// Cuts the output into pieces: `columns` across a row, `strips` down an image, and `channels` channels deep.
// Finds piece `index`, whose strip is left in `row.y`. False past the last piece.
bool locate_piece(uint index, int columns, int strips, int channels, out int column, out Position row) {
  column = take(index, columns);
  row.x = 0;
  row.y = take(index, strips);
  row.z = take(index, io.views.dst.depth);
  row.c = take(index, ceil_div(io.views.dst.channels, channels)) * channels;
  row.n = int(index);
  return index < uint(io.views.dst.batch);
}

// One thread for each element of an output of any size and strides, padding lanes included. False past the last.
bool locate_element(out uint64_t element, out Position at) {
  View dst = io.views.dst;
  element = uint64_t(group_index()) * THREADS + gl_LocalInvocationID.x;
  uint64_t index = element;
  int lanes = DST_BLOCK > 1 ? DST_BLOCK : abs(dst.stride_c) < abs(dst.stride_x) ? dst.channels : 1;
  at.c = take(index, lanes);
  at.x = take(index, dst.width);
  at.y = take(index, dst.height);
  at.z = take(index, dst.depth);
  at.c += take(index, ceil_div(dst.channels, lanes)) * lanes;
  at.n = int(index);
  return index < uint64_t(dst.batch);
}

#endif
