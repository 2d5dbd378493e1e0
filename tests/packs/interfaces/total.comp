// The third: a pass for each row.
#version 450

layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer Sums { int sums[]; };
layout(binding = 1) buffer Total { int total; };
layout(push_constant) uniform Push { int row; };

void main() { total = (row == 0 ? 0 : total) + sums[row]; }
