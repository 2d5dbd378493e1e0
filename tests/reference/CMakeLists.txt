add_library(kerncat_reference STATIC
  elements.cpp elementwise.cpp estimate.cpp filters.cpp keys.cpp moves.cpp oracle.cpp
  taps.cpp video.cpp)
target_include_directories(kerncat_reference PUBLIC ${kerncat_SOURCE_DIR}/tests)
target_link_libraries(kerncat_reference PUBLIC kerncat_kernels)
kerncat_configure(kerncat_reference)
# The suites wait for it, even in a build for debugging.
target_compile_options(kerncat_reference PRIVATE $<$<CXX_COMPILER_ID:GNU>:-O2>)

kerncat_add_suite(reference SOURCES oracle_test.cpp LINK kerncat_reference)
