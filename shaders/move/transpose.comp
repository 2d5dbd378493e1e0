#version 460
// A copy to planar rows from a source whose columns have no gaps: a turned image, or one pixel's many channels.
#include "kerncat/operands.glsl"

layout(push_constant) uniform Push { Operands io; };

#include "kerncat/kernel.glsl"
#include "kerncat/columns.glsl"

Address column_of(Quad quad, int j) { return quad.address + min(quad.plane.x + j, src.width - 1) * src.stride_x; }

void main() {
  Quad quad;
  if (!locate_quad(RUN, quad)) return;
  uvec4 packets[RUN];
  if (quad.left >= 4) {
    [[unroll]] for (int j = 0; j < RUN; ++j) {
      packets[j] = load_source(column_of(quad, j), 4 * SRC_SIZE, SRC_ALIGNMENT);
    }
  } else {
    [[unroll]] for (int j = 0; j < RUN; ++j) {
      packets[j] = load_source_tail(column_of(quad, j), 4, quad.left);
    }
  }
  [[unroll]] for (int e = 0; e < 4; ++e) {
    uint bits[RUN];
    [[unroll]] for (int j = 0; j < RUN; ++j) bits[j] = element_of(packets[j], SRC_SIZE, e);
    if (has_element(quad, e)) store_moved(run_of(quad, e, 0), bits);
  }
}
