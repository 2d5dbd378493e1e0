# A release holds its own copy of fmt, so that it runs where there is none. Compiling that copy in every source file
# takes up to half of the build's time, so builds for development link the system's.
if(PROJECT_IS_TOP_LEVEL AND CMAKE_BUILD_TYPE AND NOT CMAKE_BUILD_TYPE MATCHES "Rel|None")
  set(KERNCAT_FMT fmt::fmt CACHE INTERNAL "")
else()
  set(KERNCAT_FMT fmt::fmt-header-only CACHE INTERNAL "")
endif()

# The language level, warnings and dependencies that every kerncat target has.
function(kerncat_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(${target} PRIVATE ${KERNCAT_FMT})
  target_include_directories(${target} PRIVATE ${kerncat_SOURCE_DIR}/catalog/internal)
  if(MSVC)
    target_compile_options(${target} PRIVATE /W4 /utf-8)
  else()
    # Option structs rely on designated initializers that leave members out.
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
  endif()
endfunction()

# A static library of the current folder, whose public headers are in include/.
function(kerncat_add_library target)
  add_library(${target} STATIC ${ARGN})
  target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/include)
  kerncat_configure(${target})
endfunction()
