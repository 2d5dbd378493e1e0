#include "executable.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/integer.hpp"

namespace kerncat::vulkan {
namespace {

void relocate(std::span<std::byte> block, const Relocation& relocation, VkDeviceAddress address) {
  std::memcpy(&block[relocation.at], &address, sizeof address);
}

/// How one kernel uses the image of one binding.
VkImageUsageFlags usage_in(const Plan& plan, std::size_t binding) {
  VkImageUsageFlags usage = 0;
  for (const Slot& slot : plan.slots) {
    if (slot.type < SlotType::storage_image || slot.type == SlotType::sampler || slot.source != binding) continue;
    usage |= slot.type == SlotType::storage_image ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT;
  }
  return usage;
}

/// The same for the kernel and those that follow it.
VkImageUsageFlags usage_of(const Plan& plan, std::size_t binding) {
  VkImageUsageFlags usage = usage_in(plan, binding);
  for (const Plan& next : plan.then) usage |= binding < plan.operand_count ? usage_in(next, binding) : 0;
  return usage;
}

VkImageLayout layout_for(VkImageUsageFlags usage) {
  if ((usage & VK_IMAGE_USAGE_STORAGE_BIT) != 0) return VK_IMAGE_LAYOUT_GENERAL;
  return usage != 0 ? VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL : VK_IMAGE_LAYOUT_UNDEFINED;
}

/// Ends `table` with the address of each pointee. They go in the command buffer, since earlier launches may still be
/// reading the table.
void write_addresses(Recorder& recorder, const Buffer& table, const auto& pointees, auto buffer_of) {
  std::array<VkDeviceAddress, 1024> addresses;  // NOLINT(*-member-init): only what is filled in is read.
  for (std::size_t done = 0; done < pointees.size(); done += addresses.size()) {
    const std::size_t left = pointees.size() - done;
    const std::span part(addresses.data(), std::min(left, addresses.size()));
    for (std::size_t i = 0; i < part.size(); ++i)
      part[i] = buffer_of(pointees[done + i]).address(pointees[done + i].offset);
    recorder.update(table, table.size() - static_cast<std::int64_t>(left * sizeof(VkDeviceAddress)),
                    std::as_bytes(part));
  }
}

}  // namespace

LoadedPlan::Region LoadedPlan::load_region(const Operand& operand, Access access, Memory& memory) {
  Region region{.table = operand.data ? memory.upload(*operand.data) : nullptr,
                .buffer = operand.buffer,
                .offset = operand.view.offset,
                .bytes = operand.view.bytes(),
                .written = access != Access::read};
  if (!operand.pointees) return region;
  const std::size_t size = operand.data ? operand.data->size() : 0;
  if (size % sizeof(VkDeviceAddress) != 0 || size / sizeof(VkDeviceAddress) < operand.pointees->size()) {
    refuse("{} must be a table of whole addresses, with room for {}", operand.name, operand.pointees->size());
  }
  for (const Operand& pointee : *operand.pointees)
    region.pointees.push_back(load_region(pointee, Access::read, memory));
  return region;
}

LoadedPlan::LoadedPlan(const Plan& plan, std::span<const Region> shared, Pipelines& pipelines, Memory& memory)
    : pipeline_(pipelines.get(plan)), regions_(shared.begin(), shared.end()), dispatches_(plan.dispatches) {
  while (regions_.size() < plan.bindings.size()) load_binding(plan, pipelines.device(), memory);
  for (std::size_t i = 0; i < regions_.size(); ++i) regions_[i].layout = layout_for(usage_in(plan, i));
  load_parameter_block(plan.parameter_block, memory);
  for (Dispatch& dispatch : dispatches_) {
    check_relocations(dispatch.push_constants);
    Bytes& bytes = dispatch.push_constants.bytes;
    bytes.resize(static_cast<std::size_t>(round_up(std::ssize(bytes), 4)));
    if (bytes.size() > pipelines.push_constant_size()) {
      refuse("{} pushes {} bytes, but the device takes {}", plan.descriptor->id, bytes.size(),
             pipelines.push_constant_size());
    }
  }
  if (!plan.slots.empty()) sets_ = std::make_unique<DescriptorSets>(pipelines.device(), pipeline_->layouts, plan.slots);
  for (const Plan& next : plan.then) {
    then_.push_back(LoadedPlan(next, std::span(regions_).first(plan.operand_count), pipelines, memory));
  }
}

void LoadedPlan::load_binding(const Plan& plan, const Device& device, Memory& memory) {
  const std::size_t index = regions_.size();
  const Binding& binding = plan.bindings[index];
  const Operand& operand = binding.operand;
  regions_.push_back(load_region(operand, binding.access, memory));
  if (binding.starts_as)
    before_.push_back({*binding.starts_as, index, plan.bindings.at(*binding.starts_as).operand.view});
  if (!binding.image) return;

  const auto image =
      std::make_shared<const Image>(device, *binding.image, operand.view.extents(), usage_of(plan, index));
  regions_.back().image = image;
  own_images_.push_back(image.get());
  if (operand.data || operand.buffer != no_buffer) {
    (binding.access == Access::read ? before_ : after_).push_back({index, index, operand.view});
  }
}

const Buffer& LoadedPlan::Buffers::of(const Region& region) const {
  if (region.table) return *region.table;
  return region.buffer == scratch_buffer ? *scratch : arguments.buffer(region.buffer);
}

void LoadedPlan::record(Recorder& recorder, const Arguments& arguments, const Buffer* scratch) const {
  const Buffers buffers{arguments, scratch};
  for (const Image* image : own_images_) recorder.acquire(*image, VK_IMAGE_LAYOUT_UNDEFINED);
  for (const Transfer& transfer : before_) fill(recorder, buffers, transfer);
  const auto buffer_of = [&](const Region& region) -> const Buffer& { return buffers.of(region); };
  for (const Region& region : regions_) {
    if (!region.pointees.empty()) write_addresses(recorder, *region.table, region.pointees, buffer_of);
  }
  if (sets_) bind_slots(recorder, buffers);
  dispatch(recorder, buffers);
  for (const LoadedPlan& next : then_) next.record(recorder, arguments, scratch);
  for (const auto& [from, to, view] : after_) recorder.copy(*regions_[from].image, buffers.of(regions_[to]), view);
  for (const Image* image : own_images_) recorder.release(*image);
}

void LoadedPlan::fill(Recorder& recorder, const Buffers& buffers, const Transfer& transfer) const {
  const Region& from = regions_[transfer.from];
  const Region& to = regions_[transfer.to];
  if (to.image) {
    recorder.copy(buffers.of(from), transfer.view, *to.image);
  } else if (buffers.of(from).address(from.offset) != buffers.of(to).address(to.offset)) {
    recorder.copy(buffers.of(from), from.bytes, buffers.of(to), to.offset);
  }
}

void LoadedPlan::bind_slots(Recorder& recorder, const Buffers& buffers) const {
  sets_->bind(recorder, [&](std::size_t source) -> Bound {
    const Region& region = regions_.at(source);
    if (region.image) return {.view = region.image->view(), .layout = region.layout};
    const Buffer& buffer = buffers.of(region);
    return {.buffer = buffer.allocation()->buffer(),
            .offset = buffer.position(region.offset),
            .range = static_cast<VkDeviceSize>(region.bytes.end - region.offset)};
  });
}

void LoadedPlan::dispatch(Recorder& recorder, const Buffers& buffers) const {
  std::array<std::byte, push_constant_capacity> storage;  // NOLINT(*-member-init): only what is copied in is read.
  for (const auto& [grid, block] : dispatches_) {
    const std::span pushed(storage.data(), block.bytes.size());
    std::ranges::copy(block.bytes, pushed.begin());
    for (const Relocation& relocation : block.relocations) {
      const Region& region = region_of(relocation);
      relocate(pushed, relocation, buffers.of(region).address(region.offset));
    }
    for (const Region& region : regions_) {
      for (const Region& pointee : region.pointees) recorder.touch(buffers.of(pointee), pointee.bytes, false);
      if (!region.image) {
        recorder.touch(buffers.of(region), region.bytes, region.written);
      } else if (region.layout != VK_IMAGE_LAYOUT_UNDEFINED) {
        recorder.touch(*region.image, region.layout, region.written && region.layout == VK_IMAGE_LAYOUT_GENERAL);
      }
    }
    recorder.dispatch(pipeline_->pipeline.get(), pipeline_->layouts->pipeline(), pushed, grid);
  }
}

const LoadedPlan::Region& LoadedPlan::region_of(const Relocation& relocation) const {
  return relocation.binding == Relocation::parameter_block ? regions_.back()
                                                           : regions_[static_cast<std::size_t>(relocation.binding)];
}

void LoadedPlan::check_relocations(const Block& block) const {
  for (const auto& [at, binding] : block.relocations) {
    const bool known = binding >= Relocation::parameter_block && binding + 1 < std::ssize(regions_);
    if (known && at + sizeof(VkDeviceAddress) <= block.bytes.size()) continue;
    refuse("a plan puts the address of binding {} at byte {} of {}", binding, at, block.bytes.size());
  }
}

void LoadedPlan::load_parameter_block(const Block& block, Memory& memory) {
  Bytes bytes = block.bytes;
  const std::shared_ptr<Buffer> buffer = memory.allocate(std::ssize(bytes));
  regions_.push_back({.table = buffer, .bytes = {0, buffer->size()}});
  check_relocations(block);
  for (const Relocation& relocation : block.relocations) {
    const Region& region = region_of(relocation);
    if (!region.table) refuse("a parameter block can hold the addresses of tables only");
    relocate(bytes, relocation, region.table->address(region.offset));
  }
  memory.write(buffer.get(), 0, bytes);
}

}  // namespace kerncat::vulkan
