// Reaches memory through a descriptor set.
#version 460

layout(local_size_x = 32, local_size_y = 4) in;
layout(set = 1, binding = 2) buffer Pixels { float values[]; };

void main() { values[0] = 1; }
