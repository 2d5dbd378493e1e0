cmake_minimum_required(VERSION 3.25)
project(tutorial NONE)

# Where kerncat is installed: PREFIX/share/kerncat/cmake.
set(KERNCAT_CMAKE_DIR /usr/local/share/kerncat/cmake CACHE PATH "The folder that holds AddPack.cmake")
include(${KERNCAT_CMAKE_DIR}/AddPack.cmake)

kerncat_add_pack(tutorial_pack DESTINATION pack MANIFESTS pack.json SHADERS posterize.comp)
