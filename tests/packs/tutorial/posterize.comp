#version 450

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) uniform readonly image2D photo;
layout(binding = 1, rgba8) uniform writeonly image2D poster;
layout(push_constant) uniform Push { int levels; };

void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  if (any(greaterThanEqual(at, imageSize(poster)))) return;
  vec4 pixel = imageLoad(photo, at);
  imageStore(poster, at, vec4(round(pixel.rgb * (levels - 1)) / (levels - 1), pixel.a));
}
