kerncat_add_suite(cache VALIDATED SOURCES cache_test.cpp LINK kerncat_server kerncat_vulkan)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
set(environment KERNCAT_BUILD=${PROJECT_BINARY_DIR} KERNCAT_CMAKE=${CMAKE_COMMAND} CMAKE_GENERATOR=${CMAKE_GENERATOR}
                CXX=${CMAKE_CXX_COMPILER} "KERNCAT_CXX_FLAGS=${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}}")
foreach(suite IN ITEMS Installed Fetched)
  string(TOLOWER package-${suite} name)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest test_package.${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endforeach()
