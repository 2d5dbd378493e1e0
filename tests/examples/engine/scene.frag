#version 450

layout(push_constant) uniform Frame { int frame; };
layout(location = 0) out vec4 colour;

// Sharp bands that move, and are brighter than 1. Half floats hold these values exactly.
void main() {
  ivec2 at = ivec2(gl_FragCoord.xy);
  colour = vec4((at.x * ivec4(1, 2, 3, 5) + at.y * ivec4(7, 5, 3, 2) + frame) % 32) / 8;
}
