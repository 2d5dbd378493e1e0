set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
kerncat_add_pack(kerncat_test_modules DESTINATION ${modules}
  SHADERS shaders/bound.comp shaders/features.comp shaders/nested.comp shaders/plain.comp shaders/rows.comp
          shaders/scalar.comp)

# Shared with the matcher's suite.
add_library(kerncat_test_packs STATIC packs.cpp)
target_link_libraries(kerncat_test_packs PUBLIC kerncat_catalog)
target_compile_definitions(kerncat_test_packs PRIVATE KERNCAT_TEST_MODULES="${modules}/shaders")
kerncat_configure(kerncat_test_packs)
add_dependencies(kerncat_test_packs kerncat_test_modules)

kerncat_add_suite(catalog
  SOURCES catalog_test.cpp descriptor_test.cpp expression_test.cpp module_test.cpp operation_test.cpp pack_test.cpp
  LINK kerncat_test_packs)
