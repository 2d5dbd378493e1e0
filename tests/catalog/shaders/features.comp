// Needs a feature of each kind: a capability, a subgroup operation, a float control, and one that kerncat lacks.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_NV_shader_sm_builtins : require

layout(local_size_x = 32, local_size_y = 4) in;
spirv_execution_mode(capabilities = [4466], 4461, 32);  // SignedZeroInfNanPreserve

shared float16_t total;

void main() {
  if (subgroupAny(gl_SMIDNV == 0)) total += float16_t(1);
}
