if(KERNCAT_SYSTEM_FMT)
  set(kerncat_fmt fmt::fmt)
else()
  set(kerncat_fmt fmt::fmt-header-only)
endif()

# The language level, warnings and dependencies that every kerncat target has.
function(kerncat_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(${target} PRIVATE ${kerncat_fmt})
  target_include_directories(${target} PRIVATE ${kerncat_SOURCE_DIR}/catalog/internal)
  if(MSVC)
    target_compile_options(${target} PRIVATE /W4 /utf-8)
  else()
    # Option structs rely on designated initializers that leave members out.
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
    # This one takes each source for a header, where a build joins them.
    if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
      target_compile_options(${target} PRIVATE -Wno-subobject-linkage)
    endif()
  endif()
endfunction()

# A static library of the current folder, whose public headers are in include/.
function(kerncat_add_library target)
  add_library(${target} STATIC ${ARGN})
  target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/include)
  kerncat_configure(${target})
endfunction()
