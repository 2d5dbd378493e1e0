#include "trial.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kerncat/internal/integer.hpp"
#include "kerncat/internal/text.hpp"

namespace kerncat {
namespace {

Number truth(bool value) { return std::int64_t{value ? 1 : 0}; }

bool is_recast(const View& view, const Specialization& rules, std::size_t index) {
  return is_widened(view, rules, index) || (view.dtype == DType::u32 && rules.unpacks);
}

Number device_property(const DeviceProfile& profile, Variable::Property property) {
  switch (property) {
    case Variable::Property::subgroup_size: return std::int64_t{profile.subgroup_size};
    case Variable::Property::max_invocations: return std::int64_t{profile.max_invocations};
    case Variable::Property::max_shared_memory: return std::int64_t{profile.max_shared_memory};
    case Variable::Property::vendor_id: return std::int64_t{profile.vendor_id};
    default: return truth(profile.type == "software");
  }
}

Number fact(const Values& facts, std::string_view name) {
  const auto found = facts.find(name);
  if (found == facts.end()) return std::int64_t{0};
  if (const auto* real = std::get_if<double>(&found->second)) return *real;
  return std::get<std::int64_t>(found->second);
}

}  // namespace

std::optional<Plan> Trial::run(const std::shared_ptr<const Descriptor>& descriptor, Rejection* rejection) {
  descriptor_ = descriptor.get();
  rejection_ = rejection;
  refused_ = false;
  try {
    if (!meets_conditions(*this)) return std::nullopt;
    Plan plan = lay_out(descriptor);
    for (const auto& kernel : descriptor->then) {
      descriptor_ = kernel.get();
      bind();
      plan.then.push_back(lay_out(kernel));
    }
    if (refused_) return std::nullopt;
    return plan;
  } catch (const ArithmeticFault& fault) {
    require(false, [&] { return Reason{printable(fault.expression), "must have a value", fault.cause}; });
    return std::nullopt;
  }
}

Plan Trial::lay_out(const std::shared_ptr<const Descriptor>& kernel) {
  Plan plan = lay_out_launch(*this);
  plan.descriptor = kernel;
  if (!refused_) check_bound_operands(*this, plan);
  if (!refused_) bind_image_operands(*this, plan);
  return plan;
}

void Trial::bind() {
  operands_.clear();
  for (const Operand& input : query().inputs) operands_.push_back(&input);
  for (const Operand& output : query().outputs) operands_.push_back(&output);
  for (const std::string& name : rules().extras) {
    const auto extra = std::ranges::find(query().extras, name, &Operand::name);
    operands_.push_back(extra == query().extras.end() ? nullptr : &*extra);
  }
  for (std::size_t i = 0; i < operands_.size(); ++i) {
    if (operands_[i] == nullptr || !is_recast(operands_[i]->view, rules(), i)) continue;
    unpacked_.resize(operands_.size());
    unpacked_[i] = operands_[i]->view.unpacked().widened();
  }
  pass_ = 0;
  use(rules().lets);
  for (const auto& [name, value] : request_.tile) {
    assign(static_cast<std::size_t>(std::ranges::find(rules().lets, name, &Let::name) - rules().lets.begin()), value);
  }
  add_own_operands();
}

void Trial::add_own_operands() {
  constexpr double max_elements = 0x1p40;
  scratch_end_ = query().scratch_offset;
  own_.resize(rules().own.size());
  operands_.resize(operands_.size() + own_.size(), nullptr);
  for (std::size_t i = 0; i < own_.size(); ++i) {
    const OperandRule& rule = rules().own[i];
    Extents extents{{1, 1, 1, 1, 1}};
    double elements = 1;
    for (const Axis axis : all_axes) {
      const std::optional<Expression>& stated = rule.extents[axis];
      if (!stated) continue;
      const auto most = std::min(max_extent, static_cast<std::int64_t>(max_elements / elements));
      extents[axis] = integer(*stated, fmt::format("{} extent {}", rule.name, letter_of(axis)), 1, most);
      elements *= static_cast<double>(extents[axis]);
    }
    own_[i] = {rule.name, View::with_extents(rule.dtypes[0], rule.dense.value_or(Layout::ndhwc), extents), no_buffer,
               rule.table};
    if (!rule.table && !rule.image) {
      own_[i].buffer = scratch_buffer;
      own_[i].view.offset = round_up(scratch_end_, intermediate_alignment);
      scratch_end_ = round_up(own_[i].view.bytes().end, intermediate_alignment);
    }
    operands_[rules().first_own() + i] = &own_[i];
  }
}

void Trial::start_pass(std::int64_t pass) {
  pass_ = pass;
  forget_pass();
}

const View& Trial::view(std::size_t index) const {
  const View& given = operands_[index]->view;
  return is_recast(given, rules(), index) && index < rules().first_own() ? unpacked_[index] : given;
}

std::int64_t Trial::integer(const Expression& expression, std::string_view field, std::int64_t min, std::int64_t max) {
  const Number number = evaluate(expression);
  const auto* value = std::get_if<std::int64_t>(&number);
  if (value != nullptr && *value >= min && *value <= max) return *value;
  require(false, [&] {
    if (value == nullptr) return Reason{printable(field), "must be an integer", "the real " + spelled(number)};
    return Reason{printable(field), fmt::format("must be from {} to {}", min, max), spelled(number)};
  });
  return min;
}

Number Trial::read(const Variable& variable) const {
  using Source = Variable::Source;
  const std::size_t i = variable.index;
  switch (variable.source) {
    case Source::operand: return operands_[i] != nullptr ? property_of(view(i), variable) : 0;
    case Source::reduction: return query().reductions[i].extents[variable.element];
    case Source::parameter: return request_.parameters[i].number;
    case Source::parameter_is: return truth(std::get<std::string>(request_.parameters[i].value) == variable.key);
    case Source::fact: return fact(query().facts, variable.key);
    case Source::fused: return truth(request_.fuses(variable.key));
    case Source::pass: return pass_;
    default: return device_property(request_.profile, variable.property);
  }
}

void Trial::record(Reason reason) {
  *rejection_ = {descriptor_->id, std::move(reason.field), std::move(reason.needs), std::move(reason.got)};
}

}  // namespace kerncat
