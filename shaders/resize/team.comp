#version 460
// Long windows along one axis. A team of threads owns four pixels that share their weights: one below another where
// windows run across, else side by side. Its members take turns at the window, four taps each, so that neighbouring
// threads read neighbouring bytes and none has a long way to go. Their sums meet in shared memory.
#include "kerncat/operands.glsl"
#include "kerncat/taps.glsl"

layout(push_constant) uniform Push {
  Operands io;
  Taps x_taps, y_taps;
  int team_bits;
};

#include "kerncat/kernel.glsl"
#include "kerncat/sums.glsl"
#include "kerncat/ragged.glsl"
#include "kerncat/streams.glsl"
#include "kerncat/yuv.glsl"
#include "kerncat/pixels.glsl"

layout(constant_id = 37) const bool ACROSS = true;

shared uvec4 shares[4 * THREADS];

// Each step is a square of source pixels, from `corner` on.
void sum_share(Position corner, int output_index, int rank, int team) {
  uvec4 sums[4] = {uvec4(0), uvec4(0), uvec4(0), uvec4(0)};
  [[dont_unroll]] for (int k = 4 * rank; k < (ACROSS ? x_taps.count : y_taps.count); k += 4 * team) {
    uvec4 weights = ACROSS ? step_weights(x_taps, output_index, k) : tap_weights(y_taps, output_index, k, 4);
    [[unroll]] for (int j = 0; j < 4; ++j) {
      Number values[LOADED];
      load_pixels(corner, min(corner.y + j + (ACROSS ? 0 : k), src.height - 1), corner.x, ACROSS ? k : 0, values);
      [[unroll]] for (int v = 0; v < LOADED; ++v) {
        int pixel = ACROSS ? j : v / CHANNELS, tap = ACROSS ? v / CHANNELS : j, c = v % CHANNELS;
        sums[pixel][c] = add_tap(sums[pixel][c], weights[tap], values[v]);
      }
    }
  }
  [[unroll]] for (int pixel = 0; pixel < 4; ++pixel) shares[pixel * THREADS + gl_LocalInvocationID.x] = sums[pixel];
}

// Adds up the shares from `first`, starting at a different one for each pixel so that they meet in no bank.
void store_total(Run run, int first, int pixel, int team) {
  Number sums[VALUES];
  [[unroll]] for (int c = 0; c < CHANNELS; ++c) sums[c] = 0u;
  [[dont_unroll]] for (int i = 0; i < team; ++i) {
    uvec4 share = shares[pixel * THREADS + first + (i + pixel & team - 1)];
    [[unroll]] for (int c = 0; c < CHANNELS; ++c) sums[c] = add_sums(sums[c], share[c]);
  }
  store_pixels(run, sums);
}

void main() {
  int team = 1 << team_bits, rank = int(gl_LocalInvocationID.x) & team - 1, column;
  Position row;
  bool works = locate_piece(thread_index() >> team_bits, DST_LANES * PLANES, column, row);
  Position at = position_in(row, column * RUN), corner = at;
  if (ACROSS) {
    corner.x = first_tap(x_taps, dst.width, at.x);
    corner.y = row.y *= 4;
  } else {
    corner.x = max(min(4 * at.x, src.width - 4), 0);  // The last team overlaps the one before.
    corner.y = first_tap(y_taps, dst.height, at.y);
  }
  if (works) sum_share(corner, ACROSS ? at.x : at.y, rank, team);
  barrier();
  if (!works) return;

  Run run = run_at(row, column * RUN + (ACROSS ? 0 : (corner.x - at.x) * DST_LANES));
  [[dont_unroll]] for (int pixel = rank; pixel < 4; pixel += team) {
    bool is_own = ACROSS ? row.y + pixel < dst.height : corner.x + pixel >= 4 * at.x && corner.x + pixel < dst.width;
    Run own = ACROSS ? below(run, pixel) : further(run, pixel * DST_LANES);
    if (is_own) store_total(own, int(gl_LocalInvocationID.x) - rank, pixel, team);
  }
}
