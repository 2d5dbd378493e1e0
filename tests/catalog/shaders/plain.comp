// A fixed workgroup, and nothing to pass.
#version 460

layout(local_size_x = 32, local_size_y = 4) in;

void main() {}
