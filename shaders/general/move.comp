#version 460
// Any copy, conversion, nearest resize or depth shuffle, on any view. A thread owns one output element, or texel.
#include "kerncat/moves.glsl"
#include "kerncat/ragged.glsl"

void main() {
  uint64_t element;
  Position at;
  if (!locate_element(element, at)) return;
  select_image(at, x_taps, y_taps);
  uint bits[RUN];
  [[unroll]] for (int e = 0; e < RUN; ++e) bits[e] = load_bits(src_address(source_of(position_in(at, e))));
  store_moved(run_at(at, 0), bits);
}
