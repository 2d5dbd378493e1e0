cmake_minimum_required(VERSION 3.25)
project(kerncat VERSION 0.1.0 DESCRIPTION "A catalog of precompiled Vulkan image kernels" LANGUAGES C CXX)

option(KERNCAT_BUILD_CLI "Build kerncat and catalog-inspect" ${PROJECT_IS_TOP_LEVEL})
option(KERNCAT_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(KERNCAT_STATIC_CODECS "Link libpng, zlib, libjpeg and libexif (which is LGPL) statically" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

include(cmake/Targets.cmake)

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_subdirectory(catalog)
add_subdirectory(match)
add_subdirectory(shaders)
add_subdirectory(kernels)
add_subdirectory(server)

if(KERNCAT_BUILD_CLI OR KERNCAT_BUILD_TESTS)
  add_subdirectory(server/cli)
endif()

if(KERNCAT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

# What the author of a pack needs.
include(GNUInstallDirs)
set(kerncat_data ${CMAKE_INSTALL_DATADIR}/kerncat)
install(DIRECTORY shaders/include DESTINATION ${kerncat_data}/shaders COMPONENT packs)
install(FILES cmake/AddPack.cmake DESTINATION ${kerncat_data}/cmake COMPONENT packs)
install(FILES catalog/pack.schema.json DESTINATION ${kerncat_data} COMPONENT packs)
