// blur_pass along x, with a thread for each pixel. `bias` is a deliberate fault, for a sweep to find.
#version 460
#extension GL_EXT_buffer_reference : require

layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(constant_id = 2) const int radius = 0;
layout(constant_id = 3) const int bias = 0;

layout(buffer_reference, buffer_reference_align = 4) buffer Floats { float at[]; };
layout(push_constant) uniform Launch {
  Floats src, taps, dst;
  int width, height;
};

void main() {
  const int x = int(gl_GlobalInvocationID.x);
  const int y = int(gl_GlobalInvocationID.y);
  if (x >= width || y >= height) return;
  float sum = bias;
  for (int k = -radius; k <= radius; ++k) sum += taps.at[k + radius] * src.at[y * width + clamp(x + k, 0, width - 1)];
  dst.at[y * width + x] = sum;
}
