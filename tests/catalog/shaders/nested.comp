// Push constants with padding, nested structs, arrays of addresses and matrices of both orders.
#version 460
#extension GL_EXT_buffer_reference : require

layout(local_size_x = 32, local_size_y = 4) in;

layout(buffer_reference) buffer Floats { float values[]; };

struct Tap {
  vec3 weights;
  int first;
};

layout(push_constant) uniform Push {
  int count;
  Tap taps[2];
  Floats planes[2];
  mat2x3 columns;
  layout(row_major) mat2x3 rows;
};

void main() { planes[count].values[0] = taps[1].weights.x + columns[0][0] + rows[0][0]; }
