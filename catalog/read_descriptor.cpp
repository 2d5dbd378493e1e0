#include <algorithm>
#include <bit>
#include <set>

#include "kerncat/internal/text.hpp"
#include "manifest.hpp"

namespace kerncat {
namespace {

using Source = Variable::Source;

std::vector<JsonNode> some_elements(JsonNode node) {
  std::vector<JsonNode> elements = node.elements();
  if (elements.empty()) node.refuse("must not be empty");
  return elements;
}

DType read_dtype(JsonNode node) {
  const std::string& name = node.text();
  return node.blame([&] { return parse_dtype(name); });
}

std::vector<DType> read_dtypes(JsonNode node) {
  std::vector<DType> dtypes;
  for (const JsonNode element : some_elements(node)) {
    const DType dtype = read_dtype(element);
    if (std::ranges::find(dtypes, dtype) != dtypes.end()) element.refuse("'{}' is repeated", name_of(dtype));
    dtypes.push_back(dtype);
  }
  return dtypes;
}

/// For lists that templates append to, where a repeat is harmless.
std::vector<JsonNode> without_repeats(std::vector<JsonNode> texts) {
  std::set<std::string_view> seen;
  std::erase_if(texts, [&](JsonNode node) { return !seen.insert(node.text()).second; });
  return texts;
}

Value read_scalar(JsonNode node) {
  if (node.is_list()) node.refuse("must be a number, a flag or text; put several in 'values'");
  return node.value();
}

ParameterRule read_parameter_rule(std::string_view name, JsonNode node) {
  ParameterRule rule{.name = std::string(name)};
  if (!node.is_object()) {
    rule.values = {read_scalar(node)};
    return rule;
  }
  node.allow_keys({"min", "max", "values", "constant_id"});
  read_bounds(node, rule.min, rule.max);
  if (const auto values = node.find("values")) {
    for (const JsonNode value : some_elements(*values)) rule.values.push_back(read_scalar(value));
  }
  return rule;
}

void declare_parameters(JsonNode node, Names& names, Specialization& rules) {
  std::vector<JsonNode::Member> parameters = node.members_of("static_parameters");
  std::ranges::sort(parameters, {}, &JsonNode::Member::first);
  for (const auto& [name, rule] : parameters) {
    names.declare_parameter(name, rules.parameters.size(), rule);
    rules.parameters.push_back(read_parameter_rule(name, rule));
  }
}

void declare_lets(JsonNode node, Names& names, Descriptor& descriptor) {
  for (const auto& [name, choices] : node.members_of("tunable")) {
    const std::optional<JsonNode> lets = node.find("let");
    if (!lets || !lets->find(name)) choices.refuse("'{}' is not a name in 'let'", printable(name));
    auto& values = descriptor.tunable[std::string(name)];
    for (const JsonNode choice : choices.elements()) values.push_back(choice.integer());
  }
  names.declare_threadgroup(node.at("threadgroup"));
  for (const auto& [name, value] : node.members_of("let")) {
    names.declare_let(name, value, descriptor.tunable.contains(std::string(name)));
  }
}

/// A symbol is another name for the first extent where it stands alone. Its other uses are then plain expressions.
void declare_operands(JsonNode node, Names& names, Specialization& rules) {
  Variable extent{.source = Source::operand};
  for (const std::string_view side : {"inputs", "outputs"}) {
    for (const JsonNode operand : some_elements(node.at(side))) {
      operand.allow_keys({"name", "extents", "dtype", "layout", "alignment"});
      names.declare_operand(operand.at("name"));
      for_each_axis(operand.at("extents"), [&](Axis axis, JsonNode value) {
        extent.axis = axis;
        names.offer_symbol(value, extent);
      });
      ++extent.index;
    }
  }
  for (const JsonNode extra : without_repeats(node.elements_of("extras"))) {
    names.declare_operand(extra);
    rules.extras.push_back(extra.text());
  }
  for (std::size_t index = 0; const JsonNode reduction : node.elements_of("reductions")) {
    reduction.allow_keys({"name", "operator", "extents"});
    for (std::size_t element = 0; const JsonNode value : reduction.at("extents").elements()) {
      names.offer_symbol(value, {.source = Source::reduction, .index = index, .element = element++});
    }
    ++index;
  }
}

OperandRule read_operand(JsonNode node, Names& names) {
  OperandRule rule{.name = node.at("name").text()};
  for_each_axis(node.at("extents"), [&](Axis axis, JsonNode value) { rule.extents[axis] = names.read(value); });
  if (const auto dtypes = node.find("dtype")) rule.dtypes = read_dtypes(*dtypes);
  if (const auto layouts = node.find("layout")) {
    for (const JsonNode layout : some_elements(*layouts)) {
      rule.layouts.push_back(static_cast<RowLayout>(layout.one_of({"planar", "interleaved", "blocked"})));
    }
  }
  if (const auto alignment = node.find("alignment")) {
    rule.alignment = static_cast<int>(alignment->integer(1, 16));
    if (!std::has_single_bit(static_cast<unsigned>(rule.alignment))) {
      alignment->refuse("must be a power of two, got {}", rule.alignment);
    }
  }
  return rule;
}

SymbolRule read_symbol(std::string_view name, JsonNode node, const Names& names) {
  const std::optional<Variable> symbol = is_identifier(name) ? names.find(name) : std::nullopt;
  if (!symbol || (symbol->source != Source::operand && symbol->source != Source::reduction)) {
    node.refuse("'{}' is not a symbol: it must start with a capital and stand alone as an extent", printable(name));
  }
  node.allow_keys({"min", "max", "multiple_of"});
  SymbolRule rule{.symbol = *symbol};
  rule.symbol.name = name;
  if (const auto min = node.find("min")) rule.min = min->integer(0);
  if (const auto max = node.find("max")) rule.max = max->integer(rule.min);
  if (const auto multiple = node.find("multiple_of")) rule.multiple_of = multiple->integer(1);
  return rule;
}

void read_conditions(JsonNode node, Names& names, Specialization& rules) {
  const JsonNode accumulation = node.at("accumulation_dtype");
  rules.accumulation_dtype = accumulation.text() == "exact" ? "exact" : name_of(read_dtype(accumulation));
  rules.unpacks = node.flag_or("unpacks", false);
  for (const JsonNode operand : node.elements_of("inputs")) rules.inputs.push_back(read_operand(operand, names));
  for (const JsonNode operand : node.elements_of("outputs")) rules.outputs.push_back(read_operand(operand, names));
  for (const auto& [name, bounds] : node.members_of("symbols"))
    rules.symbols.push_back(read_symbol(name, bounds, names));
  std::set<std::string_view> reductions;
  for (const JsonNode reduction : node.elements_of("reductions")) {
    const std::string& name = reduction.at("name").identifier();
    if (!reductions.insert(name).second) reduction.refuse("the reduction '{}' is repeated", name);
    rules.reductions.push_back({.name = name, .op = reduction.at("operator").identifier()});
    for (const JsonNode extent : reduction.at("extents").elements()) {
      rules.reductions.back().extents.push_back(names.read(extent));
    }
  }
  for (const JsonNode work : without_repeats(node.elements_of("fuses"))) rules.fuses.push_back(work.identifier());
  for (const auto& [words, holds] : node.members_of("requires")) {
    rules.preconditions.push_back({std::string(words), names.read(holds)});
  }
}

void read_launch(JsonNode node, const Module& module, Names& names, Specialization& rules) {
  const auto read_or = [&](std::string_view key, std::int64_t absent) {
    const std::optional<JsonNode> found = node.find(key);
    return found ? names.read(*found) : Expression::of(absent);
  };
  rules.features = module.features;
  for (const JsonNode feature : node.elements_of("features")) rules.features.push_back(feature.identifier());
  rules.shared_memory = read_or("shared_memory", 0);
  rules.passes = read_or("passes", 1);
  rules.scratch = read_or("scratch", 0);
  for (std::size_t i = 0; const JsonNode size : node.at("grid").elements(rules.grid.size())) {
    rules.grid[i++] = names.read(size, Expression::Varies::by_pass);
  }
}

void measure_specificity(const Descriptor& descriptor, Specialization& rules) {
  const auto count = [](auto... holds) { return (std::size_t{holds} + ...); };
  std::size_t exact = 0;
  std::size_t conditions = rules.symbols.size() + rules.preconditions.size();
  for (const auto* side : {&rules.inputs, &rules.outputs}) {
    for (const OperandRule& operand : *side) {
      for (const auto& extent : operand.extents.values) exact += count(!extent || extent->is_literal());
      conditions += count(!operand.layouts.empty(), operand.alignment > 1);
    }
  }
  for (const ParameterRule& parameter : rules.parameters) {
    exact += count(parameter.values.size() == 1);
    conditions += count(parameter.values.size() > 1 || parameter.min || parameter.max);
  }
  rules.specificity = {exact, conditions, all_dtypes.size() - descriptor.dtypes.size()};
}

}  // namespace

void allow_descriptor_keys(JsonNode node) {
  // clang-format off
  node.allow_keys({"id", "extends", "summary", "category", "operation", "module", "entry_point", "priority", "dtype",
                   "accumulation_dtype", "unpacks", "inputs", "outputs", "extras", "symbols", "reductions",
                   "static_parameters", "fuses", "let", "tunable", "requires", "features", "shared_memory",
                   "threadgroup", "grid", "passes", "scratch", "constants", "push_constants", "parameter_block"});
  // clang-format on
}

Descriptor read_descriptor(const ExpandedDescriptor& source, const ScannedModule& module) {
  const JsonNode node = source.document.root();
  Descriptor descriptor{
      .id = node.at("id").text(),
      .summary = node.text_or("summary", ""),
      .category = node.text_or("category", "image"),
      .operation = node.at("operation").text(),
      .module = module.module,
      .entry_point = node.text_or("entry_point", "main"),
      .dtypes = read_dtypes(node.at("dtype")),
  };
  if (const auto priority = node.find("priority")) {
    using Limits = std::numeric_limits<int>;
    descriptor.priority = static_cast<int>(priority->integer(Limits::min(), Limits::max()));
  }

  const auto rules = std::make_shared<Specialization>();
  Names names(*rules);
  declare_parameters(node, names, *rules);
  declare_lets(node, names, descriptor);
  declare_operands(node, names, *rules);
  names.read_lets();
  read_conditions(node, names, *rules);
  read_launch(node, *module.module, names, *rules);
  read_shader_inputs(source, module, names, *rules);
  measure_specificity(descriptor, *rules);
  rules->json = source.text;
  descriptor.specialization = rules;
  return descriptor;
}

}  // namespace kerncat
