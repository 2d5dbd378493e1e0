# The includes lie at the same place relative to this file in the source tree and where it is installed.
set(KERNCAT_GLSL_INCLUDE_DIR ${CMAKE_CURRENT_LIST_DIR}/../shaders/include CACHE INTERNAL "")

# kerncat_add_pack(<target> DESTINATION <folder> MANIFESTS <file>... SHADERS <file>...
#                  [FILES <file>...] [OPTIONS <glslc option>...])
#
# Builds a pack in <folder>. Paths are relative to the current source folder and keep their place in the pack, so
# blur/tile.comp becomes blur/tile.spv. A shader that ends in .hlsl is HLSL. FILES, such as tables and modules that are
# already compiled, are copied. The target's KERNCAT_PACK_FILES property lists the pack's files.
function(kerncat_add_pack target)
  cmake_parse_arguments(PARSE_ARGV 1 pack "" "DESTINATION" "MANIFESTS;SHADERS;FILES;OPTIONS")
  if(pack_UNPARSED_ARGUMENTS OR NOT pack_DESTINATION)
    message(FATAL_ERROR "kerncat_add_pack(${target}) takes a DESTINATION, and MANIFESTS, SHADERS, FILES and OPTIONS")
  endif()
  find_program(KERNCAT_GLSLC glslc REQUIRED DOC "The GLSL compiler that builds packs")
  cmake_path(ABSOLUTE_PATH pack_DESTINATION BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  set(files)
  set(outputs)
  foreach(source IN LISTS pack_MANIFESTS pack_FILES pack_SHADERS)
    set(input ${CMAKE_CURRENT_SOURCE_DIR}/${source})
    set(file ${source})
    if(source IN_LIST pack_SHADERS)
      cmake_path(REPLACE_EXTENSION file LAST_ONLY spv)
      set(output ${pack_DESTINATION}/${file})
      set(environment vulkan1.2)
      if(source MATCHES "\\.hlsl$")
        # glslc gives HLSL's buffers the BufferBlock form, which the SPIR-V of Vulkan 1.2 no longer has.
        set(environment vulkan1.1)
      endif()
      # No -O: the driver optimizes after specializing, and spirv-opt undoes `precise`.
      set(command ${KERNCAT_GLSLC} --target-env=${environment} -fshader-stage=compute -Werror ${pack_OPTIONS}
                  -I ${KERNCAT_GLSL_INCLUDE_DIR} -MD -MF ${output}.d -o ${output} ${input} DEPFILE ${output}.d)
    else()
      set(output ${pack_DESTINATION}/${file})
      set(command ${CMAKE_COMMAND} -E copy ${input} ${output})
    endif()
    cmake_path(GET output PARENT_PATH folder)
    add_custom_command(OUTPUT ${output} DEPENDS ${input} VERBATIM
                       COMMAND ${CMAKE_COMMAND} -E make_directory ${folder} COMMAND ${command})
    list(APPEND files ${file})
    list(APPEND outputs ${output})
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${outputs})
  set_target_properties(${target} PROPERTIES KERNCAT_PACK_FOLDER ${pack_DESTINATION} KERNCAT_PACK_FILES "${files}")
endfunction()
