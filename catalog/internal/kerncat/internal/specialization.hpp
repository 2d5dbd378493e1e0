#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "kerncat/descriptor.hpp"
#include "kerncat/internal/expression.hpp"

namespace kerncat {

enum class RowLayout : std::uint8_t { planar, interleaved, blocked };

struct OperandRule {
  std::string name;
  PerAxis<std::optional<Expression>> extents;  ///< An axis without one must have extent 1.
  std::vector<DType> dtypes;                   ///< Empty for the default.
  std::vector<RowLayout> layouts;              ///< Empty for any strides.
  int alignment = 0;                           ///< Of rows, in bytes; 0 asks only that elements are aligned.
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

enum class FieldType : std::uint8_t { i32, u32, i64, u64, f32, address, view };

struct Field {
  enum class Target : std::uint8_t { operand, scratch, parameter_block };

  std::uint32_t offset = 0;
  FieldType type = FieldType::i32;
  Expression value;                 ///< An address or a view has only the text: its operand's name.
  Target target = Target::operand;  ///< What an address points to.
  std::size_t operand = 0;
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

/// A descriptor's conditions and launch, with every name looked up.
/// Operands are numbered through the inputs, the outputs and then the extras.
struct Specialization {
  std::string accumulation_dtype;
  bool unpacks = false;
  std::vector<OperandRule> inputs, outputs;
  std::vector<std::string> extras;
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

  /// Greater is more specific: exact extents and parameters, then other conditions, then dtypes left out.
  std::tuple<std::size_t, std::size_t, std::size_t> specificity;

  std::string json;  ///< With templates applied.
};

}  // namespace kerncat
