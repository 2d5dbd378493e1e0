// For kernels that read a source whose columns have no gaps, and write planar rows. A thread owns four elements of a
// column and WIDTH columns, which it turns in registers. TEAM threads lie along a column and the rest across, so that
// a subgroup's loads and stores both fill whole sectors.
#ifndef KERNCAT_COLUMNS
#define KERNCAT_COLUMNS

// A column is height × SRC_LANES elements, and starts at a multiple of SRC_ALIGNMENT bytes.
layout(constant_id = 32) const int TEAM = 8;

struct Quad {
  Position plane;  // Its x is the thread's first column.
  int first;       // Elements from the top of a column.
  int left;        // Elements from there to the bottom.
  Address address;  // In column 0.
};

bool locate_quad(int width, out Quad quad) {
  int column;
  if (!locate_piece(thread_index() / TEAM, SRC_LANES, column, quad.plane)) return false;
  quad.first = 4 * (quad.plane.y * TEAM + int(gl_LocalInvocationID.x % TEAM));
  quad.left = src.height * SRC_LANES - quad.first;
  quad.plane.y = 0;
  quad.address = advance(src_address(quad.plane), quad.first, SRC_SIZE);
  quad.plane.x = column * width;
  return quad.left > 0;
}

// Whether element `e` of the quad exists, and is no padding lane.
bool has_element(Quad quad, int e) {
  return e < quad.left && (SRC_BLOCK == 1 || quad.plane.c + (quad.first + e) % SRC_LANES < src.channels);
}

// The run that element `e` of the quad starts, `offset` columns into the thread's own.
Run run_of(Quad quad, int e, int offset) {
  Position row = quad.plane;
  row.y = int(uint(quad.first + e) / SRC_LANES);
  row.c += int(uint(quad.first + e) % SRC_LANES);
  row.x = 0;
  return run_at(row, quad.plane.x + offset);
}

#endif
