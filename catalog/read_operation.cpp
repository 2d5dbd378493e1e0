#include <algorithm>
#include <set>

#include "kerncat/internal/text.hpp"
#include "manifest.hpp"
#include "output_rule.hpp"

namespace kerncat {
namespace {

bool is_scalar(ParameterType type) { return type < ParameterType::text; }

Parameter read_parameter(JsonNode node) {
  node.allow_keys({"name", "type", "help", "default", "min", "max", "choices", "required", "static", "derived"});
  Parameter parameter{
      .name = node.at("name").identifier(),
      .type = static_cast<ParameterType>(
          node.at("type").one_of({"integer", "real", "flag", "choice", "text", "size", "reals", "bytes"})),
      .help = node.text_or("help", ""),
      .required = node.flag_or("required", false),
      .is_static = node.flag_or("static", false),
      .derived = node.flag_or("derived", false),
  };
  read_bounds(node, parameter.min, parameter.max);
  if (const auto choices = node.find("choices")) parameter.choices = choices->distinct_texts();
  if (parameter.choices.empty() == (parameter.type == ParameterType::choice)) {
    node.refuse("a choice needs 'choices', and no other type has them");
  }
  if (parameter.is_static && !is_scalar(parameter.type)) {
    node.refuse("a static parameter must be an integer, a real, a flag or a choice");
  }
  if (const auto given = node.find("default")) {
    parameter.default_value = parameter.read(given->value());
    if (!parameter.default_value) given->refuse("must be {}", parameter.accepts());
  }
  if (parameter.required && (parameter.default_value || parameter.derived)) {
    node.refuse("a required parameter cannot have a default or be derived");
  }
  return parameter;
}

/// Appends the parameters that another operation of the file lists, but for those in `except` or already there.
void take_parameters(JsonNode node, const NodesByName& siblings, Operation& operation) {
  node.allow_keys({"operation", "except"});
  const std::string& name = node.at("operation").text();
  const auto lender = siblings.find(name);
  if (lender == siblings.end()) node.at("operation").refuse("this file has no operation '{}'", printable(name));

  std::vector<std::string> left_out;
  if (const auto except = node.find("except")) left_out = except->distinct_texts();
  for (const JsonNode element : lender->second.elements_of("parameters")) {
    Parameter parameter = read_parameter(element);
    if (std::erase(left_out, parameter.name) > 0 || operation.find_parameter(parameter.name) != nullptr) continue;
    operation.parameters.push_back(std::move(parameter));
  }
  if (!left_out.empty())
    node.at("except").refuse("{} has no parameter '{}'", printable(name), printable(left_out.front()));
}

std::vector<std::string> read_operand_names(JsonNode node, std::string_view key, const std::string& absent) {
  const std::optional<JsonNode> list = node.find(key);
  if (!list) return {absent};
  if (list->elements().empty()) list->refuse("must name at least one operand");
  return list->distinct_texts();
}

/// A name in an `output_extents` rule: "src.h", "block" or "size.w".
std::optional<Variable> find_name(const Operation& operation, std::string_view name) {
  const std::size_t dot = name.find('.');
  const std::string_view head = name.substr(0, dot);
  const std::string_view tail = dot == std::string_view::npos ? "" : name.substr(dot + 1);
  if (!tail.empty() && (head == "src" || head == operation.inputs[0])) return operand_variable(0, tail);

  const Parameter* parameter = operation.find_parameter(head);
  if (parameter == nullptr) return std::nullopt;
  const Axis axis = axis_named(tail).value_or(Axis::n);
  const bool is_number =
      parameter->type == ParameterType::size ? axis >= Axis::z : is_scalar(parameter->type) && head == name;
  if (!is_number) return std::nullopt;
  return Variable{.source = Variable::Source::parameter,
                  .axis = axis,
                  .index = static_cast<std::size_t>(parameter - operation.parameters.data())};
}

Expression read_extent(JsonNode node, const Operation& operation) {
  Expression extent = read_expression(node, [&](std::string_view name) { return find_name(operation, name); });
  for (const Variable& variable : extent.variables) {
    if (variable.source != Variable::Source::parameter_is) continue;
    const std::vector<std::string>& choices = operation.parameters[variable.index].choices;
    if (std::ranges::find(choices, variable.key) == choices.end()) {
      node.refuse("{} has no choice '{}'", variable.name, printable(variable.key));
    }
  }
  return extent;
}

OutputRule read_output_rule(JsonNode node, const Operation& operation) {
  OutputRule rule;
  if (const auto extents = node.find("output_extents")) {
    for_each_axis(*extents, [&](Axis axis, JsonNode value) { rule.extents[axis] = read_extent(value, operation); });
  }
  for (const JsonNode entry : node.elements_of("reductions")) {
    entry.allow_keys({"name", "operator", "extents"});
    rule.reductions.push_back({.name = entry.at("name").identifier(), .op = entry.at("operator").identifier()});
    for (const JsonNode extent : entry.at("extents").elements()) {
      rule.reductions.back().extents.push_back(read_extent(extent, operation));
    }
  }
  return rule;
}

}  // namespace

void read_bounds(JsonNode node, std::optional<double>& min, std::optional<double>& max) {
  if (const auto bound = node.find("min")) min = bound->real();
  if (const auto bound = node.find("max")) max = bound->real();
  if (min && max && *min > *max) node.refuse("min {} is above max {}", *min, *max);
}

Operation read_operation(JsonNode node, const NodesByName& siblings) {
  node.allow_keys({"name", "version", "category", "summary", "inputs", "outputs", "parameters", "parameters_from",
                   "output_extents", "output_dtype", "reductions", "in_place", "step"});
  Operation operation{
      .name = node.at("name").identifier(),
      .category = node.text_or("category", "image"),
      .summary = node.text_or("summary", ""),
      .inputs = read_operand_names(node, "inputs", "src"),
      .outputs = read_operand_names(node, "outputs", "dst"),
      .in_place = node.flag_or("in_place", false),
      .is_step = node.flag_or("step", true),
  };
  if (const auto version = node.find("version")) {
    operation.version = static_cast<int>(version->integer(1, std::numeric_limits<int>::max()));
  }
  std::set<std::string> names;
  for (const JsonNode element : node.elements_of("parameters")) {
    const Parameter& parameter = operation.parameters.emplace_back(read_parameter(element));
    if (!names.insert(parameter.name).second) element.refuse("the parameter '{}' is repeated", parameter.name);
  }
  if (const auto from = node.find("parameters_from")) take_parameters(*from, siblings, operation);
  if (const auto dtype = node.find("output_dtype")) {
    operation.output_dtype = read_dtype(*dtype);
    if (operation.output_dtype == DType::u32) dtype->refuse("state u8, and four channels, for packed RGBA8");
  }
  if (node.find("output_extents") || node.find("reductions")) {
    operation.output_rule = std::make_shared<const OutputRule>(read_output_rule(node, operation));
  }
  return operation;
}

}  // namespace kerncat
