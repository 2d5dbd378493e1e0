add_subdirectory(interfaces)

kerncat_add_suite(packs SOURCES packs_test.cpp LINK kerncat_server kerncat_vulkan)
add_dependencies(test-packs kerncat_interfaces_pack)

add_test(NAME packs-verify COMMAND catalog-inspect verify --run ${PROJECT_BINARY_DIR}/packs/interfaces)

# Synchronization validation sees accesses through descriptors, and prints what it finds.
set(validation VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC=1
               VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT)
set_tests_properties(packs packs-verify PROPERTIES
  ENVIRONMENT "${validation}" FAIL_REGULAR_EXPRESSION "Validation (Error|Performance)|VUID-|nothing ran")

find_package(Python3 REQUIRED COMPONENTS Interpreter)
foreach(suite IN ITEMS authoring schema)
  add_test(NAME packs-${suite} COMMAND Python3::Interpreter -B -m unittest test_${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(packs-${suite} PROPERTIES
    ENVIRONMENT "KERNCAT_BUILD=${PROJECT_BINARY_DIR};KERNCAT_CMAKE=${CMAKE_COMMAND};CMAKE_GENERATOR=${CMAKE_GENERATOR}")
endforeach()
