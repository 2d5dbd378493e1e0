# The includes lie at the same place relative to this file in the source tree and where it is installed.
set(KERNCAT_GLSL_INCLUDE_DIR ${CMAKE_CURRENT_LIST_DIR}/../shaders/include CACHE INTERNAL "")

# The rule that makes <output> from <source> with the command that follows them.
function(kerncat_add_pack_file source output)
  cmake_path(GET output PARENT_PATH folder)
  add_custom_command(OUTPUT ${output} DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${source} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -E make_directory ${folder} COMMAND ${ARGN})
endfunction()

# kerncat_add_pack(<target> DESTINATION <folder> MANIFESTS <file>... SHADERS <file>...
#                  [FILES <file>...] [OPTIONS <glslc option>...] [IMAGE_OPERANDS])
#
# Builds a pack in <folder>. Paths are relative to the current source folder and keep their place in the pack, so
# blur/tile.comp becomes blur/tile.spv. A shader that ends in .hlsl is HLSL. FILES, such as tables and modules that are
# already compiled, are copied. The target's KERNCAT_PACK_FILES property lists the pack's files.
# IMAGE_OPERANDS builds each shader a second time with that macro defined, as blur/tile.images.spv.
function(kerncat_add_pack target)
  cmake_parse_arguments(PARSE_ARGV 1 pack "IMAGE_OPERANDS" "DESTINATION" "MANIFESTS;SHADERS;FILES;OPTIONS")
  if(pack_UNPARSED_ARGUMENTS OR NOT pack_DESTINATION)
    message(FATAL_ERROR "kerncat_add_pack(${target}) takes a DESTINATION, and MANIFESTS, SHADERS, FILES and OPTIONS")
  endif()
  find_program(KERNCAT_GLSLC glslc REQUIRED DOC "The GLSL compiler that builds packs")
  cmake_path(ABSOLUTE_PATH pack_DESTINATION BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  set(files ${pack_MANIFESTS} ${pack_FILES})
  foreach(file IN LISTS files)
    kerncat_add_pack_file(${file} ${pack_DESTINATION}/${file}
                          ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${pack_DESTINATION}/${file})
  endforeach()

  set(extensions spv)
  if(pack_IMAGE_OPERANDS)
    list(APPEND extensions images.spv)
  endif()
  foreach(source IN LISTS pack_SHADERS)
    set(options --target-env=vulkan1.2)
    if(source MATCHES "\\.hlsl$")
      # glslc gives HLSL's buffers the BufferBlock form, which the SPIR-V of Vulkan 1.2 no longer has.
      set(options --target-env=vulkan1.1)
    endif()
    foreach(extension IN LISTS extensions)
      cmake_path(REPLACE_EXTENSION source LAST_ONLY ${extension} OUTPUT_VARIABLE file)
      set(output ${pack_DESTINATION}/${file})
      if(extension STREQUAL "images.spv")
        list(APPEND options -DIMAGE_OPERANDS)
      endif()
      # No -O: the driver optimizes after specializing, and spirv-opt undoes `precise`.
      kerncat_add_pack_file(${source} ${output}
                            ${KERNCAT_GLSLC} ${options} -fshader-stage=compute -Werror ${pack_OPTIONS}
                            -I ${KERNCAT_GLSL_INCLUDE_DIR} -MD -MF ${output}.d -o ${output}
                            ${CMAKE_CURRENT_SOURCE_DIR}/${source} DEPFILE ${output}.d)
      list(APPEND files ${file})
    endforeach()
  endforeach()

  list(TRANSFORM files PREPEND ${pack_DESTINATION}/ OUTPUT_VARIABLE outputs)
  add_custom_target(${target} ALL DEPENDS ${outputs})
  set_target_properties(${target} PROPERTIES KERNCAT_PACK_FOLDER ${pack_DESTINATION} KERNCAT_PACK_FILES "${files}")
endfunction()
