// Turns the layers of one image into the slices of another, and adds a texel that may be a filler's.
#version 450

layout(local_size_x = 1) in;
layout(binding = 0, r32f) uniform readonly image2DArray layers;
layout(binding = 1, r32f) uniform writeonly image3D slices;
layout(binding = 2) uniform sampler2D mask;

void main() {
  ivec3 at = ivec3(gl_WorkGroupID);
  imageStore(slices, at, imageLoad(layers, at) + texelFetch(mask, ivec2(0), 0));
}
