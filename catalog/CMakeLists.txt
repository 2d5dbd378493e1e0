find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

kerncat_add_library(kerncat_catalog
  catalog.cpp check_launch.cpp checksum.cpp disk.cpp draft.cpp dtype.cpp evaluate.cpp expression.cpp image_view.cpp json.cpp
  layout.cpp module.cpp names.cpp numpy.cpp operation.cpp pack.cpp pack_files.cpp parameter.cpp problems.cpp read_bindings.cpp read_descriptor.cpp
  read_image_operands.cpp read_operands.cpp read_operation.cpp read_shader_inputs.cpp read_test.cpp reflection.cpp
  templates.cpp text.cpp tuning_record.cpp value.cpp variable.cpp view.cpp)
target_include_directories(kerncat_catalog SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(kerncat_catalog PRIVATE nlohmann_json::nlohmann_json SPIRV-Tools-static spirv-cross-core)
