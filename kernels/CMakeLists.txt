get_target_property(folder kerncat_core_pack KERNCAT_PACK_FOLDER)
get_target_property(files kerncat_core_pack KERNCAT_PACK_FILES)
list(TRANSFORM files PREPEND ${folder}/ OUTPUT_VARIABLE paths)
set(embed ${PROJECT_SOURCE_DIR}/cmake/EmbedPack.cmake)
add_custom_command(
  OUTPUT embedded_pack.cpp DEPENDS kerncat_core_pack ${paths} ${embed} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} "-DFILES=${files}" -DOUTPUT=embedded_pack.cpp -P ${embed})
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/embedded_pack.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

kerncat_add_library(kerncat_kernels
  builtin.cpp
  filter_steps.cpp
  foreign.cpp
  fuse.cpp
  fusion.cpp
  geometry_steps.cpp
  kernel.cpp
  kernel_query.cpp
  letterbox.cpp
  pipeline.cpp
  post_ops.cpp
  program.cpp
  queries.cpp
  ragged.cpp
  row_stream.cpp
  schedule.cpp
  splits.cpp
  step.cpp
  tables.cpp
  value_steps.cpp variable_blur.cpp
  yuv.cpp
  yuv_step.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/embedded_pack.cpp)
target_link_libraries(kerncat_kernels PUBLIC kerncat_match)

include(conventions.cmake)
