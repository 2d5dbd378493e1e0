include(${PROJECT_SOURCE_DIR}/cmake/AddPack.cmake)

file(GLOB manifests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.json */*.json)
file(GLOB shaders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */*.comp)
kerncat_add_pack(kerncat_core_pack DESTINATION ${PROJECT_BINARY_DIR}/packs/core
                 MANIFESTS ${manifests} SHADERS ${shaders} IMAGE_OPERANDS)
