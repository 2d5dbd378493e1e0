// Operands that are Vulkan images, which a kernel's second module takes in place of buffers.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "kerncat/internal/text.hpp"
#include "trial.hpp"

namespace kerncat {
namespace {

bool is_image(const Binding& binding) { return binding.operand.view.is_image() && !binding.is_whole_image; }

bool is_image(const Trial& trial, std::size_t operand) {
  return trial.operand(operand) != nullptr && trial.operand(operand)->view.is_image();
}

void require_feature(Trial& trial, const std::string& feature) {
  const DeviceProfile& profile = trial.request().profile;
  trial.require(profile.features.contains(feature),
                [&] { return Reason{"device", "must have " + feature, printable(profile.name)}; });
}

const ImageForm* stated_image(const Specialization& rules, std::size_t operand) {
  const OperandRule* rule = rules.rule_of(operand);
  return rule != nullptr && rule->image ? &*rule->image : nullptr;
}

/// Whether the view has an image's texels from its origin, in the form that a shader declares.
bool is_plainly(const View& view, const ImageForm& form) {
  if (view.image_format != form.format || form.type == ImageType::volume) return false;
  const TexelBox box = view.texels();
  return same_elements(view, View::of_image(form.format->name, box.width, box.height, box.layers));
}

/// A store replaces a whole texel.
void require_whole_texels(Trial& trial, const Operand& output) {
  const View& view = output.view;
  const int channels = view.image_format->channels;
  const bool in_order = channels == 1 || view.stride(Axis::c) == size_of(view.dtype);
  trial.require(view.extent(Axis::c) == channels && in_order, [&] {
    return Reason{output.name, fmt::format("must have each channel of its {} image, in order", view.image_format->name),
                  view.extent(Axis::c) == channels ? "another order" : view.text()};
  });
}

/// Returns the operand's place in the plan's bindings.
std::size_t bind_image(Trial& trial, Plan& plan, std::size_t operand, bool is_written) {
  const auto is_it = [&](const Binding& binding) { return binding.operand.name == trial.operand(operand)->name; };
  const auto binding = std::ranges::find_if(plan.bindings, is_it);
  const TexelFormat& own = *binding->operand.view.image_format;
  const TexelFormat& format = is_written && own.is_srgb() ? texel_format(own.plain) : own;
  binding->image = {&format, ImageType::layered};
  require_feature(trial, feature_for(is_written ? ImageUse::storage : ImageUse::sampled, format));
  if (is_written) require_whole_texels(trial, binding->operand);
  return static_cast<std::size_t>(binding - plan.bindings.begin());
}

/// Vulkan wants an image in every slot that the module mentions, even where specialization leaves no use of it. Any
/// of that kind will do; failing one, a texel of the plan's own.
std::size_t stand_in(Plan& plan, SlotType type) {
  const auto like = std::ranges::find(plan.slots, type, &Slot::type);
  if (like != plan.slots.end()) return like->source;
  plan.bindings.push_back({.operand = {"the filler", View::dense(DType::u8, Layout::hwc, {1, 1, 4}), no_buffer},
                           .image = ImageForm{&texel_format("rgba8"), ImageType::layered}});
  return plan.bindings.size() - 1;
}

void add_slots(Trial& trial, Plan& plan) {
  const Specialization& rules = trial.rules();
  for (const bool images : {true, false}) {
    for (std::uint32_t slot = 0; slot < rules.image_operands.size(); ++slot) {
      const std::size_t operand = rules.image_operands[slot];
      if (is_image(trial, operand) != images) continue;
      const bool is_written = rules.is_output(operand);
      const SlotType type = is_written ? SlotType::storage_image : SlotType::sampled_image;
      const std::size_t source = images ? bind_image(trial, plan, operand, is_written) : stand_in(plan, type);
      plan.slots.push_back({.binding = slot, .type = type, .source = source});
      if (!images) continue;
      const std::int64_t format = property_of(trial.view(operand), {.property = Variable::Property::texel});
      plan.constants.push_back({first_format_constant + slot, static_cast<std::uint32_t>(format)});
    }
  }
  std::ranges::sort(plan.slots, {}, &Slot::binding);
  std::ranges::sort(plan.constants);
}

/// An image starts at the made-up address 0, so the launcher has nothing to add.
void write_addresses(const Plan& plan, Block& block) {
  const auto names_image = [&](const Relocation& relocation) {
    return relocation.binding != Relocation::parameter_block && is_image(plan.bindings[relocation.binding]);
  };
  for (const Relocation& relocation : block.relocations) {
    if (!names_image(relocation)) continue;
    const std::int64_t address = plan.bindings[relocation.binding].operand.view.offset;
    std::memcpy(&block.bytes[relocation.at], &address, sizeof address);
  }
  std::erase_if(block.relocations, names_image);
}

}  // namespace

bool is_widened(const View& view, const Specialization& rules, std::size_t operand) {
  return view.is_image() && stated_image(rules, operand) == nullptr;
}

bool takes_its_images(Trial& trial) {
  for (std::size_t i = 0; i < trial.rules().first_own(); ++i) {
    if (!is_image(trial, i)) continue;
    const Operand& operand = *trial.operand(i);
    const ImageForm* form = stated_image(trial.rules(), i);
    if (form != nullptr ? is_plainly(operand.view, *form) : std::ranges::count(trial.rules().image_operands, i) != 0) {
      continue;
    }
    return trial.require(false, [&] {
      const std::string or_whole = form != nullptr ? fmt::format(", or be a whole {} image", form->format->name) : "";
      return Reason{operand.name, "must be in a buffer" + or_whole, operand.view.text()};
    });
  }
  return true;
}

void bind_image_operands(Trial& trial, Plan& plan) {
  if (std::ranges::none_of(plan.bindings, [](const Binding& binding) { return is_image(binding); })) return;
  plan.descriptor = plan.descriptor->for_images;
  for (const std::string& feature : plan.descriptor->module->features) require_feature(trial, feature);
  add_slots(trial, plan);
  for (Dispatch& dispatch : plan.dispatches) write_addresses(plan, dispatch.push_constants);
}

}  // namespace kerncat
