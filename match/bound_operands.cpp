// What Vulkan asks of operands that a kernel takes through descriptor sets, or that a launch copies for it.
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "kerncat/internal/text.hpp"
#include "trial.hpp"

namespace kerncat {
namespace {

void at_most(Trial& trial, std::string_view name, std::string_view what, std::int64_t got, std::uint32_t limit) {
  trial.require(got <= limit, [&] {
    return Reason{fmt::format("{} {}", name, what), fmt::format("must be at most the device's {}", limit),
                  std::to_string(got)};
  });
}

void multiple_of(Trial& trial, const Operand& operand, std::string_view what, std::int64_t got, std::int64_t step) {
  trial.require(got % step == 0, [&] {
    return Reason{fmt::format("{} {}", operand.name, what), fmt::format("must be a multiple of {} bytes", step),
                  std::to_string(got)};
  });
}

void check_counts(Trial& trial, const Plan& plan, const BindingLimits& limits) {
  const auto count = [&](auto... types) { return (std::ranges::count(plan.slots, types, &Slot::type) + ...); };
  const SlotType combined = SlotType::combined_image_sampler;
  at_most(trial, "bound", "sets", std::ranges::max(plan.slots, {}, &Slot::set).set + 1, limits.max_sets);
  at_most(trial, "bound", "storage buffers", count(SlotType::storage_buffer), limits.max_storage_buffers);
  at_most(trial, "bound", "uniform buffers", count(SlotType::uniform_buffer), limits.max_uniform_buffers);
  at_most(trial, "bound", "storage images", count(SlotType::storage_image), limits.max_storage_images);
  at_most(trial, "bound", "sampled images", count(SlotType::sampled_image, combined), limits.max_sampled_images);
  at_most(trial, "bound", "samplers", count(SlotType::sampler, combined), limits.max_samplers);
}

/// The bound range starts at the view's first element.
void check_buffer(Trial& trial, const Operand& operand, SlotType type, const BindingLimits& limits) {
  const ByteRange bytes = operand.view.bytes();
  trial.require(bytes.begin == operand.view.offset,
                [&] { return Reason{operand.name + " strides", "must not be negative", "a flipped axis"}; });
  multiple_of(trial, operand, "offset", operand.view.offset, limits.offset_alignment);
  at_most(trial, operand.name, "bytes", bytes.end - bytes.begin,
          type == SlotType::uniform_buffer ? limits.max_uniform_range : limits.max_storage_range);
}

/// A copy between a buffer and an image takes gapless rows, a whole number of texels apart, in slices a whole number
/// of rows apart.
void check_copy(Trial& trial, const Operand& operand, const TexelFormat& format) {
  const View& view = operand.view;
  const bool same_texels = view.dtype == format.dtype && view.extent(Axis::c) == format.channels;
  trial.require(same_texels && view.layout.block() == 1 && view.lanes() == format.channels, [&] {
    return Reason{operand.name, fmt::format("must be gapless rows of {} texels", format.name), view.text()};
  });
  multiple_of(trial, operand, "offset", view.offset, std::max(format.size(), 4));
  std::int64_t step = format.size();
  std::int64_t least = step * view.extent(Axis::x);
  for (const Axis axis : {Axis::y, Axis::z, Axis::n}) {
    if (view.extent(axis) == 1 || trial.refused()) continue;
    const std::int64_t stride = view.stride(axis);
    const std::int64_t most =
        std::numeric_limits<std::int32_t>::max() * (axis == Axis::y || view.extent(Axis::y) == 1 ? 1 : step);
    const std::string what = fmt::format("stride {}", letter_of(axis));
    multiple_of(trial, operand, what, stride, step);
    const bool fits = trial.require(stride >= least && stride <= most, [&] {
      return Reason{operand.name + " " + what, fmt::format("must be from {} to {} bytes", least, most),
                    std::to_string(stride)};
    });
    if (!fits) return;
    step = stride;
    least = stride * view.extent(axis);
  }
}

void check_image(Trial& trial, const Operand& operand, const ImageForm& form, const BindingLimits& limits) {
  const bool is_volume = form.type == ImageType::volume;
  for (const Axis axis : {Axis::n, Axis::z, Axis::y, Axis::x}) {
    const std::int64_t extent = operand.view.extent(axis);
    const std::string what = fmt::format("extent {}", letter_of(axis));
    const bool has_axis = axis == Axis::n ? form.type == ImageType::layered : axis != Axis::z || is_volume;
    trial.require(has_axis || extent == 1, [&] {
      return Reason{operand.name + " " + what, "must be 1 in an image of that type", std::to_string(extent)};
    });
    const std::uint32_t side = is_volume ? limits.max_volume_extent : limits.max_image_extent;
    at_most(trial, operand.name, what, extent, axis == Axis::n ? limits.max_image_layers : side);
  }
  check_copy(trial, operand, *form.format);
}

void check_start(Trial& trial, const Operand& input, const Binding& output) {
  const View& view = output.operand.view;
  View moved = input.view;
  moved.offset = view.offset;
  const bool fits = output.image ? moved.extents() == view.extents()
                                 : view.is_dense() && moved.dtype == view.dtype && same_elements(moved, view);
  trial.require(fits, [&] {
    return Reason{input.name,
                  fmt::format("must be {} with no gaps, as {} is, which starts as a copy of it", view.text(),
                              output.operand.name),
                  input.view.text()};
  });
  if (output.image) check_copy(trial, input, *output.image->format);
}

}  // namespace

void check_bound_operands(Trial& trial, const Plan& plan) {
  const BindingLimits& limits = trial.request().profile.bindings;
  for (const Binding& binding : plan.bindings) {
    if (binding.image) check_image(trial, binding.operand, *binding.image, limits);
    if (binding.starts_as) check_start(trial, plan.bindings[*binding.starts_as].operand, binding);
  }
  if (plan.slots.empty()) return;
  check_counts(trial, plan, limits);
  for (const Slot& slot : plan.slots) {
    if (slot.type < SlotType::storage_image) check_buffer(trial, plan.bindings[slot.source].operand, slot.type, limits);
  }
}

std::string Plan::transfers() const {
  std::vector<std::string> parts;
  for (const Binding& binding : std::span(bindings).first(operand_count)) {
    const Operand& operand = binding.operand;
    if (binding.starts_as)
      parts.push_back(fmt::format("{} starts as {}", operand.name, bindings[*binding.starts_as].operand.name));
    if (!binding.image || operand.buffer == no_buffer || operand.data || operand.view.is_image()) continue;
    parts.push_back(fmt::format("{} is copied {} an {} image", operand.name,
                                binding.access == Access::read ? "into" : "out of", binding.image->format->name));
  }
  return parts.empty() ? "" : in_words(parts, "and");
}

}  // namespace kerncat
