// Its vector straddles 16 bytes, which only the scalar block layout allows.
#version 460
#extension GL_EXT_scalar_block_layout : require

layout(local_size_x = 32, local_size_y = 4) in;
layout(push_constant, scalar) uniform Push {
  vec2 first;
  vec3 second;
};

shared float total;

void main() { total = first.x + second.x; }
