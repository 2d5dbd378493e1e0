// Updates its one image in place.
#version 450

layout(local_size_x = 1) in;
layout(binding = 0, rgba8) uniform image2D picture;

void main() {
  vec4 pixel = imageLoad(picture, ivec2(gl_WorkGroupID.xy));
  imageStore(picture, ivec2(gl_WorkGroupID.xy), vec4(1 - pixel.rgb, pixel.a));
}
