kerncat_add_suite(cache VALIDATED SOURCES cache_test.cpp LINK kerncat_server kerncat_vulkan)
