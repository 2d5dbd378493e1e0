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
    if (slot.type >= SlotType::storage_image && slot.source == binding) usage |= usage_for(slot.type);
  }
  return usage;
}

/// The same for the kernel and those that follow it.
VkImageUsageFlags usage_of(const Plan& plan, std::size_t binding) {
  VkImageUsageFlags usage = usage_in(plan, binding);
  for (const Plan& next : plan.then) usage |= binding < plan.operand_count ? usage_in(next, binding) : 0;
  return usage;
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
  while (regions_.size() < plan.bindings.size()) load_binding(plan, memory);
  for (std::size_t i = 0; i < regions_.size(); ++i) regions_[i].image_usage = usage_in(plan, i);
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

void LoadedPlan::load_binding(const Plan& plan, Memory& memory) {
  const std::size_t index = regions_.size();
  const Binding& binding = plan.bindings[index];
  const Operand& operand = binding.operand;
  regions_.push_back(load_region(operand, binding.access, memory));
  if (binding.starts_as) {
    const View& start = plan.bindings.at(*binding.starts_as).operand.view;
    before_.push_back({*binding.starts_as, index, start.is_image() ? operand.view : start});
  }
  if (!binding.image) return;

  Region& region = regions_.back();
  region.image_type = binding.image->type;
  region.is_image_argument = is_image_argument(operand);
  const VkImageUsageFlags usage = usage_of(plan, index);
  if (binding.is_whole_image) {
    region.corner = std::make_shared<Corner>(Corner{operand.view.extents(), operand.view.texels(), usage});
  }
  if (region.is_image_argument) return;
  region.own_image = memory.make_image(*binding.image, operand.view.extents(), usage);
  for (const VkImageUsageFlags use : {VK_IMAGE_USAGE_SAMPLED_BIT, VK_IMAGE_USAGE_STORAGE_BIT}) {
    if ((usage & use) != 0) static_cast<void>(region.own_image->view(region.image_type, use));  // Not at a launch.
  }
  if (operand.data || operand.buffer != no_buffer) {
    (binding.access == Access::read ? before_ : after_).push_back({index, index, operand.view});
  }
}

const Buffer& LoadedPlan::Buffers::of(const Region& region) const {
  if (region.table) return *region.table;
  return region.buffer == scratch_buffer ? *scratch : arguments.buffer(region.buffer);
}

const std::shared_ptr<const Image>& LoadedPlan::Buffers::image_of(const Region& region) const {
  if (!region.is_image_argument) return region.own_image;
  return needs_corner(region) ? region.corner->image : of(region).image();
}

bool LoadedPlan::Buffers::needs_corner(const Region& region) const {
  return region.corner && region.corner->box != of(region).image()->whole();
}

void LoadedPlan::record(Recorder& recorder, const Arguments& arguments, const Buffer* scratch) const {
  const Buffers buffers{arguments, scratch};
  for (const Region& region : regions_) {
    if (!buffers.needs_corner(region)) continue;
    const auto& given = buffers.of(region).image();
    auto& [extents, box, usage, image] = *region.corner;
    if (!image) image = std::make_shared<const Image>(given->device(), ImageForm{&given->format()}, extents, usage);
    recorder.initialize(image);
    if (!region.written) recorder.copy(given, image, box);
  }
  record_kernels(recorder, buffers);
  for (const Region& region : regions_) {
    if (!region.written || !buffers.needs_corner(region)) continue;
    recorder.copy(region.corner->image, buffers.of(region).image(), region.corner->box);
  }
}

void LoadedPlan::record_kernels(Recorder& recorder, const Buffers& buffers) const {
  for (const Transfer& transfer : before_) fill(recorder, buffers, transfer);
  const auto buffer_of = [&](const Region& region) -> const Buffer& { return buffers.of(region); };
  for (const Region& region : regions_) {
    if (!region.pointees.empty()) write_addresses(recorder, *region.table, region.pointees, buffer_of);
  }
  if (sets_) bind_slots(recorder, buffers);
  dispatch(recorder, buffers);
  for (const LoadedPlan& next : then_) next.record_kernels(recorder, buffers);
  for (const auto& [from, to, view] : after_) {
    const auto& image = regions_[from].own_image;
    recorder.copy(image, image->whole(), buffers.of(regions_[to]), view);
  }
}

/// An image that the caller keeps ready for sampling stays so, unless the kernel also has it as a storage image.
VkImageLayout LoadedPlan::layout_of(const Image& image, const Buffers& buffers) const {
  const auto stores_to_it = [&](const Region& region) {
    return (region.image_usage & VK_IMAGE_USAGE_STORAGE_BIT) != 0 && buffers.image_of(region)->coincides(image);
  };
  const bool stays =
      image.first_layout() == VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL && std::ranges::none_of(regions_, stores_to_it);
  return stays ? image.first_layout() : VK_IMAGE_LAYOUT_GENERAL;
}

void LoadedPlan::fill(Recorder& recorder, const Buffers& buffers, const Transfer& transfer) const {
  const Buffer& from = buffers.of(regions_[transfer.from]);
  const ByteRange bytes = regions_[transfer.from].bytes;
  const Region& to = regions_[transfer.to];
  const auto& image = buffers.image_of(to);
  if (image && from.image()) {
    if (!image->coincides(*from.image())) recorder.copy(from.image(), image, image->whole());
  } else if (image) {
    recorder.copy(from, transfer.view, image, image->whole());
  } else if (from.image()) {
    recorder.copy(from.image(), buffers.image_of(regions_[transfer.from])->whole(), buffers.of(to), transfer.view);
  } else if (from.address(regions_[transfer.from].offset) != buffers.of(to).address(to.offset)) {
    recorder.copy(from, bytes, buffers.of(to), to.offset);
  }
}

void LoadedPlan::bind_slots(Recorder& recorder, const Buffers& buffers) const {
  sets_->bind(recorder, [&](const Slot& slot) -> Bound {
    const Region& region = regions_.at(slot.source);
    if (const auto& image = buffers.image_of(region)) {
      return {.view = image->view(region.image_type, usage_for(slot.type)), .layout = layout_of(*image, buffers)};
    }
    const Buffer& buffer = buffers.of(region);
    return {.allocation = buffer.allocation().get(),
            .buffer = buffer.allocation()->buffer(),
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
      for (const Region& pointee : region.pointees) {
        if (!buffers.of(pointee).image()) recorder.touch(buffers.of(pointee), pointee.bytes, false);
      }
      const auto& image = buffers.image_of(region);
      if (!image) {
        recorder.touch(buffers.of(region), region.bytes, region.written);
      } else if (region.image_usage != 0) {
        recorder.touch(image, layout_of(*image, buffers),
                       region.written && (region.image_usage & VK_IMAGE_USAGE_STORAGE_BIT) != 0);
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
