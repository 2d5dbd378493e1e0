set(folder ${PROJECT_BINARY_DIR}/packs/interfaces)
kerncat_add_pack(kerncat_legacy_modules DESTINATION ${folder} SHADERS polynomial.comp OPTIONS --target-env=vulkan1.0)
kerncat_add_pack(kerncat_interfaces_pack DESTINATION ${folder} MANIFESTS pack.json vectors.json FILES digits.bin
  SHADERS affine.comp digits.hlsl invert.comp row_sums.comp rows.comp shift.comp square.comp stack.comp total.comp)
add_dependencies(kerncat_interfaces_pack kerncat_legacy_modules)
