#pragma once

// Any number of threads may read these types together, or one may change them.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kerncat/value.hpp"
#include "kerncat/view.hpp"

namespace kerncat {

enum class ParameterType : std::uint8_t { integer, real, flag, choice, text, size, reals, bytes };

struct Parameter {
  std::string name;
  ParameterType type = ParameterType::integer;
  std::string help;
  std::optional<Value> default_value;
  std::optional<double> min, max;  ///< Inclusive; they bound each element of a list.
  std::vector<std::string> choices;
  bool required = false;
  bool is_static = false;  ///< Queries carry it, and every descriptor of the operation states it.
  bool derived = false;    ///< Worked out from other keys and the operands, so not a key of the step.

  /// What the parameter takes, in words: "an integer from 0 to 32".
  [[nodiscard]] std::string accepts() const;

  /// `given` as a value of this parameter's type; empty unless the parameter accepts it.
  [[nodiscard]] std::optional<Value> read(const Value& given) const;
};

/// A step's keys, checked against its operation and with defaults filled in.
/// Each getter throws if its key has no value, so ask `has` first for a key without a default.
class Arguments {
 public:
  Arguments(std::string operation, Values values) : operation_(std::move(operation)), values_(std::move(values)) {}

  [[nodiscard]] const std::string& operation() const { return operation_; }
  [[nodiscard]] const Values& values() const { return values_; }
  [[nodiscard]] bool has(std::string_view key) const { return values_.contains(key); }
  [[nodiscard]] std::int64_t integer(std::string_view key) const;
  [[nodiscard]] double real(std::string_view key) const;
  [[nodiscard]] bool flag(std::string_view key) const;
  [[nodiscard]] const std::string& text(std::string_view key) const;
  [[nodiscard]] const std::vector<double>& list(std::string_view key) const;

 private:
  std::string operation_;
  Values values_;
};

struct Reduction {
  std::string name;
  std::string op;  ///< "weighted_sum".
  std::vector<std::int64_t> extents;
};

struct OutputRule;

/// A versioned contract that descriptors implement, and that a step names.
struct Operation {
  std::string name;
  int version = 1;
  std::string category;
  std::string summary;
  std::vector<std::string> inputs, outputs;
  std::vector<Parameter> parameters;
  bool in_place = false;                          ///< The output may be exactly the first input.
  bool is_step = true;                            ///< False for an operation that only other steps lower to.
  std::shared_ptr<const OutputRule> output_rule;  ///< Null when the manifest has no `output_extents` or `reductions`.
  std::optional<DType> output_dtype;              ///< Empty for that of the first input.

  /// "blur_pass@1".
  [[nodiscard]] std::string id() const;

  /// Null when there is none.
  [[nodiscard]] const Parameter* find_parameter(std::string_view key) const;

  /// As `Parameter::read`, but throws a message that names the operation, the parameter and what it accepts.
  [[nodiscard]] Value checked(const Parameter& parameter, const Value& given) const;

  /// Checks a step's keys. A value given as text is read as its parameter's type, and a number is a list of one.
  /// Throws for an unknown, missing or out-of-range key, naming it and what it accepts.
  [[nodiscard]] Arguments bind(const Values& given) const;

  /// The output's extents by the manifest's `output_extents` rule; an axis without a rule keeps the input's.
  [[nodiscard]] Extents output_extents(const View& input, const Arguments& arguments) const;

  /// What a query carries, by the manifest's `reductions` rule.
  [[nodiscard]] std::vector<Reduction> reductions(const View& input, const Arguments& arguments) const;
};

}  // namespace kerncat
