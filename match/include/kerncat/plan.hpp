#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "kerncat/descriptor.hpp"
#include "kerncat/query.hpp"

namespace kerncat {

enum class Access : std::uint8_t { read, write, read_write };

/// Memory that a plan reaches.
struct Binding {
  Operand operand;
  Access access = Access::read;

  /// Whether this input may be the very elements of an output, rather than apart from every output.
  bool may_alias_output = false;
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
};

}  // namespace kerncat
