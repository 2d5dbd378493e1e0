#version 460
// Any copy, conversion, nearest resize or depth shuffle, on any view. A thread owns one output element.
#include "kerncat/moves.glsl"
#include "kerncat/ragged.glsl"

void main() {
  uint64_t element;
  Position at;
  if (!locate_element(element, at)) return;
  select_image(at, x_taps, y_taps);
  uint bits[RUN];
  bits[0] = load_bits(src_address(source_of(at)));
  store_moved(run_at(at, 0), bits);
}
