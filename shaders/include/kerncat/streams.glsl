// The tables of a resize whose source rows stream past once, each adding to every output row whose window holds it.
#ifndef KERNCAT_STREAMS
#define KERNCAT_STREAMS

// How many output rows are open at once: 1, 4 or 8.
layout(constant_id = 34) const int LIVE = 1;

// Horizontal taps for each turn of their loop: 2, and then there is one turn, or 4.
layout(constant_id = 35) const int STEP_X = 2;

// What an output row takes from the stream before it is complete. kernels/row_stream.hpp lays it out.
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

// The weight of source row `pair + j` of a turn, `j` being 0 or 1, in the output row that is `ahead` of the turn's.
Number share_of(Turn turn, int pair, int j, int ahead) {
  const int WIDTH = LIVE > 1 ? 4 : 2;
  int i = j * LIVE + ahead;
  return tap_weights(Taps(turn.weights, LIVE, LIVE), pair, i / WIDTH * WIDTH, WIDTH)[i % WIDTH];
}

// The STEP_X weights from tap `k` of output `x`. Neighbouring outputs lie together, so a subgroup reads few lines.
uvec4 step_weights(Taps steps, int x, int k) {
  return tap_weights(Taps(steps.table, STEP_X, 1), k * dst.width + x * STEP_X, 0, STEP_X);
}

#endif
