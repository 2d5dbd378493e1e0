# Only the headers: the loader is opened at run time.
find_path(KERNCAT_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS $ENV{VULKAN_SDK}/include REQUIRED)
find_package(Threads REQUIRED)

add_library(kerncat_vulkan STATIC
  allocation.cpp cache_files.cpp descriptor_sets.cpp device.cpp executable.cpp features.cpp footprint.cpp functions.cpp
  hazards.cpp heap.cpp image.cpp instance.cpp launcher.cpp memory.cpp needs.cpp physical_device.cpp pipeline_cache.cpp
  pipelines.cpp queue.cpp range_set.cpp recorder.cpp result.cpp staging.cpp stopwatch.cpp timeline.cpp)
kerncat_configure(kerncat_vulkan)
target_include_directories(kerncat_vulkan PUBLIC .. ../include)
target_include_directories(kerncat_vulkan SYSTEM PUBLIC ${KERNCAT_VULKAN_INCLUDE_DIR})
target_compile_definitions(kerncat_vulkan PUBLIC VK_NO_PROTOTYPES)
target_link_libraries(kerncat_vulkan PUBLIC kerncat_match Threads::Threads PRIVATE ${CMAKE_DL_LIBS})
