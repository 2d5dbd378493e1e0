# Two sources are compiled again, so that the fuzzer needs neither the launcher nor the programs.
add_library(kerncat_fuzz_targets STATIC
  cache_target.cpp expression_target.cpp manifest_target.cpp mutation.cpp npy_target.cpp planning.cpp query_targets.cpp
  record_target.cpp target.cpp
  ${kerncat_SOURCE_DIR}/server/cli/query_file.cpp ${kerncat_SOURCE_DIR}/server/vulkan/cache_files.cpp)
target_include_directories(kerncat_fuzz_targets PRIVATE ${kerncat_SOURCE_DIR}/server)
target_link_libraries(kerncat_fuzz_targets PUBLIC kerncat_kernels PRIVATE kerncat_files nlohmann_json::nlohmann_json)
target_compile_definitions(kerncat_fuzz_targets PRIVATE KERNCAT_INTERFACES_PACK="${PROJECT_BINARY_DIR}/packs/interfaces")
kerncat_configure(kerncat_fuzz_targets)
add_dependencies(kerncat_fuzz_targets kerncat_interfaces_pack)

kerncat_add_suite(properties SOURCES properties_test.cpp LINK kerncat_fuzz_targets)

# libFuzzer steers by coverage, so every library must be compiled for it.
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzzer fuzzer.cpp)
  target_link_libraries(fuzzer PRIVATE kerncat_fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  kerncat_configure(fuzzer)
endif()
