#include "footprint.hpp"

#include <algorithm>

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

bool is_same_memory(const Buffer& a, const Buffer& b) {
  if (a.image() && b.image()) return a.image()->coincides(*b.image());
  return !a.image() && !b.image() && a.address() == b.address();
}

/// Each of the caller's images is taken and handed back as a whole.
void check_layers(const Arguments& arguments, int count) {
  for (int one = first_input_buffer; one < count; ++one) {
    const Image* image = arguments.buffer(one).image().get();
    for (int other = output_buffer; image != nullptr && image->is_borrowed() && other < one; ++other) {
      const Image* earlier = other == scratch_buffer ? nullptr : arguments.buffer(other).image().get();
      if (earlier == nullptr || !earlier->overlaps(*image) || earlier->coincides(*image)) continue;
      refuse("{} and {} wrap some of the same layers of an image: wrap it once, and crop its view",
             name_of_buffer(other), name_of_buffer(one));
    }
  }
}

/// The made-up address of a view of an image means something only to a kernel that has that image in a slot.
void check_pointed_images(const Plan& plan, const Operand& table) {
  for (const Operand& pointee : *table.pointees) {
    const auto binds_it = [&](const Binding& each) { return each.image && each.operand.buffer == pointee.buffer; };
    if (!pointee.view.is_image() || std::ranges::any_of(plan.bindings, binds_it)) continue;
    refuse("{} points into an image that {} does not bind", table.name, plan.descriptor->id);
  }
}

}  // namespace

VkFlags usage_for(SlotType type) {
  switch (type) {
    case SlotType::storage_buffer: return VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    case SlotType::uniform_buffer: return VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT;
    case SlotType::storage_image: return VK_IMAGE_USAGE_STORAGE_BIT;
    case SlotType::sampler: return 0;
    default: return VK_IMAGE_USAGE_SAMPLED_BIT;
  }
}

Footprint::Footprint(std::span<const Plan> plans) : needs_(first_input_buffer) {
  for (const Plan& plan : plans) {
    add_needs(plan);
    for (const Plan& next : plan.then) add_needs(next);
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

void Footprint::add_needs(const Plan& plan) {
  // A copy's bits are the same for buffers and for images.
  static_assert(VkFlags{VK_BUFFER_USAGE_TRANSFER_SRC_BIT} == VkFlags{VK_IMAGE_USAGE_TRANSFER_SRC_BIT} &&
                VkFlags{VK_BUFFER_USAGE_TRANSFER_DST_BIT} == VkFlags{VK_IMAGE_USAGE_TRANSFER_DST_BIT});
  std::int64_t& scratch_end = needs_[scratch_buffer].bytes.end;
  scratch_end = std::max(scratch_end, plan.scratch_size);
  for (const Binding& binding : plan.bindings) {
    if (is_only_image(binding)) continue;
    if (binding.operand.view.is_image() && !binding.image) {
      refuse("{} takes {} by address, which an image does not have", plan.descriptor->id, binding.operand.name);
    }
    if (binding.operand.pointees) check_pointed_images(plan, binding.operand);
    const bool is_copied = binding.starts_as || (binding.image && !binding.operand.view.is_image());
    const VkFlags copy =
        binding.access == Access::read ? VK_BUFFER_USAGE_TRANSFER_SRC_BIT : VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    add_needs(binding.operand, binding.starts_as ? Access::write : binding.access, is_copied ? copy : 0);
    if (binding.is_whole_image) {
      Needs& needs = needs_[static_cast<std::size_t>(binding.operand.buffer)];
      needs.whole = binding.operand.view.texels();
      needs.usage_unless_whole |= binding.starts_as ? copy_usage : copy;
    }
    if (!binding.starts_as) continue;
    add_needs(plan.bindings.at(*binding.starts_as).operand, Access::read, VK_BUFFER_USAGE_TRANSFER_SRC_BIT);
  }
  for (const Slot& slot : plan.slots) {
    if (slot.type == SlotType::sampler) continue;
    const Binding& binding = plan.bindings.at(slot.source);
    if (binding.image && !is_image_argument(binding.operand)) continue;
    add_needs(binding.operand, Access::write, usage_for(slot.type));
  }
}

void Footprint::add_needs(const Operand& operand, Access access, VkFlags usage) {
  operand.view.validate(operand.name);
  if (operand.data) {
    if (operand.pointees) {
      for (const Operand& pointee : *operand.pointees) add_needs(pointee, Access::read, 0);
    }
    const std::int64_t end = operand.view.bytes().end;
    if (end <= std::ssize(*operand.data)) return;
    refuse("{}: the view ends at byte {}, but its table has {}", operand.name, end, operand.data->size());
  }
  if (operand.buffer < 0) refuse("{}: there is no buffer {}", operand.name, operand.buffer);
  const auto number = static_cast<std::size_t>(operand.buffer);
  needs_.resize(std::max(needs_.size(), number + 1));
  needs_[number].add(operand.view, access, usage);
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
  const std::size_t input_count = needs_.size() - first_input_buffer;
  if (arguments.inputs.size() < input_count) {
    refuse("the launch needs {} inputs, got {}", input_count, arguments.inputs.size());
  }
  const auto count = static_cast<int>(needs_.size());
  for (int number = 0; number < count; ++number) {
    if (number == scratch_buffer) continue;
    const Needs& needs = needs_[static_cast<std::size_t>(number)];
    const Buffer& buffer = arguments.buffer(number);
    if (needs.lack_of(buffer, "")) needs.check(buffer, name_of_buffer(number));  // A name costs more than the check.
    // Clashes compare views from one origin. The caller can also wrap overlapping parts of a buffer from two.
    const Buffer& output = arguments.buffer(output_buffer);
    if (buffer.address() != output.address() && intersect(buffer, number, output, output_buffer)) {
      refuse("the output overlaps {}, in another part of the same VkBuffer", name_of_buffer(number));
    }
  }
  check_layers(arguments, count);
  for (const Clash& clash : clashes_) {
    if (!is_same_memory(arguments.buffer(clash.written), arguments.buffer(clash.other))) continue;
    refuse("{} overlaps {}, which {} would read after it is overwritten: give the output memory of its own",
           name_of_buffer(clash.written), name_of_buffer(clash.other), clash.descriptor);
  }
}

void Footprint::check_scratch(const Buffer& scratch, const Arguments& arguments) const {
  needs_[scratch_buffer].check(scratch, "scratch");
  for (int number = 0; number < std::ssize(needs_); ++number) {
    if (number == scratch_buffer || !intersect(scratch, scratch_buffer, arguments.buffer(number), number)) continue;
    refuse("scratch overlaps {}", name_of_buffer(number));
  }
}

/// Whether the bytes that the plans reach in two buffers have an address in common.
bool Footprint::intersect(const Buffer& a, int a_number, const Buffer& b, int b_number) const {
  const ByteRange in_a = needs_[static_cast<std::size_t>(a_number)].bytes;
  const ByteRange in_b = needs_[static_cast<std::size_t>(b_number)].bytes;
  return in_a.end > 0 && in_b.end > 0 && a.address(in_a.begin) < b.address(in_b.end) &&
         b.address(in_b.begin) < a.address(in_a.end);
}

}  // namespace kerncat::vulkan
