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

// Rows that pass through shared memory together. Few, since NVIDIA's driver gives a multiprocessor little of it.
layout(constant_id = 37) const int SLAB = 4;
layout(constant_id = 36) const bool SYMMETRIC = false;  // Then half the weights stay in registers.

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

void load_rows(Column column, int top, out uvec4 packets[ROWS]) {
  if (column.is_inside && top >= 0 && top + ROWS <= src.height) {
    Address address = advance(column.image + top * src.stride_y, column.first, SRC_SIZE);
    [[unroll]] for (int i = 0; i < ROWS; ++i, address += src.stride_y) {
      packets[i] = load_packet(address, 4 * SRC_SIZE, SRC_ALIGNMENT);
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
    [[unroll]] for (int e = 0; e < 4; ++e) set_element(packets[i], SRC_SIZE, e, load_bits(advance(row, offsets[e], SRC_SIZE)));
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

// The first `rows` rows of the slab in shared memory, whose first run is `corner`.
void store_slab(Run corner, int rows) {
  const uint RUNS = TILE / RUN;
  [[dont_unroll]] for (uint job = gl_LocalInvocationID.x; job < RUNS * rows; job += THREADS) {
    int row = int(job / RUNS), run = int(job % RUNS);
    if (run * RUN >= corner.left) continue;
    Number sums[RUN];
    sum_across(row, run, sums);
    store_sums(below(further(corner, run * RUN), row), sums);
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

  // The turns above `top` only fill the window.
  const int LEAD = ((2 * RADIUS_Y + ROWS - 1) / ROWS + 1) * ROWS;
  uvec4 window[WINDOW], ahead[ROWS];
  [[dont_unroll]] for (int y = top - LEAD; y < bottom; y += ROWS) {
    [[unroll]] for (int j = 0; j < 2 * RADIUS_Y; ++j) window[j] = window[j + ROWS];
    [[unroll]] for (int i = 0; i < ROWS; ++i) window[2 * RADIUS_Y + i] = ahead[i];
    if (is_needed && y + ROWS < bottom) load_rows(column, y + ROWS + RADIUS_Y, ahead);
    if (y < top) continue;

    vec4 sums[ROWS];
    sum_down(column, y - RADIUS_Y, window, sums);
    [[unroll]] for (int slab = 0; slab < ROWS; slab += SLAB) {
      [[unroll]] for (int i = 0; i < SLAB; ++i) tile[slot(i, thread)] = sums[slab + i];
      barrier();
      store_slab(below(origin, y + slab), clamp(bottom - y - slab, 0, SLAB));
      barrier();
    }
  }
}
