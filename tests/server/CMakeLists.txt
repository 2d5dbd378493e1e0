find_program(KERNCAT_GLSLC glslc REQUIRED)
add_custom_command(
  OUTPUT affine.inc
  COMMAND ${KERNCAT_GLSLC} --target-env=vulkan1.2 -mfmt=num -o affine.inc ${CMAKE_CURRENT_SOURCE_DIR}/affine.comp
  DEPENDS affine.comp
  VERBATIM)

kerncat_add_suite(launcher
  SOURCES affine.cpp affine.inc command_log.cpp host_allocations.cpp
          barrier_test.cpp device_test.cpp launcher_test.cpp memory_test.cpp queue_test.cpp
  LINK kerncat_vulkan)
target_include_directories(test-launcher PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

kerncat_add_suite(server SOURCES host_allocations.cpp server_test.cpp LINK kerncat_server kerncat_vulkan)

# A Vulkan program for servers to adopt. The benchmarks use it too.
add_library(kerncat_test_host STATIC host.cpp)
target_include_directories(kerncat_test_host PUBLIC ..)
target_link_libraries(kerncat_test_host PUBLIC kerncat_server kerncat_vulkan)
kerncat_configure(kerncat_test_host)

kerncat_add_suite(embedding SOURCES embedding_test.cpp sharing_test.cpp LINK kerncat_test_host)
kerncat_validate(SYNCHRONIZATION TESTS embedding)

kerncat_add_suite(faults SOURCES ledger.cpp faults_test.cpp soak_test.cpp LINK kerncat_test_host PARTS soak)
kerncat_validate(TESTS faults)

kerncat_add_suite(threads SOURCES threads_test.cpp LINK kerncat_test_host)

# Runs one skipped test case with these environment variables.
function(kerncat_add_loader_test case)
  add_test(NAME launcher-${case} COMMAND test-launcher --no-skip --test-case=${case})
  set_tests_properties(launcher-${case} PROPERTIES ENVIRONMENT "${ARGN}" PASS_REGULAR_EXPRESSION " 1 passed . 0 failed")
endfunction()

set(nothing ${CMAKE_CURRENT_BINARY_DIR}/absent)
kerncat_add_loader_test(no-driver VK_DRIVER_FILES=${nothing}.json VK_ICD_FILENAMES=${nothing}.json)
kerncat_add_loader_test(no-layer VK_LAYER_PATH=${nothing})
kerncat_add_loader_test(broken-driver VK_ADD_DRIVER_FILES=${CMAKE_CURRENT_SOURCE_DIR}/broken_driver.json)
