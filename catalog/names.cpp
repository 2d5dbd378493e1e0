#include "names.hpp"

#include <algorithm>

#include "kerncat/internal/text.hpp"

namespace kerncat {
namespace {

using Source = Variable::Source;
using Property = Variable::Property;
using Varies = Expression::Varies;

constexpr std::array<std::string_view, 3> threadgroup_names{"threadgroup.x", "threadgroup.y", "threadgroup.z"};

constexpr auto device_properties = std::to_array<std::pair<std::string_view, Property>>({
    {"subgroup_size", Property::subgroup_size},
    {"max_invocations", Property::max_invocations},
    {"max_shared_memory", Property::max_shared_memory},
    {"vendor_id", Property::vendor_id},
    {"software", Property::software},
});

/// Words that would be ambiguous before a dot, in an `address` field or in a binding.
constexpr auto reserved_operands =
    std::to_array<std::string_view>({"fact", "fused", "device", "threadgroup", "scratch", "parameter_block", "unused"});

[[noreturn]] void refuse_depth(JsonNode node) {
  node.refuse("the expression, with the lets that it uses, is more than {} levels deep", max_expression_depth);
}

}  // namespace

Expression read_expression(JsonNode node, const Expression::Lookup& lookup) {
  if (node.is_text()) return node.blame([&] { return Expression::parse(node.text(), lookup); });
  if (node.is_list() || node.is_object()) node.refuse("must be an expression: text, a number or a flag");
  const Value value = node.value();
  const auto* integer = std::get_if<std::int64_t>(&value);
  return Expression::of(integer != nullptr ? Number(*integer) : Number(std::get<double>(value)));
}

Names::Names(Specialization& rules) : rules_(rules) { variables_.emplace("pass", Variable{.source = Source::pass}); }

void Names::declare(std::string_view name, const Variable& variable, JsonNode where) {
  if (!is_identifier(name)) where.refuse("'{}' must be a name of letters, digits and underscores", printable(name));
  if (name == "true" || name == "false" || !variables_.emplace(name, variable).second) {
    where.refuse("the name '{}' is already taken", name);
  }
}

void Names::declare_operand(JsonNode name) {
  const std::string& text = name.identifier();
  if (std::ranges::find(reserved_operands, text) != reserved_operands.end()) {
    name.refuse("an operand cannot be called '{}'", text);
  }
  if (!operands_.emplace(text, operands_.size()).second) name.refuse("the operand '{}' is repeated", text);
}

void Names::declare_parameter(std::string_view name, std::size_t index, JsonNode where) {
  declare(name, {.source = Source::parameter, .index = index}, where);
}

void Names::add_let(std::string_view name, JsonNode value, bool tunable) {
  lets_.push_back({value, tunable});
  rules_.lets.push_back({.name = std::string(name)});
}

void Names::declare_let(std::string_view name, JsonNode value, bool tunable) {
  declare(name, {.source = Source::let, .index = lets_.size()}, value);
  add_let(name, value, tunable);
}

void Names::declare_threadgroup(JsonNode node) {
  for (const JsonNode size : node.elements(threadgroup_names.size())) {
    const std::string_view name = threadgroup_names.at(lets_.size());
    variables_.emplace(name, Variable{.source = Source::let, .index = lets_.size()});
    add_let(name, size, false);
  }
}

void Names::offer_symbol(JsonNode extent, const Variable& source) {
  if (!extent.is_text() || !is_identifier(extent.text())) return;
  if (extent.text()[0] >= 'A' && extent.text()[0] <= 'Z') variables_.emplace(extent.text(), source);
}

std::optional<std::size_t> Names::find_operand(std::string_view name) const {
  const auto found = operands_.find(name);
  return found == operands_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Variable> Names::find(std::string_view name) const {
  if (const auto found = variables_.find(name); found != variables_.end()) return found->second;
  const std::size_t dot = name.find('.');
  if (dot == std::string_view::npos || dot + 1 == name.size()) return std::nullopt;
  const std::string_view head = name.substr(0, dot);
  const std::string_view tail = name.substr(dot + 1);
  if (head == "fact") return Variable{.source = Source::fact, .key = std::string(tail)};
  if (head == "fused") return Variable{.source = Source::fused, .key = std::string(tail)};
  for (const auto& [word, property] : device_properties) {
    if (head == "device" && tail == word) return Variable{.source = Source::device, .property = property};
  }
  const std::optional<std::size_t> operand = find_operand(head);
  return operand ? operand_variable(*operand, tail) : std::nullopt;
}

Expression Names::compile(JsonNode node, int nesting) {
  Expression expression = read_expression(node, [this](std::string_view name) { return find(name); });
  int deepest_let = 0;
  for (const Variable& variable : expression.variables) {
    Varies varies = variable.source == Source::pass ? Varies::by_pass : Varies::by_query;
    if (variable.source == Source::let) {
      const Expression& value = let(variable.index, nesting + 1);
      varies = value.varies;
      deepest_let = std::max(deepest_let, value.depth);
    } else if (variable.source == Source::parameter_is) {
      rules_.parameters[variable.index].compared_with.push_back(variable.key);
    }
    expression.varies = std::max(expression.varies, varies);
  }
  expression.depth += deepest_let;
  if (expression.depth > max_expression_depth) refuse_depth(node);
  return expression;
}

const Expression& Names::let(std::size_t index, int nesting) {
  LetSource& source = lets_[index];
  auto& [name, value] = rules_.lets[index];
  if (source.progress == Progress::done) return value;
  if (source.progress == Progress::open) source.node.refuse("'{}' depends on itself", name);
  if (nesting > max_expression_depth) refuse_depth(source.node);
  source.progress = Progress::open;
  value = compile(source.node, nesting);
  source.progress = Progress::done;
  if (value.varies == Varies::by_pass && (source.tunable || index < threadgroup_names.size())) {
    source.node.refuse("'{}' cannot depend on 'pass'", name);
  }
  if (source.tunable) value.varies = Varies::by_query;
  return value;
}

void Names::read_lets() {
  for (std::size_t i = 0; i < lets_.size(); ++i) let(i, 0);
}

Expression Names::read(JsonNode node, Varies limit) {
  Expression expression = compile(node, 0);
  if (expression.varies > limit) node.refuse("only the grid and the push constants can depend on 'pass'");
  return expression;
}

}  // namespace kerncat
