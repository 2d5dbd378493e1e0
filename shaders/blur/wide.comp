#version 460
// A blur along x with any radius, from a source whose columns have no gaps. Run twice, on transposed views, it blurs
// both axes.
#include "kerncat/operands.glsl"

layout(push_constant) uniform Push {
  Operands io;
  Address taps;
  float fill;
  int radius;
};

#include "kerncat/kernel.glsl"
#include "kerncat/sums.glsl"
#include "kerncat/border.glsl"
#include "kerncat/columns.glsl"
#include "kerncat/window.glsl"

Quad quad;

void load_values(int axis, int start, int count, out vec4 values[WIDTH]) {
  load_quads(quad.address, int(src.stride_x), src.width, quad.left, quad.plane.c, start, count, values);
}

void main() {
  if (!locate_quad(WIDTH, quad)) return;
  vec4 sums[WIDTH];
  sum_windows(0, quad.plane.x, sums);
  [[unroll]] for (int i = 0; i < 4 * WIDTH / RUN; ++i) {
    int e = i / (WIDTH / RUN), offset = i % (WIDTH / RUN) * RUN;
    float values[RUN];
    [[unroll]] for (int j = 0; j < RUN; ++j) values[j] = sums[offset + j][e];
    Run run = run_of(quad, e, offset);
    if (has_element(quad, e) && run.left > 0) store_values(run, values);
  }
}
