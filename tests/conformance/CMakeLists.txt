add_library(kerncat_conformance OBJECT array.cpp differences.cpp)
target_link_libraries(kerncat_conformance PUBLIC kerncat_server doctest::doctest)
target_include_directories(kerncat_conformance PRIVATE ..)
target_compile_definitions(kerncat_conformance PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
kerncat_configure(kerncat_conformance)

kerncat_add_suite(conventions
  SOURCES blur_faults.cpp element_faults.cpp refusals.cpp resize_faults.cpp
  LINK kerncat_conformance)

# Debian's CMake package for oneDNN demands OpenCL, which its CPU engine does not need.
find_path(DNNL_INCLUDE_DIR oneapi/dnnl/dnnl.hpp REQUIRED)
find_library(DNNL_LIBRARY dnnl REQUIRED)
kerncat_add_suite(onednn SOURCES onednn.cpp LINK kerncat_conformance ${DNNL_LIBRARY})
target_include_directories(test-onednn SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})
set_tests_properties(onednn PROPERTIES ENVIRONMENT OMP_NUM_THREADS=1)

find_package(nlohmann_json REQUIRED)
kerncat_add_suite(conformance SOURCES replay.cpp LINK kerncat_conformance kerncat_files nlohmann_json::nlohmann_json)

# The interpreter needs the packages in requirements.txt.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(cases ${CMAKE_CURRENT_BINARY_DIR}/cases)
add_test(NAME conformance-cases
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generate.py ${cases} pillow opencv onnx onnx_testdata)
set_tests_properties(conformance-cases PROPERTIES FIXTURES_SETUP conformance-cases)
set_tests_properties(conformance PROPERTIES FIXTURES_REQUIRED conformance-cases ENVIRONMENT KERNCAT_CASES=${cases})
