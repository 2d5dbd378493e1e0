// Updates its one buffer in place. Unless GUARDED, it leaves it to robust access to stop threads past the end.
#version 450

layout(local_size_x = 64) in;
layout(constant_id = 0) const bool GUARDED = true;
layout(binding = 0) buffer Values { float values[]; };
layout(push_constant) uniform Push { float factor, addend; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (!GUARDED || i < values.length()) values[i] = values[i] * factor + addend;
}
