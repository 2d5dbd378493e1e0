# Someone else's project. test_package.py adds the README's example, the query example and the tutorial's pack.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(KERNCAT_URL)
  include(FetchContent)
  FetchContent_Declare(kerncat GIT_REPOSITORY ${KERNCAT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(kerncat)
else()
  find_package(kerncat 0.1 REQUIRED)
endif()

add_executable(readme readme.cpp)
target_link_libraries(readme PRIVATE kerncat::kerncat)

add_executable(query query.cpp)
target_link_libraries(query PRIVATE kerncat::query)

kerncat_add_pack(tutorial_pack DESTINATION pack MANIFESTS pack.json SHADERS posterize.comp)
