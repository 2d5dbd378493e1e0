#version 460
// Both axes of a blur in one dispatch. A workgroup owns ROWS rows of TILE elements.
// Down: a thread owns four adjacent columns and sums them in registers, so each source element is converted once.
// Across: a thread owns a run and reads its window from shared memory, so that it can store 16 bytes at once.
#include "kerncat/operands.glsl"

layout(push_constant) uniform Push {
  Operands io;
  Address taps;
  float fill;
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

const int RADIUS = RADIUS_X > RADIUS_Y ? RADIUS_X : RADIUS_Y;
const int REACH = RADIUS_X * SRC_LANES;  // Elements that a window extends to either side.
const int HALO = (REACH + 3) / 4;        // The same in quads.
const int QUADS_PER_RUN = RUN / 4;

// Quad q lies in band q % QUADS_PER_RUN, so that the threads of either phase meet in no bank.
const int BAND = THREADS / QUADS_PER_RUN + (QUADS_PER_RUN > 1 ? 8 / QUADS_PER_RUN : 0);
shared vec4 tile[ROWS * QUADS_PER_RUN * BAND];

int slot(int row, int quad) { return (row * QUADS_PER_RUN + quad % QUADS_PER_RUN) * BAND + quad / QUADS_PER_RUN; }

float weights[2 * RADIUS + 1];

float load_weight(int k) { return uintBitsToFloat(AT(Table4, taps + 4 * k)); }

vec4 quad_of(uvec4 packet) {
  return uintBitsToFloat(uvec4(weighted_number_of(packet, 0), weighted_number_of(packet, 1),
                               weighted_number_of(packet, 2), weighted_number_of(packet, 3)));
}

// Where the whole window is inside the image. Flat and free of conditions, so that the arrays stay in registers.
void sum_down_inside(Address top, out vec4 sums[ROWS]) {
  vec4 column[ROWS + 2 * RADIUS_Y];
  [[unroll]] for (int j = 0; j < ROWS + 2 * RADIUS_Y; ++j) {
    column[j] = quad_of(load_packet(advance(top, j, src_row_stride()), 4 * SRC_SIZE, SRC_ALIGNMENT));
  }
  [[unroll]] for (int i = 0; i < ROWS; ++i) sums[i] = RADIUS_Y > 0 ? weights[0] * column[i] : column[i];
  [[unroll]] for (int k = 1; k <= 2 * RADIUS_Y; ++k) {
    [[unroll]] for (int i = 0; i < ROWS; ++i) sums[i] = fma(vec4(weights[k]), column[i + k], sums[i]);
  }
}

// Near the edges, element by element.
void sum_down_at_border(Address image, int first, int top, out vec4 sums[ROWS]) {
  const int BATCH = 4;  // Rows whose loads are in flight together.
  int width = io.views.src.width, height = io.views.src.height;
  ivec4 columns;
  bvec4 filled;
  vec4 fills;
  [[unroll]] for (int e = 0; e < 4; ++e) {
    uint index = uint(first + e + 4 * HALO * SRC_LANES);  // Not negative, so that division rounds down.
    int x = int(index / SRC_LANES) - 4 * HALO, lane = int(index % SRC_LANES);
    columns[e] = inside(x, width) * SRC_LANES + lane;
    filled[e] = is_filled(x, width);
    fills[e] = fill_value(fill, lane == SRC_LANES - 1);
  }

  [[unroll]] for (int i = 0; i < ROWS; ++i) sums[i] = vec4(0.0);
  [[dont_unroll]] for (int j = 0; j < ROWS + 2 * RADIUS_Y; j += BATCH) {
    int rows[BATCH];
    uvec4 packets[BATCH];
    [[unroll]] for (int b = 0; b < BATCH; ++b) rows[b] = inside(top + j + b, height);
    [[unroll]] for (int b = 0; b < BATCH; ++b) {
      Address row = advance(image, rows[b], src_row_stride());
      packets[b] = uvec4(0);
      [[unroll]] for (int e = 0; e < 4; ++e) {
        set_element(packets[b], SRC_SIZE, e, load_bits(advance(row, columns[e], SRC_SIZE)));
      }
    }
    [[unroll]] for (int b = 0; b < BATCH; ++b) {
      vec4 quad = is_filled(top + j + b, height) ? fills : mix(quad_of(packets[b]), fills, filled);
      [[unroll]] for (int i = 0; i < ROWS; ++i) {
        int k = j + b - i;
        float weight = RADIUS_Y > 0 ? load_weight(clamp(k, 0, 2 * RADIUS_Y)) : 1.0;
        sums[i] = uint(k) <= uint(2 * RADIUS_Y) ? fma(vec4(weight), quad, sums[i]) : sums[i];
      }
    }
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

void main() {
  int thread = int(gl_LocalInvocationID.x), length = src_row_length(), height = io.views.src.height, column;
  Position corner;
  if (!locate_piece(group_index(), ceil_div(length, TILE), ceil_div(height, ROWS), DST_LANES, column, corner)) return;
  Address image = src_address(Position(corner.n, corner.c, corner.z, 0, 0));
  corner.y *= ROWS;
  [[unroll]] for (int k = 0; k <= 2 * RADIUS; ++k) weights[k] = load_weight(SYMMETRIC ? min(k, 2 * RADIUS - k) : k);

  int start = column * TILE, first = start + 4 * (thread - HALO), top = corner.y - RADIUS_Y;
  if (first < min(start + TILE, length) + REACH) {
    vec4 sums[ROWS];
    if (first >= 0 && is_whole(SRC_SIZE, SRC_ALIGNMENT, 4, length - first) && top >= 0 &&
        top + ROWS + 2 * RADIUS_Y <= height) {
      sum_down_inside(advance(advance(image, top, src_row_stride()), first, SRC_SIZE), sums);
    } else {
      sum_down_at_border(image, first, top, sums);
    }
    [[unroll]] for (int i = 0; i < ROWS; ++i) tile[slot(i, thread)] = sums[i];
  }
  barrier();

  const uint RUNS = TILE / RUN;
  Run origin = run_at(corner, start);
  [[dont_unroll]] for (uint job = thread; job < RUNS * min(ROWS, height - corner.y); job += THREADS) {
    int row = int(job / RUNS), run = int(job % RUNS);
    if (run * RUN >= origin.left) continue;
    Number sums[RUN];
    sum_across(row, run, sums);
    store_sums(below(further(origin, run * RUN), row), sums);
  }
}
