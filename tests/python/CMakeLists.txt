if(NOT KERNCAT_BUILD_PYTHON)
  return()
endif()

add_dependencies(benchmarks kerncat_python)

find_package(Python REQUIRED COMPONENTS Interpreter)
set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/server/python KERNCAT_BUILD=${PROJECT_BINARY_DIR})

# Python is not built with AddressSanitizer, which must be loaded before it, and does not free all at exit.
string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
if("${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}}" MATCHES "sanitize=address")
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libasan.so
                  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND environment LD_PRELOAD=${runtime}:libstdc++.so.6 LSAN_OPTIONS=detect_leaks=0)
endif()

add_library(fake_cuda MODULE fake_cuda.cpp)
kerncat_configure(fake_cuda)
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY fake_cuda)

foreach(suite IN ITEMS arrays lending pipelines processes torch)
  add_test(NAME python-${suite} COMMAND Python::Interpreter -B -m unittest test_${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(python-${suite} PROPERTIES ENVIRONMENT "${environment}" SKIP_REGULAR_EXPRESSION "Ran 0 tests")
endforeach()
set_tests_properties(python-lending PROPERTIES
  ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:fake_cuda>)

add_test(NAME python-wheel COMMAND Python::Interpreter -B -m unittest test_wheel
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python-wheel PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/package)
