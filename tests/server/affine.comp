// dst[i] = src[i] * factor + first + second, in wrapping 32-bit integers; a thread owns one element.
// `first` comes from a table whose address is pushed, and `second` from one that the parameter block points at.
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

layout(local_size_x = 64) in;
layout(constant_id = 0) const uint factor = 1;

layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };

// Not `Words second`: Debian 12's glslc would load that pointer with the alignment of what it points to.
layout(buffer_reference, buffer_reference_align = 8) buffer Parameters { uint64_t second; };

layout(push_constant) uniform Push {
  Words src;
  Words dst;
  Words first;
  Parameters parameters;
  uint count;
};

void main() {
  const uint i = gl_GlobalInvocationID.x;
  if (i < count) dst.at[i] = src.at[i] * factor + first.at[0] + Words(parameters.second).at[0];
}
