// The first of three kernels: from an address to an image.
#version 460
#extension GL_EXT_buffer_reference : require

layout(local_size_x = 1) in;
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Reals { float at[]; };
layout(binding = 0, r32i) uniform writeonly iimage2D squares;
layout(push_constant) uniform Push { Reals source; };

void main() {
  float value = source.at[gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x];
  imageStore(squares, ivec2(gl_WorkGroupID.xy), ivec4(value * value));
}
