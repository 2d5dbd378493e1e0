// blur_pass along x, which loads through bindings and stores through an address.
#version 460
#extension GL_EXT_buffer_reference : require

layout(local_size_x = 16, local_size_y = 4) in;
layout(constant_id = 0) const int RADIUS = 1;
layout(buffer_reference, buffer_reference_align = 4) writeonly buffer Reals { float at[]; };
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) readonly buffer Taps { float taps[]; };
layout(push_constant) uniform Push {
  Reals result;
  int width, height, source_row, result_row;
};

void main() {
  int x = int(gl_GlobalInvocationID.x), y = int(gl_GlobalInvocationID.y);
  if (x >= width || y >= height) return;
  float sum = 0;
  for (int i = -RADIUS; i <= RADIUS; ++i) sum += taps[i + RADIUS] * source[y * source_row + clamp(x + i, 0, width - 1)];
  result.at[y * result_row + x] = sum;
}
