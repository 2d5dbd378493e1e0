// The parts of a kernel that use `io`. Include operands.glsl, declare the push constants, then include this.
#include "kerncat/grid.glsl"
#include "kerncat/load.glsl"
#include "kerncat/store.glsl"
