#include "reflection.hpp"

#include <algorithm>
#include <spirv-tools/libspirv.hpp>
#include <spirv_cross.hpp>

#include "kerncat/internal/text.hpp"

namespace kerncat {
namespace {

using spirv_cross::Compiler;
using spirv_cross::SPIRType;

void validate(const Module& module, bool scalar_block_layout) {
  std::string problem;
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_2);
  tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&, const char* message) {
    if (problem.empty()) problem = message;
  });
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(scalar_block_layout);
  if (tools.Validate(module.words.data(), module.words.size(), options)) return;
  refuse("{} is not valid SPIR-V for Vulkan 1.2: {}", module.name, printable(problem.substr(0, problem.find('\n'))));
}

/// Walks a block's type down to its scalars.
class Flattener {
 public:
  Flattener(const Compiler& compiler, std::uint32_t struct_type) : compiler_(compiler) {
    add(struct_type, {});
    std::ranges::sort(layout.scalars, {}, &Scalar::offset);
  }

  BlockLayout layout;
  std::map<std::uint64_t, std::uint32_t> pointee_types;  ///< By the offset of their address.

 private:
  /// More than any descriptor can fill, so an array that long counts as open.
  static constexpr int max_visits = 1 << 16;

  struct Place {
    std::uint64_t offset = 0;
    std::string name;
    std::uint32_t matrix_stride = 0;
    bool row_major = false;
  };

  void add(std::uint32_t id, const Place& place) {
    if (layout.open_from) return;
    const SPIRType& type = compiler_.get_type(id);
    // An array of pointers is marked as a pointer too, but is no deeper than its element.
    const bool is_address = type.pointer && type.pointer_depth > compiler_.get_type(type.parent_type).pointer_depth;
    if (++visits_ > max_visits) {
      layout.open_from = place.offset;
    } else if (is_address) {
      layout.scalars.push_back({place.offset, 8, Scalar::Kind::address, place.name});
      pointee_types[place.offset] = type.parent_type;
    } else if (!type.array.empty()) {
      add_elements(id, type, place);
    } else if (type.basetype == SPIRType::Struct) {
      add_members(type, place);
    } else {
      add_components(type, place);
    }
  }

  void add_elements(std::uint32_t id, const SPIRType& type, const Place& place) {
    if (!type.array_size_literal.back() || type.array.back() == 0) layout.open_from = place.offset;
    const std::uint64_t stride = compiler_.get_decoration(id, spv::DecorationArrayStride);
    for (std::uint32_t i = 0; i < type.array.back() && !layout.open_from; ++i) {
      add(type.parent_type,
          {place.offset + i * stride, fmt::format("{}[{}]", place.name, i), place.matrix_stride, place.row_major});
    }
  }

  void add_members(const SPIRType& type, const Place& place) {
    for (std::uint32_t i = 0; i < type.member_types.size(); ++i) {
      const std::string& name = compiler_.get_member_name(type.self, i);
      const bool is_matrix = compiler_.has_member_decoration(type.self, i, spv::DecorationMatrixStride);
      add(type.member_types[i], {.offset = place.offset + compiler_.type_struct_member_offset(type, i),
                                 .name = fmt::format("{}{}{}", place.name, place.name.empty() ? "" : ".",
                                                     name.empty() ? fmt::format("#{}", i) : printable(name)),
                                 .matrix_stride = is_matrix ? compiler_.type_struct_member_matrix_stride(type, i) : 0,
                                 .row_major = compiler_.has_member_decoration(type.self, i, spv::DecorationRowMajor)});
    }
  }

  void add_components(const SPIRType& type, const Place& place) {
    const bool is_real =
        type.basetype == SPIRType::Half || type.basetype == SPIRType::Float || type.basetype == SPIRType::Double;
    const std::uint32_t size = type.width / 8;
    const bool by_rows = place.row_major && type.columns > 1;
    for (std::uint64_t column = 0; column < type.columns; ++column) {
      for (std::uint64_t row = 0; row < type.vecsize; ++row) {
        const auto [major, minor] = by_rows ? std::pair(row, column) : std::pair(column, row);
        layout.scalars.push_back({place.offset + major * place.matrix_stride + minor * size, size,
                                  is_real ? Scalar::Kind::real : Scalar::Kind::integer, place.name});
      }
    }
  }

  const Compiler& compiler_;
  int visits_ = 0;
};

void select_entry_point(Compiler& compiler, const Module& module, const std::string& entry_point) {
  std::vector<std::string> names;
  for (const auto& entry : compiler.get_entry_points_and_stages()) {
    if (entry.execution_model == spv::ExecutionModelGLCompute) names.push_back(printable(entry.name));
  }
  if (std::ranges::find(names, entry_point) == names.end()) {
    refuse("{} has no compute entry point '{}'; it has {}", module.name, entry_point, in_words(names, "and"));
  }
  compiler.set_entry_point(entry_point, spv::ExecutionModelGLCompute);
}

void refuse_bindings(const Compiler& compiler, const spirv_cross::ShaderResources& resources, const Module& module) {
  for (const auto* kind :
       {&resources.uniform_buffers, &resources.storage_buffers, &resources.storage_images, &resources.sampled_images,
        &resources.separate_images, &resources.separate_samplers, &resources.acceleration_structures}) {
    if (kind->empty()) continue;
    const spirv_cross::Resource& resource = kind->front();
    refuse("{} binds '{}' at set {}, binding {}, but a kernel must reach memory by device address", module.name,
           printable(resource.name), compiler.get_decoration(resource.id, spv::DecorationDescriptorSet),
           compiler.get_decoration(resource.id, spv::DecorationBinding));
  }
}

std::array<ShaderInterface::WorkgroupAxis, 3> workgroup_of(const Compiler& compiler) {
  std::array<spirv_cross::SpecializationConstant, 3> constants{};
  const std::uint32_t builtin =
      compiler.get_work_group_size_specialization_constants(constants[0], constants[1], constants[2]);
  std::array<ShaderInterface::WorkgroupAxis, 3> workgroup;
  for (std::uint32_t i = 0; i < 3; ++i) {
    // A WorkgroupSize constant overrides the LocalSize mode.
    workgroup[i].size = builtin != 0 ? compiler.get_constant(builtin).scalar(0, i)
                                     : compiler.get_execution_mode_argument(spv::ExecutionModeLocalSize, i);
    if (constants[i].id != 0) workgroup[i].constant_id = constants[i].constant_id;
  }
  return workgroup;
}

}  // namespace

ShaderInterface reflect(const Module& module, const std::string& entry_point, bool scalar_block_layout) {
  validate(module, scalar_block_layout);
  try {
    Compiler compiler(module.words);
    select_entry_point(compiler, module, entry_point);
    const spirv_cross::ShaderResources resources = compiler.get_shader_resources();
    refuse_bindings(compiler, resources, module);

    ShaderInterface shader{.workgroup = workgroup_of(compiler)};
    if (resources.push_constant_buffers.empty()) return shader;
    Flattener pushed(compiler, resources.push_constant_buffers.front().base_type_id);
    shader.push_constants = std::move(pushed.layout);
    for (const auto& [offset, type] : pushed.pointee_types) shader.pointees[offset] = Flattener(compiler, type).layout;
    return shader;
  } catch (const spirv_cross::CompilerError& error) {
    refuse("{} cannot be reflected: {}", module.name, printable(error.what()));
  }
}

}  // namespace kerncat
