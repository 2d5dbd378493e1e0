#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kerncat/descriptor.hpp"
#include "kerncat/internal/json.hpp"
#include "kerncat/internal/specialization.hpp"

namespace kerncat {

/// One number or address in a block of memory.
struct Scalar {
  enum class Kind : std::uint8_t { integer, real, address };

  std::uint64_t offset = 0;
  std::uint32_t size = 0;
  Kind kind = Kind::integer;
  std::string name;
  bool is_unsigned = false;
};

/// A block as a shader declares it, with arrays, vectors and structs flattened.
struct BlockLayout {
  std::vector<Scalar> scalars;             ///< By offset.
  std::optional<std::uint64_t> open_from;  ///< Where an array starts whose length the module leaves open.
};

/// A variable that a shader declares in a descriptor set.
struct ShaderResource {
  std::string name;
  std::uint32_t set = 0;
  std::uint32_t binding = 0;
  SlotType type = SlotType::storage_buffer;
  bool is_used = false;  ///< The entry point's code mentions it.
  bool read_only = false;
  bool write_only = false;
  BlockLayout block;           ///< Of a uniform buffer.
  DType element = DType::f32;  ///< The nearest dtype to a storage buffer's last member.
  ImageType image_type = ImageType::flat;
  TexelFormat::Kind texel_kind = TexelFormat::Kind::real;
  const TexelFormat* format = nullptr;  ///< Of a storage image that states one.
};

/// What a compute entry point expects of its launch.
struct ShaderInterface {
  struct WorkgroupAxis {
    std::uint32_t size = 1;
    std::optional<std::uint32_t> constant_id;  ///< The specialization constant that replaces `size`.
  };

  std::array<WorkgroupAxis, 3> workgroup;
  BlockLayout push_constants;
  std::map<std::uint64_t, BlockLayout> pointees;  ///< The structs that pushed addresses point to, by their offset.
  std::vector<ShaderResource> resources;          ///< By set and binding.
  std::int64_t shared_memory = 0;                 ///< Bytes, without arrays whose length is a specialization constant.
};

/// Validates the module for Vulkan 1.2 and reflects one entry point. Throws if either fails.
[[nodiscard]] ShaderInterface reflect(const Module& module, const std::string& entry_point, bool scalar_block_layout);

/// Whether the module is valid only with the scalar block layout.
[[nodiscard]] bool needs_scalar_layout(const Module& module);

// Each throws, blaming a part of `node`, unless the descriptor launches the shader as it expects.
void check_workgroup(const Descriptor& descriptor, const ShaderInterface& shader, JsonNode node);
void check_shared_memory(const Descriptor& descriptor, const ShaderInterface& shader, JsonNode node);
void check_push_constants(const Descriptor& descriptor, const ShaderInterface& shader, JsonNode node);
void check_slot(const Descriptor& descriptor, const SlotRule& slot, const ShaderInterface& shader, JsonNode node);
void check_is_bound(const Descriptor& descriptor, const ShaderResource& resource, JsonNode node);

}  // namespace kerncat
