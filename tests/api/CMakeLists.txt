kerncat_add_suite(api SOURCES manual_test.cpp pipeline_test.cpp queries_test.cpp LINK kerncat_server)
set_source_files_properties(manual_test.cpp PROPERTIES COMPILE_DEFINITIONS KERNCAT_DOCS="${kerncat_SOURCE_DIR}/docs")
