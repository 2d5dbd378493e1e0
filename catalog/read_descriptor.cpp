#include <algorithm>
#include <set>

#include "kerncat/internal/text.hpp"
#include "manifest.hpp"

namespace kerncat {
namespace {

using Source = Variable::Source;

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
      operand.allow_keys(
          {"name", "extents", "dtype", "layout", "alignment", "dense", "image", "image_type", "starts_as"});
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
  for (const std::string_view kind : {"tables", "intermediates"}) {
    for (const JsonNode operand : node.elements_of(kind)) names.declare_operand(operand.at("name"));
  }
  for (std::size_t index = 0; const JsonNode reduction : node.elements_of("reductions")) {
    reduction.allow_keys({"name", "operator", "extents"});
    for (std::size_t element = 0; const JsonNode value : reduction.at("extents").elements()) {
      names.offer_symbol(value, {.source = Source::reduction, .index = index, .element = element++});
    }
    ++index;
  }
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

void read_launch(JsonNode node, const ShaderInterface* shader, Names& names, Specialization& rules) {
  const auto read_or = [&](std::string_view key, std::int64_t absent) {
    const std::optional<JsonNode> found = node.find(key);
    return found ? names.read(*found) : Expression::of(absent);
  };
  rules.shared_memory = read_or("shared_memory", shader != nullptr ? shader->shared_memory : 0);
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
      conditions += count(!operand.layouts.empty(), operand.alignment > 1, operand.dense.has_value());
    }
  }
  for (const ParameterRule& parameter : rules.parameters) {
    exact += count(parameter.values.size() == 1);
    conditions += count(parameter.values.size() > 1 || parameter.min || parameter.max);
  }
  rules.specificity = {exact, conditions, all_dtypes.size() - descriptor.dtypes.size()};
}

Descriptor read_identity(JsonNode node) {
  Descriptor descriptor{
      .id = node.at("id").text(),
      .summary = node.text_or("summary", ""),
      .category = node.text_or("category", "image"),
      .operation = node.at("operation").text(),
      .entry_point = node.text_or("entry_point", "main"),
      .dtypes = read_dtypes(node.at("dtype")),
  };
  if (const auto priority = node.find("priority")) {
    using Limits = std::numeric_limits<int>;
    descriptor.priority = static_cast<int>(priority->integer(Limits::min(), Limits::max()));
  }
  return descriptor;
}

/// Validates and reflects the module. Null if that fails, or the pack is not checked.
const ShaderInterface* read_module(JsonNode node, PackFiles& files, Descriptor& descriptor, Specialization& rules) {
  descriptor.module = files.module(node.at("module")).module;
  rules.features = descriptor.module->features;
  for (const JsonNode feature : node.elements_of("features")) rules.features.push_back(feature.identifier());
  const bool scalar_layout = std::ranges::count(rules.features, "scalarBlockLayout") != 0;
  return files.interface_of(*descriptor.module, descriptor.entry_point, scalar_layout, node.at("module"));
}

/// Reads and checks each thing that the shader is handed, whatever is wrong with the others.
void read_shader_inputs(JsonNode node, const Descriptor& descriptor, const ShaderInterface* shader, Names& names,
                        Specialization& rules, Problems& problems) {
  problems.attempt([&] {
    rules.push_constants = read_block(node.elements_of("push_constants"), names, rules, Expression::Varies::by_pass);
    rules.parameter_block = read_block(node.elements_of("parameter_block"), names, rules, Expression::Varies::by_query);
    if (shader != nullptr) check_push_constants(descriptor, *shader, node);
  });
  bool all_read = true;
  for (const JsonNode entry : node.elements_of("bindings")) {
    if (problems.overflow()) return;
    if (!problems.attempt([&] { rules.slots.push_back(read_slot(entry, names, rules)); })) {
      all_read = false;
    } else if (shader != nullptr) {
      problems.attempt([&] { check_slot(descriptor, rules.slots.back(), *shader, entry); });
    }
  }
  add_slot_features(rules);
  if (shader == nullptr || !all_read) return;
  for (const ShaderResource& resource : shader->resources) {
    problems.attempt([&] { check_is_bound(descriptor, resource, node); });
  }
}

}  // namespace

void allow_descriptor_keys(JsonNode node) {
  // clang-format off
  node.allow_keys({"id", "extends", "summary", "category", "operation", "module", "entry_point", "priority", "dtype",
                   "accumulation_dtype", "unpacks", "inputs", "outputs", "extras", "symbols", "reductions",
                   "static_parameters", "fuses", "let", "tunable", "requires", "features", "shared_memory",
                   "threadgroup", "grid", "passes", "scratch", "constants", "push_constants", "parameter_block",
                   "bindings", "tables", "intermediates", "image_operands", "then"});
  // clang-format on
}

std::optional<Descriptor> read_descriptor(const ExpandedDescriptor& source, PackFiles& files, Problems& problems) {
  const JsonNode node = source.document.root();
  Descriptor descriptor = read_identity(node);
  const auto rules = std::make_shared<Specialization>();
  descriptor.specialization = rules;
  const ShaderInterface* shader = nullptr;
  problems.attempt([&] { shader = read_module(node, files, descriptor, *rules); });

  Names names(*rules);
  declare_parameters(node, names, *rules);
  declare_lets(node, names, descriptor);
  declare_operands(node, names, *rules);
  names.read_lets();
  const bool has_operands = problems.attempt([&] { read_operands(node, descriptor.dtypes, files, names, *rules); });
  problems.attempt([&] { read_conditions(node, names, *rules); });
  problems.attempt([&] {
    read_launch(node, shader, names, *rules);
    if (shader != nullptr) check_shared_memory(descriptor, *shader, node);
  });
  problems.attempt([&] {
    if (descriptor.module) rules->constants = read_constants(source, files.module(node.at("module")), names);
    if (shader != nullptr) check_workgroup(descriptor, *shader, node.at("threadgroup"));
  });
  if (!has_operands) return std::nullopt;
  read_shader_inputs(node, descriptor, shader, names, *rules, problems);
  if (descriptor.module) problems.attempt([&] { read_image_operands(node, files, names, *rules, descriptor); });
  measure_specificity(descriptor, *rules);
  rules->json = source.text;
  return descriptor;
}

}  // namespace kerncat
