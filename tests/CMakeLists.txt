find_package(doctest REQUIRED)

# CTest reads this first. No test may see the cache or the packs of whoever runs it.
file(CONFIGURE OUTPUT environment.cmake @ONLY CONTENT [[
set(ENV{XDG_CACHE_HOME} "@CMAKE_CURRENT_BINARY_DIR@/cache")
unset(ENV{KERNCAT_PACK_PATH})
set(ENV{LSAN_OPTIONS} "suppressions='@CMAKE_CURRENT_SOURCE_DIR@/leaks.txt':print_suppressions=0:$ENV{LSAN_OPTIONS}")
set(ENV{UBSAN_OPTIONS} "print_stacktrace=1:$ENV{UBSAN_OPTIONS}")
]])
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/environment.cmake)

add_library(kerncat_test_main OBJECT main.cpp)
target_link_libraries(kerncat_test_main PUBLIC doctest::doctest)
kerncat_configure(kerncat_test_main)
# Optimizing a suite's own code costs more time than it saves. The suites inherit this option.
target_compile_options(kerncat_test_main PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Og>)

# Runs tests under the validation layer, whose every message fails them. SYNCHRONIZATION adds its checks of barriers.
function(kerncat_validate)
  cmake_parse_arguments(PARSE_ARGV 0 checks "SYNCHRONIZATION" "" "TESTS")
  set(variables VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation)
  if(checks_SYNCHRONIZATION)
    list(APPEND variables VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT)
  endif()
  # Newer layers warn, as [ VALIDATION-SETTINGS ], of that variable, which is the only one that Debian's knows.
  set_tests_properties(${checks_TESTS} PROPERTIES ENVIRONMENT "${variables}"
                       FAIL_REGULAR_EXPRESSION "Validation (Error|Performance|Warning: . ([^V]|V[^A]))")
endfunction()

# A doctest program, test-<name>, that CTest runs as <name>. Each of PARTS names a doctest test suite, which CTest
# runs apart from the rest as <name>-<part>. A VALIDATED suite runs under the validation layer even where it does not
# ask for the layer, and any message fails it.
function(kerncat_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite "VALIDATED" "" "SOURCES;LINK;PARTS")
  add_executable(test-${name} ${suite_SOURCES})
  target_link_libraries(test-${name} PRIVATE kerncat_test_main ${suite_LINK})
  target_include_directories(test-${name} PRIVATE ${kerncat_SOURCE_DIR}/tests)
  target_compile_definitions(test-${name} PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
  kerncat_configure(test-${name})
  # Where a build joins the sources, one's TEST_SUITE_BEGIN must not reach into the next.
  set_target_properties(test-${name} PROPERTIES
    UNITY_BUILD_CODE_AFTER_INCLUDE "#ifdef TEST_SUITE_END\nTEST_SUITE_END();\n#endif")
  if(suite_PARTS)
    list(JOIN suite_PARTS "," parts)
    set(rest --test-suite-exclude=${parts})
  endif()
  add_test(NAME ${name} COMMAND test-${name} ${rest})
  set(tests ${name})
  foreach(part IN LISTS suite_PARTS)
    add_test(NAME ${name}-${part} COMMAND test-${name} --test-suite=${part})
    list(APPEND tests ${name}-${part})
  endforeach()
  if(suite_VALIDATED)
    kerncat_validate(TESTS ${tests})
  endif()
endfunction()

# Each folder with a CMakeLists.txt is a group of suites.
file(GLOB groups CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(group IN LISTS groups)
  cmake_path(GET group PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
