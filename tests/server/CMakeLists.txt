find_program(KERNCAT_GLSLC glslc REQUIRED)
add_custom_command(
  OUTPUT affine.inc
  COMMAND ${KERNCAT_GLSLC} --target-env=vulkan1.2 -mfmt=num -o affine.inc ${CMAKE_CURRENT_SOURCE_DIR}/affine.comp
  DEPENDS affine.comp
  VERBATIM)

kerncat_add_suite(launcher
  SOURCES affine.cpp affine.inc launcher_test.cpp
  LINK kerncat_vulkan)
target_include_directories(test-launcher PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
