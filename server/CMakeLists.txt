add_subdirectory(vulkan)

kerncat_add_library(kerncat_server embedding.cpp server.cpp sharing.cpp
  tuning/difference.cpp tuning/record_folder.cpp tuning/testbed.cpp tuning/tune.cpp tuning/variants.cpp)
target_link_libraries(kerncat_server PUBLIC kerncat_kernels PRIVATE kerncat_vulkan)
