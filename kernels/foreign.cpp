#include "foreign.hpp"

#include <algorithm>
#include <charconv>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/specialization.hpp"
#include "tables.hpp"

namespace kerncat {
namespace {

Operand hexadecimal_table(const std::string& name, std::string_view digits) {
  Bytes bytes;
  for (; !digits.empty(); digits.remove_prefix(2)) {
    std::uint8_t byte = 0;
    std::from_chars(digits.data(), digits.data() + 2, byte, 16);
    append(bytes, byte);
  }
  const View view = View::dense(DType::u8, Layout::w, {std::ssize(bytes)});
  return {.name = name, .view = view, .data = std::make_shared<const Bytes>(std::move(bytes))};
}

/// A static parameter is the query's own. Any other reaches descriptors as facts, or as a table.
void add_argument(Foreign& core, const Parameter& parameter, const Value& value) {
  const std::string& name = parameter.name;
  if (parameter.is_static) {
    core.parameters[name] = value;
  } else if (const std::optional<Number> number = number_of(parameter, value)) {
    core.facts[name] = std::visit([](auto each) { return Value(each); }, *number);
  } else if (parameter.type == ParameterType::bytes) {
    core.tables.push_back(hexadecimal_table(name, std::get<std::string>(value)));
  } else if (const auto* list = std::get_if<std::vector<double>>(&value)) {
    Bytes reals;
    for (std::size_t i = 0; const double element : *list) {
      const bool is_size = parameter.type == ParameterType::size;
      core.facts[fmt::format("{}.{}", name, i++)] =
          is_size ? Value(static_cast<std::int64_t>(std::clamp(element, -0x1p62, 0x1p62))) : element;
      append(reals, static_cast<float>(element));
    }
    core.tables.push_back(table_operand(name, DType::f32, std::move(reals)));
  }
}

/// How a descriptor wants an operand to lie in memory.
struct Form {
  DType dtype = DType::f32;
  Layout layout;
  std::int64_t channels = 1;

  [[nodiscard]] View view(Extents extents) const {
    extents[Axis::c] = channels;
    return View::with_extents(dtype, layout, extents);
  }

  [[nodiscard]] bool holds_as_is(const View& value) const {
    return dtype == value.dtype && channels == value.extent(Axis::c);
  }
  bool operator==(const Form&) const = default;
};

/// The value's own dtype if it is allowed, or else the one that keeps the most of it.
DType nearest_dtype(std::span<const DType> allowed, DType own) {
  for (const DType dtype : {own, DType::f32, DType::f16, DType::u16, DType::bf16, DType::u8, DType::s8}) {
    if (std::ranges::count(allowed, dtype) != 0) return dtype;
  }
  return own;
}

Form form_for(const OperandRule& rule, std::span<const DType> dtypes, const View& value) {
  Form form{nearest_dtype(dtypes, value.dtype), rule.dense.value_or(Layout::ndhwc), value.extent(Axis::c)};
  if (rule.image && rule.image->format->channels == 4) form.channels = std::max<std::int64_t>(form.channels, 4);
  if (!rule.dense && !rule.layouts.empty() && rule.layouts[0] != RowLayout::interleaved) {
    form.layout = Layout::ncdhw.blocked_by(rule.layouts[0] == RowLayout::blocked ? 4 : 1);
  }
  return form;
}

struct Forms {
  Form input, output;

