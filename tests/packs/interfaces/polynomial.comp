// Built for Vulkan 1.0, whose storage buffers are BufferBlocks. It leaves set 1 empty.
#version 450

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const float GAIN = 1;
layout(constant_id = 2) const bool BIASED = true;

layout(set = 0, binding = 3) readonly buffer Source { float source[]; };
layout(set = 0, binding = 5) readonly buffer Bias { float bias[]; };
layout(set = 0, binding = 6) buffer Forgotten { float forgotten[]; };
layout(set = 2, binding = 0) writeonly buffer Result { float result[]; };
layout(set = 2, binding = 1) uniform Terms {
  float coefficients[3];
  uint count, shift_bits, half_bits;
};

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i >= count) return;
  float x = source[i] + uintBitsToFloat(shift_bits) + unpackHalf2x16(half_bits).x + (BIASED ? bias[i] : 0);
  result[i] = GAIN * (coefficients[0] + x * (coefficients[1] + x * coefficients[2]));
}
