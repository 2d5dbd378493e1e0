kerncat_add_suite(cli SOURCES budget_test.cpp files_test.cpp measuring_test.cpp tune_test.cpp LINK kerncat_cli kerncat_files)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_subdirectory(pack)
target_compile_definitions(test-cli PRIVATE KERNCAT_TEST_PACK="${CMAKE_CURRENT_BINARY_DIR}/pack")
add_dependencies(test-cli cli-test-pack)

# These run the programs as a user does, and read their files with NumPy, Pillow and OpenCV.
foreach(suite IN ITEMS arrays bench folders images inspect limits run safety)
  add_test(NAME cli-${suite} COMMAND Python3::Interpreter -B -m unittest test_${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(cli-${suite} PROPERTIES
    ENVIRONMENT "KERNCAT_BIN=$<TARGET_FILE_DIR:kerncat>;KERNCAT_TEST_PACK=${CMAKE_CURRENT_BINARY_DIR}/pack")
endforeach()