  bool operator==(const Forms&) const = default;
};

void scale_by(Kernel& copy, double factor) {
  if (factor != 1) copy.chain.append({.code = PostOpCode::mul, .values = {factor}});
}

/// Copies the kernel's source to `form`. White stays white, grey fills the three colours, and a new alpha is opaque.
Kernel copy_in(const Kernel& kernel, const Form& form) {
  const View source = kernel.source.view.unpacked();
  Kernel copy{.source = kernel.source, .result = form.view(source.extents()), .steps = {"conversion"}};
  const double white = std::get<Foreign>(kernel.core).input_white;
  const double new_white = form.dtype == source.dtype ? white : full_scale_of(form.dtype);
  scale_by(copy, new_white / white);
  if (const auto channels = static_cast<int>(source.extent(Axis::c)); channels != form.channels) {
    copy.channels = channels == 3 ? std::vector{0, 1, 2, 2} : std::vector{0, 0, 0, channels - 1};
    if (channels != 2) copy.chain.append({.code = PostOpCode::set_alpha, .values = {new_white}});
  }
  return copy;
}

/// Adds the copies that bring the last part's result, whose white is `white`, to where and what `kernel` stores.
void copy_out(Parts& parts, const Kernel& kernel, double white, const View& dst) {
  const auto& core = std::get<Foreign>(kernel.core);
  const auto channels = static_cast<int>(kernel.result.extent(Axis::c));
  Kernel copy = kernel_after(parts.back(), {});
  if (channels != copy.result.extent(Axis::c)) {
    copy.pick_channels(channels == 3 ? std::vector{0, 1, 2} : channels == 2 ? std::vector{0, 3} : std::vector{0});
  }
  scale_by(copy, core.output_white / white);
  const bool converts = !copy.chain.empty() || !copy.channels.empty() || copy.result.dtype != core.output_dtype;
  if (converts && (!kernel.chain.empty() || dst.dtype != core.output_dtype)) {
    copy.result = View::with_extents(core.output_dtype, Layout::ndhwc, kernel.result.extents());
    copy.steps = {"conversion"};
    parts.push_back(copy);
    copy = kernel_after(parts.back(), {});
  }
  if (!kernel.chain.empty()) copy.chain = kernel.chain;
  copy.result = kernel.result;
  copy.steps = kernel.chain.empty() ? std::vector<std::string>{"conversion"} : kernel.steps;
  parts.push_back(std::move(copy));
}

void add_ways(std::vector<Parts>& ways, const Kernel& kernel, const Forms& forms, const View& dst) {
  const auto& core = std::get<Foreign>(kernel.core);
  const View source = kernel.source.view.unpacked();
  const bool keeps_units = core.operation->output_dtype
                               ? forms.output.dtype == core.output_dtype
                               : forms.input.dtype == source.dtype && forms.output.dtype == source.dtype;
  const double white = keeps_units ? core.output_white : full_scale_of(forms.output.dtype);
  const bool may_store = forms.output.holds_as_is(dst) && dst.dtype == core.output_dtype && white == core.output_white;
  for (const auto& [copies_in, copies_out] : {std::pair(false, true), std::pair(true, false), std::pair(true, true)}) {
    if ((!copies_in && !forms.input.holds_as_is(source)) || (!copies_out && !may_store)) continue;
    Parts parts{kernel};
    if (copies_in) {
      parts.insert(parts.begin(), copy_in(kernel, forms.input));
      parts.back().source = kernel_after(parts.front(), {}).source;
    }
    if (copies_out) {
      parts.back().chain = {};
      parts.back().result = forms.output.view(kernel.result.extents());
      copy_out(parts, kernel, white, dst);
    }
    ways.push_back(std::move(parts));
  }
}

}  // namespace

void add_foreign_step(Fusion& fusion, const Operation& operation, const Arguments& arguments) {
  if (operation.inputs.empty() || operation.outputs.size() != 1) {
    refuse("{} cannot be a step: a step has at least one input, and one output", operation.name);
  }
  const View value = fusion.value();
  Foreign core{.operation = &operation,
               .reductions = operation.reductions(value, arguments),
               .input_white = value.white(),
               .output_dtype = operation.output_dtype.value_or(value.dtype),
               .output_white = operation.output_dtype ? full_scale_of(*operation.output_dtype) : value.white()};
  for (const Parameter& parameter : operation.parameters) {
    if (arguments.has(parameter.name)) add_argument(core, parameter, arguments.values().at(parameter.name));
  }
  for (std::int64_t i = 1; i < std::ssize(operation.inputs); ++i) core.other_inputs.push_back(fusion.input(i));
  const Extents extents = operation.output_extents(value, arguments);
  fusion.materialize();
  fusion.set_white(core.output_white);
  fusion.begin(std::move(core), extents);
  if (operation.output_dtype) fusion.set_dtype(*operation.output_dtype);
  if (extents[Axis::c] != value.extent(Axis::c)) fusion.set_alpha(false);
}

void describe_foreign(Query& query, const Foreign& foreign) {
  const Operation& operation = *foreign.operation;
  query.category = operation.category;
  query.operation = operation.id();
  query.parameters = foreign.parameters;
  query.reductions = foreign.reductions;
  query.facts = foreign.facts;
  query.extras = foreign.tables;
  query.inputs.insert(query.inputs.end(), foreign.other_inputs.begin(), foreign.other_inputs.end());
  for (std::size_t i = 0; i < query.inputs.size(); ++i) query.inputs[i].name = operation.inputs.at(i);
  query.outputs.front().name = operation.outputs.front();
}

std::vector<Parts> ways_to_run(const Kernel& kernel, const View& dst,
                               std::span<const std::shared_ptr<const Descriptor>> descriptors) {
  const DType natural = std::get<Foreign>(kernel.core).output_dtype;
  const View result = View::with_extents(natural, Layout::ndhwc, kernel.result.extents());
  std::vector<Parts> ways;
  // Only a kernel that runs post-ops is known to store another dtype in the same units.
  if (dst.dtype == natural || !kernel.chain.empty() || descriptors.empty()) ways.push_back({kernel});
  std::vector<Forms> tried;
  for (const auto& descriptor : descriptors) {
    const Specialization& rules = *descriptor->specialization;
    const Form input = form_for(rules.inputs[0], descriptor->dtypes, kernel.source.view.unpacked());
    const std::vector<DType>& stored = rules.outputs[0].dtypes;
    const Forms forms{input, form_for(rules.outputs[0], stored.empty() ? std::vector{input.dtype} : stored, result)};
    if (std::ranges::count(tried, forms) != 0) continue;
    tried.push_back(forms);
    add_ways(ways, kernel, forms, dst);
  }
  return ways;
}

}  // namespace kerncat
