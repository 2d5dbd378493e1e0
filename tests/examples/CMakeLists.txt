# A program, example-<name>, that CTest runs. What it prints must match `output`.
function(kerncat_add_example name source library output)
  add_executable(example-${name} ${source})
  target_link_libraries(example-${name} PRIVATE ${library})
  kerncat_configure(example-${name})
  add_test(NAME example-${name} COMMAND example-${name})
  set_tests_properties(example-${name} PROPERTIES PASS_REGULAR_EXPRESSION "${output}")
endfunction()

# Joins the C++ blocks of a page into <name>.cpp, between `before` and `after`.
function(kerncat_extract_example name page before after)
  set(path ${kerncat_SOURCE_DIR}/${page})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  set(code "")
  while(text MATCHES "```cpp\n([^`]*)```(.*)")
    string(APPEND code "${CMAKE_MATCH_1}")
    set(text "${CMAKE_MATCH_2}")
  endwhile()
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "@before@@code@@after@" @ONLY)
endfunction()

kerncat_extract_example(readme README.md "" "")
kerncat_add_example(readme ${CMAKE_CURRENT_BINARY_DIR}/readme.cpp kerncat::kerncat "^f16:nchw:1x3x224x224\n$")

kerncat_extract_example(api docs/api.md
  "#include <iostream>\n#include <kerncat/kerncat.hpp>\nusing namespace kerncat;\nint main() {\n" "}\n")
kerncat_add_example(api ${CMAKE_CURRENT_BINARY_DIR}/api.cpp kerncat::kerncat "dispatch 1: .*\nblur: sigma [^\n]*\n$")

kerncat_add_example(query query.cpp kerncat::query "core/blur_pass.tile")
add_test(NAME example-query-links-no-vulkan
         COMMAND ${CMAKE_COMMAND} -DWITH=$<TARGET_FILE:example-readme> -DWITHOUT=$<TARGET_FILE:example-query>
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/links.cmake)

add_subdirectory(engine)

# The blocks of this page need a Vulkan program around them, so they are only compiled.
kerncat_extract_example(embedding docs/embedding.md [[
#include <kerncat/kerncat.hpp>
#include <kerncat/vulkan.hpp>
#include <mutex>
using namespace kerncat;
void page(VkInstance instance, VkPhysicalDevice physical_device, VkDeviceCreateInfo your_device_info, VkDevice device,
          std::uint32_t queue_family, VkQueue queue, std::mutex& queue_mutex, VkImage scene_image, VkImage blurred_image,
          VkBuffer frame_buffer, VkFlags frame_usage, VkCommandBuffer commands, VkSemaphore decoder_semaphore,
          VkSemaphore display_semaphore, std::uint64_t frame_number) {
]] "}\n")
add_library(example-embedding OBJECT ${CMAKE_CURRENT_BINARY_DIR}/embedding.cpp)
target_link_libraries(example-embedding PRIVATE kerncat::kerncat)
target_include_directories(example-embedding SYSTEM PRIVATE ${KERNCAT_VULKAN_INCLUDE_DIR})
kerncat_configure(example-embedding)

option(KERNCAT_CUDA_EXAMPLE "Build the example that shares results with CUDA, which needs its toolkit and a GPU" OFF)
if(KERNCAT_CUDA_EXAMPLE)
  enable_language(CUDA)
  add_executable(example-cuda cuda.cu)
  target_link_libraries(example-cuda PRIVATE kerncat::kerncat)
  set_target_properties(example-cuda PROPERTIES CUDA_RUNTIME_LIBRARY Static)
  target_compile_options(example-cuda PRIVATE -std=c++20)  # CUDA_STANDARD 20 needs CMake 3.25.2.
  add_test(NAME example-cuda COMMAND example-cuda)
endif()
