// Samples to the right of each pixel. A thread does two rows, so the grid does not follow from the workgroup.
#version 450

layout(local_size_x = 4, local_size_y = 2) in;
layout(binding = 0) uniform sampler2D source;
layout(binding = 1) uniform writeonly image2D result;
layout(push_constant) uniform Push {
  vec2 texel;
  float by;
};

void main() {
  for (int row = 0; row < 2; ++row) {
    ivec2 at = ivec2(gl_GlobalInvocationID.x, 2 * gl_GlobalInvocationID.y + row);
    if (any(greaterThanEqual(at, imageSize(result)))) return;
    imageStore(result, at, textureLod(source, (at + vec2(0.5 + by, 0.5)) * texel, 0));
  }
}
