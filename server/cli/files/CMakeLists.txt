if(KERNCAT_STATIC_CODECS)
  set(CMAKE_FIND_LIBRARY_SUFFIXES ${CMAKE_STATIC_LIBRARY_SUFFIX})
endif()
find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libexif REQUIRED IMPORTED_TARGET libexif)

add_library(kerncat_files STATIC codec.cpp format.cpp jpeg.cpp npy.cpp png.cpp)
kerncat_configure(kerncat_files)
# HostTensor is a plain struct, so the codecs take its headers and link no Vulkan.
target_include_directories(kerncat_files PUBLIC .. ${kerncat_SOURCE_DIR}/server/include ${kerncat_SOURCE_DIR}/match/include)
target_link_libraries(kerncat_files PUBLIC kerncat_catalog PRIVATE PNG::PNG JPEG::JPEG PkgConfig::libexif)
