// The second: from an image to a buffer, with a workgroup for each row.
#version 450

layout(local_size_x = 8) in;
layout(binding = 0) uniform isampler2D squares;
layout(binding = 1) writeonly buffer Sums { int sums[]; };

shared int parts[8];

void main() {
  int part = 0;
  for (int x = int(gl_LocalInvocationID.x); x < textureSize(squares, 0).x; x += 8) {
    part += texelFetch(squares, ivec2(x, gl_WorkGroupID.x), 0).x;
  }
  parts[gl_LocalInvocationID.x] = part;
  barrier();
  if (gl_LocalInvocationID.x != 0) return;
  for (int i = 1; i < 8; ++i) part += parts[i];
  sums[gl_WorkGroupID.x] = part;
}
