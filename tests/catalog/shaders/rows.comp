// A constant of each type, push constants and a parameter block that ends in an open array.
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

layout(local_size_x_id = 0, local_size_y = 4) in;
layout(constant_id = 1) const int RADIUS = 0;
layout(constant_id = 2) const bool FLIP = false;
layout(constant_id = 3) const float GAIN = 1;
layout(constant_id = 4) const int64_t WIDE = 0;

struct View {
  int64_t strides[5];
  int extents[5];
  int block;
};

layout(buffer_reference) buffer Floats { float values[]; };
layout(buffer_reference) buffer Parameters {
  View view;
  float weights[];
};

layout(push_constant) uniform Push {
  Parameters parameters;
  uint64_t src;
  Floats dst;
  ivec2 size;
  float bias;
};

void main() {
  dst.values[size.x] = Floats(src + WIDE).values[RADIUS] * GAIN + (FLIP ? bias : parameters.weights[0]);
}
