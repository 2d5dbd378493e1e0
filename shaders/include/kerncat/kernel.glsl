// The parts of a kernel that use `io`. Include operands.glsl, declare the push constants, then include this.

View src = io.parameters.src, dst = io.parameters.dst;
Address src_base = io.src, post_op_table = io.parameters.post_ops;

#include "kerncat/grid.glsl"
#include "kerncat/load.glsl"
#include "kerncat/store.glsl"
