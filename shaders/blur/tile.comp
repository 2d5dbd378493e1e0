#version 460
// Both axes of a blur in one dispatch. A workgroup owns a column of TILE elements and marches down a strip of it.
// Down: a thread owns four adjacent elements. It keeps its window in registers and loads ROWS rows ahead, so each
// source element is read once, and the wait for it hides behind the arithmetic.
// Across: a thread owns a run and reads its window from shared memory, so that it can store 16 bytes at once.
#include "kerncat/operands.glsl"

layout(push_constant) uniform Push {
  Operands io;
  Address taps;
  float fill;
  int strip_rows;
};

#include "kerncat/kernel.glsl"
#include "kerncat/sums.glsl"
#include "kerncat/border.glsl"

// Either radius may be 0, for a blur along one axis.
layout(constant_id = 32) const int RADIUS_X = 1;
layout(constant_id = 33) const int RADIUS_Y = 1;
layout(constant_id = 34) const int ROWS = 8;
layout(constant_id = 35) const int TILE = 32;
layout(constant_id = 36) const bool SYMMETRIC = false;  // Then half the weights stay in registers.

// Rows that pass through shared memory together: ROWS or half. More would cost occupancy.
layout(constant_id = 37) const int SLAB = 4;

// Without it a strip is ROWS rows, which suits floats: they fill the registers too soon to gain from marching.
layout(constant_id = 38) const bool MARCHES = true;

// A constant border of 0 is loaded as such. Any other may not fit the source's dtype, and replaces values instead.
layout(constant_id = 39) const bool HAS_FILL = false;

// Rows that are loaded ahead from any alignment stay the whole words that hold them until they are needed.
const bool DEFERS = MARCHES && SRC_SIZE == 1 && SRC_ALIGNMENT < 4;

// Neighbouring runs that a thread makes together, so that they share its reads of shared memory.
layout(constant_id = 40) const int JOB_RUNS = 1;

const int RADIUS = RADIUS_X > RADIUS_Y ? RADIUS_X : RADIUS_Y;
const int REACH = RADIUS_X * SRC_LANES;  // Elements that a window extends to either side.
const int HALO = (REACH + 3) / 4;        // The same in quads.
const int WINDOW = ROWS + 2 * RADIUS_Y;
const int JOB = JOB_RUNS * RUN;
const int QUADS_PER_JOB = JOB / 4;

// Quad q lies in band q % QUADS_PER_JOB, so that the threads of either phase meet in no bank.
const int BAND = THREADS / QUADS_PER_JOB + (QUADS_PER_JOB > 1 ? 8 / QUADS_PER_JOB : 0);
shared vec4 tile[SLAB * QUADS_PER_JOB * BAND];

int slot(int row, int quad) { return (row * QUADS_PER_JOB + quad % QUADS_PER_JOB) * BAND + quad / QUADS_PER_JOB; }

float weights[2 * RADIUS + 1];

// A thread's four elements of each row, and how they meet the left and right edges.
struct Column {
  Address image;
  int first;  // In elements from the start of a row.
  bool is_inside;
};

// The pixel of element `e`, which may lie left of the image.
int pixel_of(Column column, int e) { return int(uint(column.first + e + 4 * HALO * SRC_LANES) / SRC_LANES) - 4 * HALO; }

bool has_rows(Column column, int top, int count) { return column.is_inside && top >= 0 && top + count <= src.height; }

Address address_of(Column column, int y) {
  return advance(column.image, y, src_row_stride()) + column.first * int64_t(SRC_SIZE);
}

uvec4 load_quad(Address address) { return load_source(address, 4 * SRC_SIZE, SRC_ALIGNMENT); }

// ROWS rows from `top`: as packets inside the image, and element by element at its edges. See settle().
void load_rows(Column column, int top, out uvec4 packets[ROWS]) {
  if (has_rows(column, top, ROWS)) {
    Address address = address_of(column, top);
    [[unroll]] for (int i = 0; i < ROWS; ++i, address += src.stride_y) {
      packets[i] = DEFERS ? uvec4(AT(Bytes4, address & ~3l), AT(Bytes4, address + 3 & ~3l), 0, 0) : load_quad(address);
    }
    return;
  }
  ivec4 offsets;
  [[unroll]] for (int e = 0; e < 4; ++e) {
    int x = pixel_of(column, e);
    offsets[e] = column.first + e + (inside_near(x, src.width) - x) * SRC_LANES;
  }
  [[unroll]] for (int i = 0; i < ROWS; ++i) {
    Address row = advance(column.image, inside_near(top + i, src.height), src_row_stride());
    packets[i] = uvec4(0);
    [[unroll]] for (int e = 0; e < 4; ++e) {
      bool is_fill = is_filled(top + i, src.height) || is_filled(pixel_of(column, e), src.width);
      set_element(packets[i], SRC_SIZE, e, is_fill ? 0u : load_bits(advance(row, offsets[e], SRC_SIZE)));
    }
  }
}

// Makes packets of what load_rows() deferred, which would have had to wait for its loads to do so.
void settle(Column column, int top, inout uvec4 packets[ROWS]) {
  if (!DEFERS) return;
  uint mask = has_rows(column, top, ROWS) ? 24u : 0u, first = uint(address_of(column, top));
  [[unroll]] for (int i = 0; i < ROWS; ++i) {
    packets[i].x = funnel(packets[i].x, packets[i].y, 8u * (first + uint(i % 4 * src_row_stride())) & mask);
  }
}

