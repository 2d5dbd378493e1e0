find_program(KERNCAT_GLSLC glslc REQUIRED)
find_library(KERNCAT_VULKAN_LOADER NAMES vulkan vulkan-1 HINTS $ENV{VULKAN_SDK}/lib REQUIRED)
find_file(KERNCAT_VOLK_SOURCE volk.c HINTS ${KERNCAT_VULKAN_INCLUDE_DIR} PATH_SUFFIXES volk REQUIRED)

foreach(shader IN ITEMS scene.vert scene.frag)
  add_custom_command(
    OUTPUT ${shader}.inc
    COMMAND ${KERNCAT_GLSLC} --target-env=vulkan1.2 -mfmt=num -o ${shader}.inc ${CMAKE_CURRENT_SOURCE_DIR}/${shader}
    DEPENDS ${shader}
    VERBATIM)
endforeach()

add_library(engine_audit OBJECT audit.cpp ../../server/host_allocations.cpp scene.vert.inc scene.frag.inc)
target_include_directories(engine_audit PRIVATE ../.. ${kerncat_SOURCE_DIR}/server PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(engine_audit SYSTEM PUBLIC ${KERNCAT_VULKAN_INCLUDE_DIR})
target_link_libraries(engine_audit PUBLIC kerncat::kerncat)
kerncat_configure(engine_audit)

add_library(engine_volk STATIC ${KERNCAT_VOLK_SOURCE})
cmake_path(GET KERNCAT_VOLK_SOURCE PARENT_PATH volk_folder)
target_include_directories(engine_volk SYSTEM PUBLIC ${volk_folder} ${KERNCAT_VULKAN_INCLUDE_DIR})
target_compile_definitions(engine_volk INTERFACE ENGINE_USES_VOLK)
target_link_libraries(engine_volk PRIVATE ${CMAKE_DL_LIBS})

kerncat_add_example(engine-loader "main.cpp;renderer.cpp" "engine_audit;${KERNCAT_VULKAN_LOADER}" "1000 frames, 0 faults")
kerncat_add_example(engine-volk "main.cpp;renderer.cpp" "engine_audit;engine_volk" "1000 frames, 0 faults")
kerncat_validate(SYNCHRONIZATION TESTS example-engine-loader example-engine-volk)
