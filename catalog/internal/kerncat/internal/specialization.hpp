#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "kerncat/descriptor.hpp"
#include "kerncat/image.hpp"
#include "kerncat/internal/expression.hpp"

namespace kerncat {

enum class RowLayout : std::uint8_t { planar, interleaved, blocked };

struct OperandRule {
  std::string name;
  PerAxis<std::optional<Expression>> extents;  ///< An axis without one must have extent 1.
  std::vector<DType> dtypes;                   ///< Empty for the default.
  std::vector<RowLayout> layouts;              ///< Empty for any strides.
  int alignment = 0;                           ///< Of rows, in bytes; 0 asks only that elements are aligned.
  std::optional<Layout> dense;                 ///< The elements lie gapless in this order.
  std::optional<ImageForm> image;
  std::optional<std::size_t> starts_as;                 ///< For an output: the input that it holds beforehand.
  std::shared_ptr<const std::vector<std::byte>> table;  ///< For an operand that is a file of the pack.

  /// The one extent that the rule allows, if it states a number or nothing.
  [[nodiscard]] std::optional<std::int64_t> fixed_extent(Axis axis) const {
    if (!extents[axis]) return 1;
    const auto* integer = std::get_if<std::int64_t>(&extents[axis]->nodes.back().literal);
    return extents[axis]->is_literal() && integer != nullptr ? std::optional(*integer) : std::nullopt;
  }
};

struct SymbolRule {
  Variable symbol;
  std::int64_t min = 0;
  std::int64_t max = std::numeric_limits<std::int64_t>::max();
  std::int64_t multiple_of = 1;
};

struct ReductionRule {
  std::string name;
  std::string op;
  std::vector<Expression> extents;
};

struct ParameterRule {
  std::string name;
  std::vector<Value> values;  ///< Empty for any.
  std::optional<double> min, max;
  std::vector<std::string> compared_with;  ///< The quoted texts that expressions test it for.
};

struct Precondition {
  std::string words;
  Expression holds;
};

enum class ConstantType : std::uint8_t { boolean, integer, real, unsupported };

struct ConstantRule {
  std::uint32_t id = 0;
  ConstantType type = ConstantType::integer;
  Expression value;
};

enum class FieldType : std::uint8_t { i32, u32, i64, u64, f32, address, view, bytes };

struct Field {
  enum class Target : std::uint8_t { operand, scratch, parameter_block };

  std::uint32_t offset = 0;
  FieldType type = FieldType::i32;
  Expression value;                 ///< An address, a view or bytes have only the text: its operand's name.
  Target target = Target::operand;  ///< What an address points to.
  std::size_t operand = 0;
  std::uint32_t size = 0;
};

/// The layout of a `view` field.
struct ViewField {
  PerAxis<std::int64_t> strides;
  PerAxis<std::int32_t> extents;
  std::int32_t block = 0;
};

struct BlockRule {
  std::vector<Field> fields;  ///< By offset.
  std::uint32_t size = 0;
};

inline constexpr std::array<std::string_view, 6> slot_type_names{
    "storage_buffer", "uniform_buffer", "storage_image", "sampled_image", "sampled_image with a sampler", "sampler"};

/// One entry of `bindings`. With neither an operand nor a block, it is a sampler alone, or the kernel never reaches it.
struct SlotRule {
  std::uint32_t set = 0;
  std::uint32_t binding = 0;
  SlotType type = SlotType::storage_buffer;
  std::optional<std::size_t> operand;
  std::optional<BlockRule> block;
  std::optional<ImageForm> image;
  Sampler sampler;
};

/// Each of `image_operands` has a specialization constant for its format, numbered from here.
inline constexpr std::uint32_t first_format_constant = 1000;

/// A descriptor's conditions and launch, with every name looked up.
/// Operands are numbered through the inputs, the outputs, the extras and then its own.
struct Specialization {
  std::string accumulation_dtype;
  bool unpacks = false;
  std::vector<OperandRule> inputs, outputs;
  std::vector<std::string> extras;
  std::vector<OperandRule> own;  ///< Its tables, then its intermediates.
  std::vector<SymbolRule> symbols;
  std::vector<ReductionRule> reductions;
  std::vector<ParameterRule> parameters;  ///< Sorted by name, as a query's are.
  std::vector<std::string> fuses;
  std::vector<Let> lets;  ///< The first three are the threadgroup's x, y and z.
  std::vector<Precondition> preconditions;
  std::vector<std::string> features;  ///< Its own and its module's.
  std::array<Expression, 3> grid;
  Expression shared_memory, passes, scratch;
  std::vector<ConstantRule> constants;  ///< Sorted by id; only those that the module has.
  BlockRule push_constants, parameter_block;
  std::vector<SlotRule> slots;

  /// The operands that may be Vulkan images, in the order of their bindings in the module that is built for that.
  std::vector<std::size_t> image_operands;

  /// Greater is more specific: exact extents and parameters, then other conditions, then dtypes left out.
  std::tuple<std::size_t, std::size_t, std::size_t> specificity;

  std::string json;  ///< With templates applied.

  [[nodiscard]] std::size_t first_extra() const { return inputs.size() + outputs.size(); }
  [[nodiscard]] std::size_t first_own() const { return first_extra() + extras.size(); }
  [[nodiscard]] bool is_output(std::size_t operand) const {
    return operand >= inputs.size() && operand < first_extra();
  }
  [[nodiscard]] bool is_written(std::size_t operand) const {
    return is_output(operand) || (operand >= first_own() && !own[operand - first_own()].table);
  }

  /// Null for an extra.
  [[nodiscard]] const OperandRule* rule_of(std::size_t operand) const {
    if (operand < inputs.size()) return &inputs[operand];
    if (operand < first_extra()) return &outputs[operand - inputs.size()];
    return operand < first_own() ? nullptr : &own[operand - first_own()];
  }
};

}  // namespace kerncat
