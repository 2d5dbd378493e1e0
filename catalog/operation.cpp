#include "kerncat/operation.hpp"

#include <algorithm>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/text.hpp"
#include "output_rule.hpp"

namespace kerncat {
namespace {

const Value& value_of(const Arguments& arguments, std::string_view key) {
  const auto found = arguments.values().find(key);
  if (found == arguments.values().end()) refuse("{}: {} must be given", arguments.operation(), key);
  return found->second;
}

template <class T>
const T& typed(const Arguments& arguments, std::string_view key, std::string_view type) {
  const Value& value = value_of(arguments, key);
  if (!std::holds_alternative<T>(value)) {
    refuse("{}: {} must be {}, got '{}'", arguments.operation(), key, type, printable(text_of(value)));
  }
  return std::get<T>(value);
}

[[noreturn]] void refuse_key(const Operation& operation, std::string_view key) {
  std::vector<std::string> keys;
  for (const Parameter& parameter : operation.parameters) {
    if (!parameter.derived) keys.push_back(parameter.name);
  }
  if (keys.empty()) refuse("{}: unknown key '{}': this step takes no keys", operation.name, printable(key));
  refuse("{}: unknown key '{}': use {}", operation.name, printable(key), in_words(keys, "or"));
}

/// The names of an `output_extents` rule.
class StepScope final : public Scope {
 public:
  StepScope(const Operation& operation, const View& input, const Arguments& arguments)
      : operation_(operation), input_(input), arguments_(arguments) {}

  /// `what` names the extent in a refusal.
  std::int64_t extent(const Expression& rule, const std::string& what) {
    try {
      const Number value = evaluate(rule);
      if (!std::holds_alternative<std::int64_t>(value) || real_of(value) < 1 || real_of(value) > max_extent) {
        refuse("{}: {} ({}) must be an integer from 1 to {}, got {}", operation_.name, what, rule.text, max_extent,
               spelled(value));
      }
      return std::get<std::int64_t>(value);
    } catch (const ArithmeticFault& fault) {
      refuse("{}: {} ({}) meets {}", operation_.name, what, rule.text, fault.cause);
    }
  }

 private:
  [[nodiscard]] Number read(const Variable& variable) const override {
    if (variable.source == Variable::Source::operand) return property_of(input_, variable);
    const Parameter& parameter = operation_.parameters[variable.index];
    if (variable.source == Variable::Source::parameter_is) {
      return std::int64_t{arguments_.has(parameter.name) && arguments_.text(parameter.name) == variable.key ? 1 : 0};
    }
    if (parameter.type == ParameterType::size) {
      const std::vector<double>& size = arguments_.list(parameter.name);
      const auto place = static_cast<std::size_t>(Axis::x) - static_cast<std::size_t>(variable.axis);
      if (place >= size.size()) return input_.extent(variable.axis);
      return static_cast<std::int64_t>(std::min(size[place], 0x1p62));
    }
    return number_of(parameter, value_of(arguments_, parameter.name)).value_or(Number());
  }

  const Operation& operation_;
  const View& input_;
  const Arguments& arguments_;
};

}  // namespace

std::int64_t Arguments::integer(std::string_view key) const { return typed<std::int64_t>(*this, key, "an integer"); }
bool Arguments::flag(std::string_view key) const { return typed<std::int64_t>(*this, key, "a flag") != 0; }
const std::string& Arguments::text(std::string_view key) const { return typed<std::string>(*this, key, "text"); }

double Arguments::real(std::string_view key) const {
  const auto* whole = std::get_if<std::int64_t>(&value_of(*this, key));
  return whole != nullptr ? static_cast<double>(*whole) : typed<double>(*this, key, "a number");
}

const std::vector<double>& Arguments::list(std::string_view key) const {
  return typed<std::vector<double>>(*this, key, "a list");
}

std::string Operation::id() const { return name + '@' + std::to_string(version); }

const Parameter* Operation::find_parameter(std::string_view key) const {
  const auto found = std::ranges::find(parameters, key, &Parameter::name);
  return found == parameters.end() ? nullptr : &*found;
}

Value Operation::checked(const Parameter& parameter, const Value& given) const {
  std::optional<Value> value = parameter.read(given);
  if (!value) {
    refuse("{}: {} must be {}, got '{}'", name, parameter.name, parameter.accepts(), printable(text_of(given)));
  }
  return std::move(*value);
}

Arguments Operation::bind(const Values& given) const {
  Values values;
  for (const auto& [key, value] : given) {
    const Parameter* parameter = find_parameter(key);
    if (parameter == nullptr || parameter->derived) refuse_key(*this, key);
    values.emplace(key, checked(*parameter, value));
  }
  for (const Parameter& parameter : parameters) {
    if (values.contains(parameter.name)) continue;
    if (parameter.required) refuse("{}: {} must be given, as {}", name, parameter.name, parameter.accepts());
    if (parameter.default_value) values.emplace(parameter.name, *parameter.default_value);
  }
  return {name, std::move(values)};
}

Extents Operation::output_extents(const View& input, const Arguments& arguments) const {
  Extents extents = input.extents();
  if (!output_rule) return extents;
  StepScope scope(*this, input, arguments);
  for (const Axis axis : all_axes) {
    const std::optional<Expression>& rule = output_rule->extents[axis];
    if (rule) extents[axis] = scope.extent(*rule, fmt::format("output extent {}", letter_of(axis)));
  }
  return extents;
}

std::vector<Reduction> Operation::reductions(const View& input, const Arguments& arguments) const {
  std::vector<Reduction> list;
  if (!output_rule) return list;
  StepScope scope(*this, input, arguments);
  for (const ReductionRule& rule : output_rule->reductions) {
    list.push_back({rule.name, rule.op});
    for (const Expression& extent : rule.extents)
      list.back().extents.push_back(scope.extent(extent, rule.name + " extent"));
  }
  return list;
}

}  // namespace kerncat
