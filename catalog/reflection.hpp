#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kerncat/descriptor.hpp"
#include "kerncat/internal/json.hpp"

namespace kerncat {

/// One number or address in a block of memory.
struct Scalar {
  enum class Kind : std::uint8_t { integer, real, address };

  std::uint64_t offset = 0;
  std::uint32_t size = 0;
  Kind kind = Kind::integer;
  std::string name;
};

/// A block as a shader declares it, with arrays, vectors and structs flattened.
struct BlockLayout {
  std::vector<Scalar> scalars;             ///< By offset.
  std::optional<std::uint64_t> open_from;  ///< Where an array starts whose length the module leaves open.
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
};

/// Validates the module for Vulkan 1.2 and reflects one entry point. Throws if either fails.
[[nodiscard]] ShaderInterface reflect(const Module& module, const std::string& entry_point, bool scalar_block_layout);

/// Throws, blaming a part of `node`, unless the descriptor launches the shader as it expects.
void check_launch(const Descriptor& descriptor, const ShaderInterface& shader, JsonNode node);

}  // namespace kerncat
