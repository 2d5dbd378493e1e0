kerncat_add_pack(cli-test-pack DESTINATION ${CMAKE_CURRENT_BINARY_DIR} MANIFESTS pack.json SHADERS rows.comp)
