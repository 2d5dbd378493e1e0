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

const int RADIUS = RADIUS_X > RADIUS_Y ? RADIUS_X : RADIUS_Y;
const int REACH = RADIUS_X * SRC_LANES;  // Elements that a window extends to either side.
const int HALO = (REACH + 3) / 4;        // The same in quads.
const int WINDOW = ROWS + 2 * RADIUS_Y;
const int QUADS_PER_RUN = RUN / 4;

// Quad q lies in band q % QUADS_PER_RUN, so that the threads of either phase meet in no bank.
const int BAND = THREADS / QUADS_PER_RUN + (QUADS_PER_RUN > 1 ? 8 / QUADS_PER_RUN : 0);
shared vec4 tile[SLAB * QUADS_PER_RUN * BAND];

int slot(int row, int quad) { return (row * QUADS_PER_RUN + quad % QUADS_PER_RUN) * BAND + quad / QUADS_PER_RUN; }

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

// ROWS rows from `top`: as packets inside the image, and element by element at its edges.
void load_rows(Column column, int top, out uvec4 packets[ROWS]) {
  if (has_rows(column, top, ROWS)) {
    Address address = address_of(column, top);
    [[unroll]] for (int i = 0; i < ROWS; ++i, address += src.stride_y) packets[i] = load_quad(address);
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
      set_element(packets[i], SRC_SIZE, e, load_bits(advance(row, offsets[e], SRC_SIZE)));
    }
  }
}

// Flat and free of conditions, so that the arrays stay in registers.
void sum_down(Column column, int top, uvec4 window[WINDOW], out vec4 sums[ROWS]) {
  vec4 values[WINDOW];
  [[unroll]] for (int j = 0; j < WINDOW; ++j) {
    [[unroll]] for (int e = 0; e < 4; ++e) {
      bool is_fill = is_filled(top + j, src.height) || is_filled(pixel_of(column, e), src.width);
      float value = uintBitsToFloat(weighted_number_of(window[j], e));
      values[j][e] = is_fill ? fill_value(fill, e % SRC_LANES == SRC_LANES - 1) : value;
    }
  }
  [[unroll]] for (int i = 0; i < ROWS; ++i) sums[i] = RADIUS_Y > 0 ? weights[0] * values[i] : values[i];
  [[unroll]] for (int k = 1; k <= 2 * RADIUS_Y; ++k) {
    [[unroll]] for (int i = 0; i < ROWS; ++i) sums[i] = fma(vec4(weights[k]), values[i + k], sums[i]);
  }
}

void sum_across(int row, int run, out Number sums[RUN]) {
  float window[RUN + 8 * HALO];
  [[unroll]] for (int q = 0; q < QUADS_PER_RUN + 2 * HALO; ++q) {
    vec4 quad = tile[slot(row, q) + run];
    [[unroll]] for (int e = 0; e < 4; ++e) window[4 * q + e] = quad[e];
  }
  const int SKIP = 4 * HALO - REACH;
  float values[RUN];
  [[unroll]] for (int e = 0; e < RUN; ++e) values[e] = RADIUS_X > 0 ? weights[0] * window[SKIP + e] : window[e];
  [[unroll]] for (int k = 1; k <= 2 * RADIUS_X; ++k) {
    [[unroll]] for (int e = 0; e < RUN; ++e) values[e] = fma(weights[k], window[SKIP + e + k * SRC_LANES], values[e]);
  }
  [[unroll]] for (int e = 0; e < RUN; ++e) sums[e] = floatBitsToUint(values[e]);
}

// Finishes SLAB rows from `first` of a turn, whose first run is `corner`. Only `rows` of the turn exist.
void store_slab(vec4 sums[ROWS], int first, Run corner, int rows) {
  [[unroll]] for (int i = 0; i < SLAB; ++i) tile[slot(i, int(gl_LocalInvocationID.x))] = sums[(first + i) % ROWS];
  barrier();
  const uint RUNS = TILE / RUN;
  for (uint job = gl_LocalInvocationID.x; job < RUNS * clamp(rows - first, 0, SLAB); job += THREADS) {
    int row = int(job / RUNS), run = int(job % RUNS);
    if (run * RUN >= corner.left) continue;
    Number totals[RUN];
    sum_across(row, run, totals);
    store_sums(below(further(corner, run * RUN), first + row), totals);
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
    slide(window, ahead);
  }
}
