add_subdirectory(vulkan)

if(TARGET kerncat_kernels)
  kerncat_add_library(kerncat_server server.cpp)
  target_link_libraries(kerncat_server PUBLIC kerncat_kernels PRIVATE kerncat_vulkan)
endif()
