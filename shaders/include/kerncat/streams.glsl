// The tables of a resize whose source rows stream past once, each adding to every output row whose window holds it.
#ifndef KERNCAT_STREAMS
#define KERNCAT_STREAMS

// How many output rows are open at once: 1, 4 or 8.
layout(constant_id = 34) const int LIVE = 1;

// Horizontal taps for each turn of their loop: 2, and then there is one turn, or 4.
layout(constant_id = 35) const int STEP_X = 2;

// What an output row, or a band of four, takes from the stream before it is complete.
// kernels/row_stream.hpp lays it out.
struct Turn {
  int first_row;
  int rows;         // Even.
  Address weights;  // LIVE for each of the rows.
  int lead;         // How many output rows earlier a strip must start, to have summed all the rest.
};

Turn turn_of(Address stream, int y) {
  ivec4 words = ivec4(AT(Table16, stream + 16 * int64_t(y)));
  return Turn(words.x, words.y, stream + words.z, words.w);
}

const int SHARES = 2 * LIVE;

// The weights of source rows `pair` and the next of a turn: in its first output row, and in each after it.
void load_shares(Turn turn, int pair, out Number shares[SHARES]) {
  const int WIDTH = LIVE > 1 ? 4 : 2;
  [[unroll]] for (int i = 0; i < SHARES; i += WIDTH) {
    uvec4 weights = pair < turn.rows ? tap_weights(Taps(turn.weights, LIVE, LIVE), pair, i, WIDTH) : uvec4(0);
    [[unroll]] for (int k = 0; k < WIDTH; ++k) shares[i + k] = weights[k];
  }
}

// The STEP_X weights from tap `k` of output `x`. Neighbouring outputs lie together, so a subgroup reads few lines.
uvec4 step_weights(Taps steps, int x, int k) {
  return tap_weights(Taps(steps.table, STEP_X, 1), k * dst.width + x * STEP_X, 0, STEP_X);
}

#endif
