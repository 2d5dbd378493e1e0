#include "reflection.hpp"

#include <algorithm>
#include <spirv-tools/libspirv.hpp>
#include <spirv_cross.hpp>
#include <tuple>

#include "kerncat/internal/text.hpp"
#include "module.hpp"

namespace kerncat {
namespace {

using spirv_cross::Compiler;
using spirv_cross::SPIRType;

/// The validator's first complaint; empty for a valid module.
std::optional<std::string> flaw_of(const Module& module, bool scalar_block_layout) {
  std::string problem;
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_2);
  tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&, const char* message) {
    if (problem.empty()) problem = message;
  });
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(scalar_block_layout);
  if (tools.Validate(module.words.data(), module.words.size(), options)) return std::nullopt;
  return printable(problem.substr(0, problem.find('\n')));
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
    const bool is_unsigned = type.basetype == SPIRType::UInt || type.basetype == SPIRType::UInt64;
    const std::uint32_t size = type.width / 8;
    const bool by_rows = place.row_major && type.columns > 1;
    for (std::uint64_t column = 0; column < type.columns; ++column) {
      for (std::uint64_t row = 0; row < type.vecsize; ++row) {
        const auto [major, minor] = by_rows ? std::pair(row, column) : std::pair(column, row);
        layout.scalars.push_back({place.offset + major * place.matrix_stride + minor * size, size,
                                  is_real ? Scalar::Kind::real : Scalar::Kind::integer, place.name, is_unsigned});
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

/// In the order of `texel_formats`, whose last entries SPIR-V has no name for.
constexpr auto image_formats = std::to_array({
    spv::ImageFormatR8,       spv::ImageFormatRg8,     spv::ImageFormatRgba8,   spv::ImageFormatRgba8Snorm,
    spv::ImageFormatR16,      spv::ImageFormatRg16,    spv::ImageFormatRgba16,  spv::ImageFormatR16f,
    spv::ImageFormatRg16f,    spv::ImageFormatRgba16f, spv::ImageFormatR32f,    spv::ImageFormatRg32f,
    spv::ImageFormatRgba32f,  spv::ImageFormatR8ui,    spv::ImageFormatRgba8ui, spv::ImageFormatR16ui,
    spv::ImageFormatRgba16ui, spv::ImageFormatR32ui,   spv::ImageFormatR32i,    spv::ImageFormatRgba32i,
});
static_assert(texel_formats[image_formats.size()].name == "bgra8");

/// Returns whether kerncat can make such an image.
bool describe_image(const Compiler& compiler, const SPIRType::ImageType& image, ShaderResource& resource) {
  const SPIRType::BaseType texel = compiler.get_type(image.type).basetype;
  if (texel == SPIRType::UInt) resource.texel_kind = TexelFormat::Kind::unsigned_integer;
  if (texel == SPIRType::Int) resource.texel_kind = TexelFormat::Kind::signed_integer;
  if (image.arrayed) resource.image_type = ImageType::layered;
  if (image.dim == spv::Dim3D) resource.image_type = ImageType::volume;
  const auto format = std::ranges::find(image_formats, image.format);
  if (format != image_formats.end()) resource.format = &texel_formats[format - image_formats.begin()];
  return (image.dim == spv::Dim2D || (image.dim == spv::Dim3D && !image.arrayed)) && !image.ms &&
         (resource.format != nullptr || image.format == spv::ImageFormatUnknown);
}

DType element_of(const Compiler& compiler, const SPIRType& type) {
  switch (type.basetype) {
    case SPIRType::Struct:
      return type.member_types.empty() || type.storage == spv::StorageClassPhysicalStorageBuffer
                 ? DType::f32
                 : element_of(compiler, compiler.get_type(type.member_types.back()));
    case SPIRType::UByte: return DType::u8;
    case SPIRType::SByte: return DType::s8;
    case SPIRType::UShort: return DType::u16;
    case SPIRType::Half: return DType::f16;
    case SPIRType::Int:
    case SPIRType::UInt: return DType::s32;
    default: return DType::f32;
  }
}

/// Empty for a kind of variable that kerncat cannot bind.
std::optional<ShaderResource> describe(const Compiler& compiler, const spirv_cross::Resource& variable, SlotType slot) {
  const SPIRType& type = compiler.get_type(variable.type_id);
  const bool is_buffer = slot == SlotType::storage_buffer || slot == SlotType::uniform_buffer;
  const spirv_cross::Bitset flags =
      is_buffer ? compiler.get_buffer_block_flags(variable.id) : compiler.get_decoration_bitset(variable.id);
  ShaderResource resource{.name = printable(variable.name),
                          .set = compiler.get_decoration(variable.id, spv::DecorationDescriptorSet),
                          .binding = compiler.get_decoration(variable.id, spv::DecorationBinding),
                          .type = slot,
                          .read_only = flags.get(spv::DecorationNonWritable) ||
                                       (slot != SlotType::storage_buffer && slot != SlotType::storage_image),
                          .write_only = flags.get(spv::DecorationNonReadable)};
  if (slot == SlotType::uniform_buffer) resource.block = Flattener(compiler, variable.base_type_id).layout;
  if (slot == SlotType::storage_buffer) resource.element = element_of(compiler, type);
  const bool is_image = !is_buffer && slot != SlotType::sampler;
  if (!type.array.empty() || (is_image && !describe_image(compiler, type.image, resource))) return std::nullopt;
  return resource;
}

std::vector<ShaderResource> resources_of(const Compiler& compiler, const Module& module) {
  const spirv_cross::ShaderResources declared = compiler.get_shader_resources();
  const auto used = compiler.get_active_interface_variables();
  std::vector<ShaderResource> resources;
  for (const auto& [variables, slot] : {std::pair(&declared.storage_buffers, SlotType::storage_buffer),
                                        std::pair(&declared.uniform_buffers, SlotType::uniform_buffer),
                                        std::pair(&declared.storage_images, SlotType::storage_image),
                                        std::pair(&declared.separate_images, SlotType::sampled_image),
                                        std::pair(&declared.sampled_images, SlotType::combined_image_sampler),
                                        std::pair(&declared.separate_samplers, SlotType::sampler)}) {
    for (const spirv_cross::Resource& variable : *variables) {
      if (std::optional<ShaderResource> resource = describe(compiler, variable, slot)) {
        resource->is_used = used.contains(variable.id);
        resources.push_back(std::move(*resource));
      } else if (used.contains(variable.id)) {
        refuse("{} uses '{}', but a binding must be one buffer, sampler, or 2D, layered or 3D image of a known format",
               module.name, printable(variable.name));
      }
    }
  }
  std::ranges::sort(resources, {}, [](const ShaderResource& each) { return std::tie(each.set, each.binding); });
  return resources;
}

/// The least that a value takes. It is a real so that no nesting of arrays overflows it.
double least_size(const Compiler& compiler, const SPIRType& type, int& visits_left) {
  if (--visits_left < 0) return 0;
  double size = type.width / 8.0 * type.vecsize * type.columns;
  if (type.storage == spv::StorageClassPhysicalStorageBuffer) {
    size = 8;
  } else if (type.basetype == SPIRType::Struct) {
    size = 0;
    for (const auto member : type.member_types) size += least_size(compiler, compiler.get_type(member), visits_left);
  }
  for (std::size_t i = 0; i < type.array.size(); ++i) size *= type.array_size_literal[i] ? type.array[i] : 0;
  return size;
}

std::int64_t shared_memory_of(const Compiler& compiler, const Module& module) {
  // With explicit layouts the variables share their bytes, and a module may hold the variables of other entry points.
  if (compiler.get_entry_points_and_stages().size() > 1) return 0;
  const bool overlaid = std::ranges::count(module.features, "workgroupMemoryExplicitLayout") != 0;
  double total = 0;
  int visits_left = 1 << 12;
  for (auto rest = std::span(module.words).subspan(header_words); !rest.empty();
       rest = rest.subspan(rest[0] >> spv::WordCountShift)) {
    if ((rest[0] & spv::OpCodeMask) != spv::OpVariable || rest[3] != spv::StorageClassWorkgroup) continue;
    const double size = least_size(compiler, compiler.get_type(rest[1]), visits_left);
    total = overlaid ? std::max(total, size) : total + size;
  }
  return static_cast<std::int64_t>(std::min(total, 0x1p62));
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

bool needs_scalar_layout(const Module& module) { return flaw_of(module, false) && !flaw_of(module, true); }

ShaderInterface reflect(const Module& module, const std::string& entry_point, bool scalar_block_layout) {
  if (const auto flaw = flaw_of(module, scalar_block_layout)) {
    refuse("{} is not valid SPIR-V for Vulkan 1.2: {}", module.name, *flaw);
  }
  try {
    Compiler compiler(module.words);
    select_entry_point(compiler, module, entry_point);
    const spirv_cross::ShaderResources resources = compiler.get_shader_resources();
    ShaderInterface shader{.workgroup = workgroup_of(compiler),
                           .resources = resources_of(compiler, module),
                           .shared_memory = shared_memory_of(compiler, module)};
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
