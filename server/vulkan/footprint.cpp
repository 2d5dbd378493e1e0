#include "footprint.hpp"

#include <algorithm>

#include "heap.hpp"
#include "kerncat/internal/fail.hpp"

namespace kerncat::vulkan {
namespace {

std::string name_of_buffer(int number) {
  if (number == output_buffer) return "the output";
  return number == scratch_buffer ? "scratch" : fmt::format("input {}", number - first_input_buffer);
}

bool is_only_image(const Binding& binding) {
  return binding.image && binding.operand.buffer == no_buffer && !binding.operand.data;
}

}  // namespace

Footprint::Footprint(std::span<const Plan> plans) : sizes_(first_input_buffer) {
  for (const Plan& plan : plans) {
    sizes_[scratch_buffer] = std::max(sizes_[scratch_buffer], plan.scratch_size);
    for (const Binding& binding : plan.bindings) {
      if (!is_only_image(binding)) add_size(binding.operand);
    }
  }
  // Plans run one after another, so a write cannot spoil what only earlier plans read.
  for (std::size_t first = 0; first < plans.size(); ++first) {
    for (const Binding& binding : plans[first].bindings) {
      if (binding.access == Access::read || is_only_image(binding)) continue;
      if (binding.operand.data) refuse("{} is a table, and cannot be written", binding.operand.name);
      for (std::size_t later = first; later < plans.size(); ++later) add_clashes(binding, plans[later], later == first);
    }
  }
}

void Footprint::add_size(const Operand& operand) {
  operand.view.validate(operand.name);
  const std::int64_t end = operand.view.bytes().end;
  if (operand.data) {
    if (operand.pointees) {
      for (const Operand& pointee : *operand.pointees) add_size(pointee);
    }
    if (end <= std::ssize(*operand.data)) return;
    refuse("{}: the view ends at byte {}, but its table has {}", operand.name, end, operand.data->size());
  }
  if (operand.buffer < 0) refuse("{}: there is no buffer {}", operand.name, operand.buffer);
  const auto number = static_cast<std::size_t>(operand.buffer);
  sizes_.resize(std::max(sizes_.size(), number + 1));
  sizes_[number] = std::max(sizes_[number], end);
}

void Footprint::add_clashes(const Binding& writer, const Plan& plan, bool same_plan) {
  const Operand& written = writer.operand;
  const auto add_clash = [&](const Operand& other, bool may_alias) {
    if (other.data || !may_overlap(written.view, other.view)) return;
    if (same_plan && may_alias && same_elements(written.view, other.view)) return;
    if (other.buffer == written.buffer) {
      if (same_plan) refuse("{}: {} overlaps {}", plan.descriptor->id, written.name, other.name);
    } else if (other.buffer != scratch_buffer && written.buffer != scratch_buffer) {
      clashes_.push_back({written.buffer, other.buffer, plan.descriptor->id});
    }
  };
  for (const Binding& binding : plan.bindings) {
    if (&binding != &writer && !is_only_image(binding)) add_clash(binding.operand, binding.may_alias_output);
    if (!binding.operand.pointees) continue;
    for (const Operand& pointee : *binding.operand.pointees) add_clash(pointee, false);
  }
}

void Footprint::check(const Arguments& arguments) const {
  const std::size_t input_count = sizes_.size() - first_input_buffer;
  if (arguments.inputs.size() < input_count) {
    refuse("the launch needs {} inputs, got {}", input_count, arguments.inputs.size());
  }
  for (int number = 0; number < std::ssize(sizes_); ++number) {
    const std::int64_t end = sizes_[static_cast<std::size_t>(number)];
    if (number == scratch_buffer || end <= arguments.buffer(number).size()) continue;
    refuse("the view of {} ends at byte {}, but its buffer has {}", name_of_buffer(number), end,
           arguments.buffer(number).size());
  }
  for (const Clash& clash : clashes_) {
    if (&arguments.buffer(clash.written) != &arguments.buffer(clash.other)) continue;
    refuse("{} overlaps {}, which {} would read after it is overwritten: give the output memory of its own",
           name_of_buffer(clash.written), name_of_buffer(clash.other), clash.descriptor);
  }
}

}  // namespace kerncat::vulkan
