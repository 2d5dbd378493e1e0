#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kerncat/operation.hpp"
#include "kerncat/view.hpp"

namespace kerncat {

/// Parsing and evaluation recurse, so this bounds the stack. It counts through the `let` names that an expression uses.
inline constexpr int max_expression_depth = 256;

using Number = std::variant<std::int64_t, double>;

[[nodiscard]] double real_of(Number number);
[[nodiscard]] bool is_true(Number number);
[[nodiscard]] std::string spelled(Number number);

/// The bits of the nearest f16, with ties to even.
[[nodiscard]] std::uint16_t f16_bits(double value);

/// What a name in an expression stands for. Names are looked up once, when their pack loads.
struct Variable {
  enum class Source : std::uint8_t { let, operand, reduction, parameter, parameter_is, fact, fused, pass, device };
  enum class Property : std::uint8_t {
    // Of an operand.
    extent,
    stride,
    min,
    dtype,
    size,
    floating,
    block,
    lanes,
    row_alignment,
    element_alignment,
    present,
    texel,
    // Of the device.
    subgroup_size,
    max_invocations,
    max_shared_memory,
    vendor_id,
    software,
  };

  Source source = Source::let;
  Property property = Property::extent;
  Axis axis = Axis::x;
  std::size_t index = 0;    ///< Which let, operand, reduction or parameter.
  std::size_t element = 0;  ///< Which of a reduction's extents.
  std::string key;          ///< The name of a fact or of fused work, or the choice that `parameter_is` tests for.
  std::string name;         ///< As the expression spells it.
};

/// The axis that a manifest spells with one letter.
[[nodiscard]] std::optional<Axis> axis_named(std::string_view letter);

/// The variable for what follows an operand's name and its dot, such as "stride.h".
[[nodiscard]] std::optional<Variable> operand_variable(std::size_t operand, std::string_view property);
[[nodiscard]] std::int64_t property_of(const View& view, const Variable& variable);

/// A parameter's value in an expression, where a choice is its index. Lists and text have none.
[[nodiscard]] std::optional<Number> number_of(const Parameter& parameter, const Value& value);

/// A formula of a manifest, as a tree whose root is its last node.
struct Expression {
  enum class Op : std::uint8_t {
    literal,
    variable,
    // These evaluate only the operands that decide the result.
    select,
    logical_or,
    logical_and,
    // One operand.
    logical_not,
    negate,
    abs,
    floor,
    ceil,
    real,
    f32_bits,
    f16_bits,
    f32_of_bits,
    // Two numbers.
    pow,
    equal,
    not_equal,
    less,
    less_equal,
    greater,
    greater_equal,
    min,
    max,
    add,
    subtract,
    multiply,
    divide,
    // Two integers.
    remainder,
    bit_or,
    bit_and,
    shift_left,
    shift_right,
    ceil_div,
    round_up,
    gcd,
  };

  struct Node {
    Op op = Op::literal;
    std::array<std::uint32_t, 3> operands{};  ///< Indices of nodes; for a variable, the first indexes `variables`.
    Number literal;
  };

  /// How often the value can change.
  enum class Varies : std::uint8_t { never, by_query, by_pass };

  using Lookup = std::function<std::optional<Variable>(std::string_view name)>;

  /// Throws an Error that says what is wrong, but not where the text is from.
  [[nodiscard]] static Expression parse(std::string_view text, const Lookup& lookup);
  [[nodiscard]] static Expression of(Number literal);

  [[nodiscard]] bool is_literal() const { return nodes.back().op == Op::literal; }

  std::string text;
  std::vector<Node> nodes;
  std::vector<Variable> variables;
  int depth = 1;
  Varies varies = Varies::never;  ///< Set by whoever knows the lets.
};

struct Let {
  std::string name;
  Expression value;
};

/// Evaluation met an overflow, a division by zero or a real where only integers serve. Never leaves the library.
struct ArithmeticFault : std::exception {
  explicit ArithmeticFault(const char* fault) : cause(fault) {}
  [[nodiscard]] const char* what() const noexcept override { return cause; }

  const char* cause;            ///< "a division by zero".
  std::string_view expression;  ///< The text of the innermost expression that met it.
};

/// Gives values to variables and evaluates expressions over them. A let is computed when first used, and remembered.
class Scope {
 public:
  Scope() = default;
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  virtual ~Scope() = default;

  /// Starts afresh with these lets, which must outlive their use.
  void use(std::span<const Let> lets);
  void assign(std::size_t let, Number value) { values_[let] = value; }
  void forget_pass();

  /// Throws ArithmeticFault.
  [[nodiscard]] Number evaluate(const Expression& expression);

  /// The variable's value, unless it is a let that nothing has needed.
  [[nodiscard]] std::optional<Number> peek(const Variable& variable) const;

 private:
  /// Any variable but a let.
  [[nodiscard]] virtual Number read(const Variable& variable) const = 0;

  Number evaluate(const Expression& expression, const Expression::Node& node);

  std::span<const Let> lets_;
  std::vector<std::optional<Number>> values_;
};

}  // namespace kerncat
