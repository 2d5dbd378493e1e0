add_subdirectory(vulkan)

kerncat_add_library(kerncat_server embedding.cpp server.cpp sharing.cpp)
target_link_libraries(kerncat_server PUBLIC kerncat_kernels PRIVATE kerncat_vulkan)
