cmake_minimum_required(VERSION 3.25)
project(kerncat VERSION 0.1.0 DESCRIPTION "A catalog of precompiled Vulkan image kernels" LANGUAGES C CXX)

option(KERNCAT_BUILD_CLI "Build kerncat and catalog-inspect" ${PROJECT_IS_TOP_LEVEL})
option(KERNCAT_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(KERNCAT_BUILD_PYTHON "Build the Python module, with the nanobind that Python_EXECUTABLE has" OFF)
option(KERNCAT_INSTALL "Add the rules for cmake --install and CPack" ${PROJECT_IS_TOP_LEVEL})
option(KERNCAT_STATIC_CODECS "Link libpng, zlib, libjpeg and libexif (which is LGPL) statically" OFF)

set(is_for_development OFF)
if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  if(CMAKE_BUILD_TYPE AND NOT CMAKE_BUILD_TYPE MATCHES "Rel|None")
    set(is_for_development ON)
  endif()
endif()

# A release holds its own copy of fmt, so that it runs where there is none. That nearly doubles the time to compile.
option(KERNCAT_SYSTEM_FMT "Link the fmt library rather than compile it in" ${is_for_development})

include(cmake/Targets.cmake)

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SPIRV-Tools REQUIRED)
find_package(spirv_cross_core REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(catalog)
add_subdirectory(match)
add_subdirectory(shaders)
add_subdirectory(kernels)
add_subdirectory(server)
include(cmake/Libraries.cmake)

if(KERNCAT_BUILD_CLI OR KERNCAT_BUILD_TESTS)
  add_subdirectory(server/cli)
endif()

if(KERNCAT_BUILD_PYTHON)
  add_subdirectory(server/python)
endif()

if(KERNCAT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(KERNCAT_INSTALL)
  include(cmake/Install.cmake)
endif()
