#pragma once

// Any number of threads may read these types together, or one may change them.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kerncat/descriptor.hpp"
#include "kerncat/image.hpp"
#include "kerncat/query.hpp"

namespace kerncat {

enum class Access : std::uint8_t { read, write, read_write };

/// Memory that a plan reaches.
struct Binding {
  Operand operand;
  Access access = Access::read;

  /// Whether this input may be the very elements of an output, rather than apart from every output.
  bool may_alias_output = false;

  /// Set if the kernel sees the operand as an image. One that lies in a buffer is copied into the image before the
  /// plan's first kernel if it is read, and out of it after the last if it is written. One that is in `no_buffer` is
  /// the plan's own.
  ///
  /// One whose view `is_image()` is the launch's argument `operand.buffer` itself. Nothing is copied, and no relocation
  /// names it. Its slot takes a 2D array view of the whole image in this format: a sampled image if it is read, and a
  /// storage image, in the plain format where the image is sRGB, if it is written. `operand.view` is `widened()`.
  std::optional<ImageForm> image;

  /// For an output that the kernel updates in place: the binding whose elements it must hold beforehand.
  std::optional<std::size_t> starts_as;

  /// Set where the argument is an image that the shader declares for itself, and so takes to end where the view does.
  /// The view is then not widened, and the slot's type is `image`'s. A larger argument is copied after all.
  bool is_whole_image = false;
};

/// What a shader finds at one binding of a descriptor set.
struct Slot {
  std::uint32_t set = 0;
  std::uint32_t binding = 0;
  SlotType type = SlotType::storage_buffer;
  std::size_t source = 0;  ///< An index into `Plan::bindings`, unless the slot is a sampler alone.
  Sampler sampler;

  [[nodiscard]] bool has_sampler() const { return type >= SlotType::combined_image_sampler; }
};

/// Eight bytes of a block that take a device address, which only the launcher knows.
struct Relocation {
  /// The address of the plan's parameter block. It also stands in for an absent operand, since a null address crashes
  /// some drivers even when it is never read.
  static constexpr int parameter_block = -1;

  std::uint32_t at = 0;
  int binding = parameter_block;  ///< An index into `Plan::bindings`: the address of that view's first element.
};

struct Block {
  Bytes bytes;
  std::vector<Relocation> relocations;
};

struct Dispatch {
  Size3 grid{};
  Block push_constants;
};

struct SpecializationConstant {
  std::uint32_t id = 0;
  std::uint32_t bits = 0;

  auto operator<=>(const SpecializationConstant&) const = default;
};

/// A descriptor with every symbol bound: all that a launcher needs, with no trace of the operation.
struct Plan {
  std::shared_ptr<const Descriptor> descriptor;
  std::vector<SpecializationConstant> constants;  ///< Sorted by id.
  Size3 threadgroup{};
  std::vector<Binding> bindings;
  Block parameter_block;             ///< The same for every launch, so it holds the addresses of tables only.
  std::vector<Dispatch> dispatches;  ///< Each makes every access in `bindings`.
  std::int64_t scratch_size = 0;     ///< Bytes that the scratch buffer must have.
  std::vector<Slot> slots;           ///< Empty for a kernel that reaches memory by address alone.

  /// The kernels that follow this one. Their bindings start with the same `operand_count`, which are the same memory.
  std::vector<Plan> then;
  std::size_t operand_count = 0;  ///< The bindings that are the descriptor's operands, rather than a kernel's blocks.

  /// The copies that a launch makes around the dispatches, in words; empty if there are none.
  [[nodiscard]] std::string transfers() const;
};

}  // namespace kerncat
