# The two libraries that other projects link. They are static or shared, as BUILD_SHARED_LIBS says.

# Joins the objects of PARTS, each a folder's target, into lib<FILE>, which CMake knows as kerncat::<name>.
function(kerncat_add_public_library name)
  cmake_parse_arguments(PARSE_ARGV 1 library "" "FILE" "PARTS;HEADERS")
  set(target kerncat_${name}_library)
  list(TRANSFORM library_PARTS REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_library(${target} ${objects})
  add_library(kerncat::${name} ALIAS ${target})
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} OUTPUT_NAME ${library_FILE} LINKER_LANGUAGE CXX WINDOWS_EXPORT_ALL_SYMBOLS ON
    # Before 1.0, a minor version may break the interface.
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} INSTALL_RPATH $ORIGIN)

  foreach(folder IN LISTS library_HEADERS)
    file(GLOB headers CONFIGURE_DEPENDS ${folder}/include/kerncat/*.hpp)
    target_sources(${target} INTERFACE FILE_SET HEADERS BASE_DIRS ${folder}/include FILES ${headers})
  endforeach()

  if(KERNCAT_SYSTEM_FMT)
    target_link_libraries(${target} PRIVATE fmt::fmt)
  endif()
  if(BUILD_SHARED_LIBS AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
    target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${exports})
  endif()
endfunction()

kerncat_add_public_library(query FILE kerncat_query
  PARTS kerncat_catalog kerncat_match kerncat_kernels HEADERS catalog match kernels)
target_link_libraries(kerncat_query_library PRIVATE SPIRV-Tools-static spirv-cross-core)

kerncat_add_public_library(kerncat FILE kerncat PARTS kerncat_vulkan kerncat_server HEADERS server)
target_link_libraries(kerncat_kerncat_library PUBLIC kerncat::query PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
