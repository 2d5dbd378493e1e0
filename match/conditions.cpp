#include <fmt/format.h>

#include <algorithm>

#include "kerncat/internal/text.hpp"
#include "trial.hpp"

namespace kerncat {
namespace {

bool contains(const auto& list, const auto& item) { return std::ranges::find(list, item) != list.end(); }

bool same_text(Trial& trial, const char* field, const std::string& needs, const std::string& got) {
  return trial.require(needs == got, [&] { return Reason{field, "must be " + needs, printable(got)}; });
}

bool same_names(Trial& trial, const char* field, const auto& rules, const auto& given) {
  return trial.require(std::ranges::equal(rules, given, {}, by_name, by_name), [&] {
    return Reason{field, "must be " + in_words(rules, "and", by_name), in_words(given, "and", by_name)};
  });
}

/// Packed RGBA8 keeps its name in a list of dtypes, but an image that is widened counts as the f32 that kernels see.
DType listed_dtype(const Trial& trial, const Operand& operand, std::size_t index) {
  return is_widened(operand.view, trial.rules(), index) ? DType::f32 : operand.view.dtype;
}

/// `operand` is empty for the query's own dtype.
bool dtype_among(Trial& trial, std::string_view operand, std::span<const DType> dtypes, DType got) {
  return trial.require(contains(dtypes, got), [&] {
    return Reason{operand.empty() ? "dtype" : fmt::format("{} dtype", operand),
                  "must be " + in_words(dtypes, "or", [](DType dtype) { return name_of(dtype); }),
                  std::string(name_of(got))};
  });
}

bool is_same_kind(Trial& trial) {
  const Descriptor& descriptor = trial.descriptor();
  const std::string& pinned = trial.query().demands.descriptor;
  const std::string& accumulation = trial.rules().accumulation_dtype;
  return (pinned.empty() || same_text(trial, "id", pinned, descriptor.id)) &&
         same_text(trial, "category", descriptor.category, trial.query().category) &&
         same_text(trial, "operation", descriptor.operation, trial.request().operation_id) &&
         dtype_among(trial, "", descriptor.dtypes, listed_dtype(trial, trial.query().inputs[0], 0)) &&
         trial.require(accumulation == "f32" || accumulation == "exact",
                       [&] { return Reason{"accumulation dtype", "must be f32 or exact", accumulation}; });
}

bool reduction_fits(Trial& trial, const ReductionRule& rule, const Reduction& given) {
  return trial.require(rule.op == given.op, [&] {
    return Reason{rule.name + " operator", "must be " + rule.op, printable(given.op)};
  }) && trial.require(rule.extents.size() == given.extents.size(), [&] {
    return Reason{rule.name + " rank", fmt::format("must be {}", rule.extents.size()),
                  std::to_string(given.extents.size())};
  });
}

bool parameter_fits(Trial& trial, const ParameterRule& rule, const StaticParameter& given) {
  const double number = real_of(given.number);
  const auto is_given = [&](const Value& value) {
    if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer) == number;
    if (const auto* real = std::get_if<double>(&value)) return *real == number;
    return value == given.value;
  };
  const auto because = [&](const std::string& needs) {
    return Reason{rule.name, "must be " + needs, text_of(given.value)};
  };
  return trial.require(rule.values.empty() || std::ranges::any_of(rule.values, is_given), [&] {
    return because(in_words(rule.values, "or", text_of));
  }) && trial.require(number >= rule.min.value_or(number), [&] {
    return because(fmt::format("at least {}", rule.min.value_or(0)));
  }) && trial.require(number <= rule.max.value_or(number), [&] {
    return because(fmt::format("at most {}", rule.max.value_or(0)));
  });
}

/// Only the listed values are known to give the same result.
bool tile_fits(Trial& trial, std::string_view name, std::int64_t value) {
  const auto& tunable = trial.descriptor().tunable;
  const auto entry = tunable.find(std::string(name));
  const bool is_named = trial.require(entry != tunable.end(), [&] {
    return Reason{"tile choice", "must be " + in_words(tunable, "or", [](const auto& each) { return each.first; }),
                  printable(name)};
  });
  const auto spelt = [](std::int64_t choice) { return std::to_string(choice); };
  return is_named && trial.require(contains(entry->second, value), [&] {
    return Reason{"tile choice " + entry->first, "must be " + in_words(entry->second, "or", spelt), spelt(value)};
  });
}

/// All that can be told with no expression, and that expressions then rely on.
bool has_same_parts(Trial& trial) {
  const Specialization& rules = trial.rules();
  const Query& query = trial.query();
  const auto reduction = [&](const auto& rule, const auto& given) { return reduction_fits(trial, rule, given); };
  const auto parameter = [&](const auto& rule, const auto& given) { return parameter_fits(trial, rule, given); };
  const auto is_fused = [&](const std::string& work) {
    return trial.require(contains(rules.fuses, work), [&] {
      return Reason{"fused work", "must be " + in_words(rules.fuses, "or"), printable(work)};
    });
  };
  const auto is_tunable = [&](const auto& choice) { return tile_fits(trial, choice.first, choice.second); };
  return same_names(trial, "inputs", rules.inputs, query.inputs) &&
         same_names(trial, "outputs", rules.outputs, query.outputs) &&
         same_names(trial, "reductions", rules.reductions, query.reductions) &&
         std::ranges::equal(rules.reductions, query.reductions, reduction) &&
         same_names(trial, "static parameters", rules.parameters, trial.request().parameters) &&
         std::ranges::equal(rules.parameters, trial.request().parameters, parameter) &&
         std::ranges::all_of(query.fused, is_fused) && std::ranges::all_of(trial.request().tile, is_tunable);
}

bool operand_dtype_fits(Trial& trial, const OperandRule& rule, std::size_t index) {
  const DType got = listed_dtype(trial, *trial.operand(index), index);
  if (!rule.dtypes.empty()) return dtype_among(trial, rule.name, rule.dtypes, got);
  const DType needs = trial.rules().is_output(index) ? listed_dtype(trial, trial.query().inputs[0], 0) : DType::f32;
  return index == 0 || dtype_among(trial, rule.name, std::array{needs}, got);
}

bool extent_agrees(Trial& trial, const Expression* rule, std::int64_t got, auto field) {
  const Number needs = rule != nullptr ? trial.evaluate(*rule) : Number(std::int64_t{1});
  return trial.require(needs == Number(got), [&] {
    std::string words =
        (std::holds_alternative<double>(needs) ? "must be an integer, not the real " : "must be ") + spelled(needs);
    if (rule != nullptr && !rule->is_literal()) words += fmt::format(" ({})", printable(rule->text));
    return Reason{field(), words, std::to_string(got)};
  });
}

bool extents_agree(Trial& trial, const OperandRule& rule, std::size_t index) {
  return std::ranges::all_of(all_axes, [&](Axis axis) {
    const std::optional<Expression>& extent = rule.extents[axis];
    return extent_agrees(trial, extent ? &*extent : nullptr, trial.view(index).extent(axis),
                         [&] { return fmt::format("{} extent {}", rule.name, letter_of(axis)); });
  });
}

bool reduction_extents_agree(Trial& trial, const ReductionRule& rule, const Reduction& given) {
  return std::ranges::equal(rule.extents, given.extents, [&](const Expression& extent, std::int64_t got) {
    return extent_agrees(trial, &extent, got, [&] { return rule.name + " extent"; });
  });
}

bool symbol_fits(Trial& trial, const SymbolRule& rule) {
  const auto value = std::get<std::int64_t>(trial.peek(rule.symbol).value_or(Number()));
  const auto bound = [&](bool holds, const char* words, std::int64_t limit) {
    return trial.require(holds, [&] {
      return Reason{rule.symbol.name, fmt::format("must be {} {}", words, limit), std::to_string(value)};
    });
  };
  return bound(value >= rule.min, "at least", rule.min) && bound(value <= rule.max, "at most", rule.max) &&
         bound(value % rule.multiple_of == 0, "a multiple of", rule.multiple_of);
}

constexpr std::array all_row_layouts{RowLayout::planar, RowLayout::interleaved, RowLayout::blocked};

std::string layout_name(RowLayout layout) {
  return std::array{"planar", "interleaved", "blocked"}.at(static_cast<std::size_t>(layout));
}

bool has_layout(const View& view, RowLayout layout) {
  if (view.layout.block() > 1) return layout == RowLayout::blocked && view.lanes() != 0;
  return layout != RowLayout::blocked && view.lanes() == (layout == RowLayout::planar ? 1 : view.extent(Axis::c));
}

bool is_dense_as_asked(Trial& trial, const OperandRule& rule, const View& view) {
  if (!rule.dense) return true;
  const bool same_block = view.layout.block() == rule.dense->block();
  View asked = View::with_extents(view.dtype, *rule.dense, view.extents());
  asked.offset = view.offset;
  return trial.require(same_block && same_elements(view, asked), [&] {
    return Reason{rule.name + " layout", "must be dense " + rule.dense->name(),
                  view.is_dense() ? view.layout.name() : "gaps, or axes that are flipped or transposed"};
  });
}

bool layout_fits(Trial& trial, const OperandRule& rule, std::size_t index) {
  const auto has = [&](RowLayout layout) { return has_layout(trial.view(index), layout); };
  return is_dense_as_asked(trial, rule, trial.view(index)) &&
         trial.require(rule.layouts.empty() || std::ranges::any_of(rule.layouts, has), [&] {
           const auto actual = std::ranges::find_if(all_row_layouts, has);
           return Reason{
               rule.name + " layout", "must be " + in_words(rule.layouts, "or", layout_name),
               actual != all_row_layouts.end() ? layout_name(*actual) : "rows that have gaps or run backwards"};
         });
}

/// Names the offset or stride that breaks an alignment.
Reason misalignment(const std::string& operand, const View& view, int alignment) {
  const auto blame = [&](const char* what, std::int64_t bytes) {
    return Reason{fmt::format("{} {}", operand, what), fmt::format("must be a multiple of {} bytes", alignment),
                  std::to_string(bytes)};
  };
  if (view.offset % alignment != 0) return blame("offset", view.offset);
  for (const auto& [axis, what] : {std::pair{Axis::y, "row stride"}, std::pair{Axis::z, "slice stride"},
                                   std::pair{Axis::n, "batch stride"}, std::pair{Axis::x, "pixel stride"}}) {
    const bool counts = view.extent(axis) > 1 && (axis != Axis::x || view.lanes() == 0);
    if (counts && view.stride(axis) % alignment != 0) return blame(what, view.stride(axis));
  }
  return blame("channel stride", view.stride(Axis::c));
}

bool alignment_fits(Trial& trial, const OperandRule& rule, std::size_t index) {
  const View& view = trial.view(index);
  const int needs = rule.alignment != 0 ? rule.alignment : size_of(view.dtype);
  const int got = rule.alignment != 0 ? view.row_alignment() : view.element_alignment();
  return trial.require(got >= needs, [&] { return misalignment(rule.name, view, needs); });
}

bool every_operand(Trial& trial, bool (*fits)(Trial&, const OperandRule&, std::size_t)) {
  std::size_t index = 0;
  const auto next_fits = [&](const OperandRule& rule) { return fits(trial, rule, index++); };
  return std::ranges::all_of(trial.rules().inputs, next_fits) && std::ranges::all_of(trial.rules().outputs, next_fits);
}

/// "C = 5 and axis = y": the names that a precondition used.
std::string values_used(const Trial& trial, const Expression& expression) {
  std::vector<std::string> values;
  for (const Variable& variable : expression.variables) {
    const std::optional<Number> number = trial.peek(variable);
    if (!number) continue;
    std::string value = spelled(*number);
    if (variable.source == Variable::Source::parameter || variable.source == Variable::Source::parameter_is) {
      value = text_of(trial.request().parameters[variable.index].value);
    } else if (variable.property == Variable::Property::dtype && trial.operand(variable.index) != nullptr) {
      value = name_of(trial.view(variable.index).dtype);
    }
    value = fmt::format("{} = {}", variable.name, value);
    if (!contains(values, value)) values.push_back(value);
  }
  return values.empty() ? "false" : in_words(values, "and");
}

bool precondition_holds(Trial& trial, const Precondition& rule) {
  return trial.require(is_true(trial.evaluate(rule.holds)),
                       [&] { return Reason{"requires", rule.words, values_used(trial, rule.holds)}; });
}

}  // namespace

bool meets_conditions(Trial& trial) {
  if (!is_same_kind(trial) || !has_same_parts(trial)) return false;
  trial.bind();
  const Specialization& rules = trial.rules();
  const auto reduction = [&](const auto& rule, const auto& got) { return reduction_extents_agree(trial, rule, got); };
  return takes_its_images(trial) && every_operand(trial, operand_dtype_fits) && every_operand(trial, extents_agree) &&
         std::ranges::equal(rules.reductions, trial.query().reductions, reduction) &&
         std::ranges::all_of(rules.symbols, [&](const auto& rule) { return symbol_fits(trial, rule); }) &&
         every_operand(trial, layout_fits) && every_operand(trial, alignment_fits) &&
         std::ranges::all_of(rules.preconditions, [&](const auto& rule) { return precondition_holds(trial, rule); });
}

}  // namespace kerncat