// Flat and free of conditions, so that the arrays stay in registers.
void sum_down(Column column, int top, uvec4 window[WINDOW], out vec4 sums[ROWS]) {
  vec4 values[WINDOW];
  [[unroll]] for (int j = 0; j < WINDOW; ++j) {
    [[unroll]] for (int e = 0; e < 4; ++e) {
      bool is_fill = HAS_FILL && (is_filled(top + j, src.height) || is_filled(pixel_of(column, e), src.width));
      float value = uintBitsToFloat(weighted_number_of(window[j], e));
      values[j][e] = is_fill ? fill_value(fill, e % SRC_LANES == SRC_LANES - 1) : value;
    }
  }
  [[unroll]] for (int i = 0; i < ROWS; ++i) sums[i] = RADIUS_Y > 0 ? weights[0] * values[i] : values[i];
  [[unroll]] for (int k = 1; k <= 2 * RADIUS_Y; ++k) {
    [[unroll]] for (int i = 0; i < ROWS; ++i) sums[i] = fma(vec4(weights[k]), values[i + k], sums[i]);
  }
}

void sum_across(int row, int job, out float sums[JOB]) {
  float window[JOB + 8 * HALO];
  [[unroll]] for (int q = 0; q < QUADS_PER_JOB + 2 * HALO; ++q) {
    vec4 quad = tile[slot(row, q) + job];
    [[unroll]] for (int e = 0; e < 4; ++e) window[4 * q + e] = quad[e];
  }
  const int SKIP = 4 * HALO - REACH;
  [[unroll]] for (int e = 0; e < JOB; ++e) sums[e] = RADIUS_X > 0 ? weights[0] * window[SKIP + e] : window[e];
  [[unroll]] for (int k = 1; k <= 2 * RADIUS_X; ++k) {
    [[unroll]] for (int e = 0; e < JOB; ++e) sums[e] = fma(weights[k], window[SKIP + e + k * SRC_LANES], sums[e]);
  }
}

void store_job(Run first, float sums[JOB]) {
  [[unroll]] for (int i = 0; i < JOB_RUNS; ++i) {
    Number totals[RUN];
    [[unroll]] for (int e = 0; e < RUN; ++e) totals[e] = floatBitsToUint(sums[i * RUN + e]);
    if (i == 0 || i * RUN < first.left) store_sums(further(first, i * RUN), totals);
  }
}

// Finishes SLAB rows from `first` of a turn, whose first run is `corner`. Only `rows` of the turn exist.
void store_slab(vec4 sums[ROWS], int first, Run corner, int rows) {
  [[unroll]] for (int i = 0; i < SLAB; ++i) tile[slot(i, int(gl_LocalInvocationID.x))] = sums[(first + i) % ROWS];
  barrier();
  const uint JOBS = TILE / JOB;
  for (uint i = gl_LocalInvocationID.x; i < JOBS * clamp(rows - first, 0, SLAB); i += THREADS) {
    int row = int(i / JOBS), job = int(i % JOBS);
    if (job * JOB >= corner.left) continue;
    float totals[JOB];
    sum_across(row, job, totals);
    store_job(below(further(corner, job * JOB), first + row), totals);
  }
  barrier();
}

void slide(inout uvec4 window[WINDOW], uvec4 rows[ROWS]) {
  [[unroll]] for (int j = 0; j < 2 * RADIUS_Y; ++j) window[j] = window[j + ROWS];
  [[unroll]] for (int i = 0; i < ROWS; ++i) window[2 * RADIUS_Y + i] = rows[i];
}

// The window of the ROWS output rows from `y`.
void fill_window(Column column, int y, out uvec4 window[WINDOW]) {
  if (has_rows(column, y - RADIUS_Y, WINDOW)) {
    Address address = address_of(column, y - RADIUS_Y);
    [[unroll]] for (int j = 0; j < WINDOW; ++j, address += src.stride_y) window[j] = load_quad(address);
    return;
  }
  [[dont_unroll]] for (int turns = (WINDOW - 1) / ROWS; turns >= 0; --turns) {
    uvec4 rows[ROWS];
    load_rows(column, y + RADIUS_Y - turns * ROWS, rows);
    settle(column, y + RADIUS_Y - turns * ROWS, rows);
    slide(window, rows);
  }
}

void main() {
  int thread = int(gl_LocalInvocationID.x), length = src_row_length(), tile_index;
  Position plane;
  if (!locate_piece(group_index(), DST_LANES, tile_index, plane)) return;
  int top = plane.y * strip_rows, bottom = min(top + strip_rows, src.height), start = tile_index * TILE;
  plane.y = 0;
  Run origin = run_at(plane, start);
  int first = start + 4 * (thread - HALO);
  Column column = Column(src_address(plane), first, first >= 0 && first + 4 <= length);
  bool is_needed = first < min(start + TILE, length) + REACH;
  [[unroll]] for (int k = 0; k <= 2 * RADIUS; ++k) {
    weights[k] = uintBitsToFloat(AT(Table4, taps + 4 * (SYMMETRIC ? min(k, 2 * RADIUS - k) : k)));
  }

  uvec4 window[WINDOW], ahead[ROWS];
  if (is_needed) fill_window(column, top, window);
  [[dont_unroll]] for (int y = top;; y += ROWS) {
    bool is_last = !MARCHES || y + ROWS >= bottom;
    if (is_needed && !is_last) load_rows(column, y + ROWS + RADIUS_Y, ahead);
    vec4 sums[ROWS];
    sum_down(column, y - RADIUS_Y, window, sums);

    // Not a loop: NVIDIA's compiler unrolls none that holds another, and `sums` would leave the registers.
    store_slab(sums, 0, below(origin, y), bottom - y);
    if (ROWS > SLAB) store_slab(sums, SLAB, below(origin, y), bottom - y);
    if (is_last) break;
    settle(column, y + ROWS + RADIUS_Y, ahead);
    slide(window, ahead);
  }
}
