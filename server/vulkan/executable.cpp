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

LoadedPlan::LoadedPlan(const Plan& plan, Pipelines& pipelines, Memory& memory)
    : pipeline_(pipelines.get(plan)), layout_(pipelines.layout()), dispatches_(plan.dispatches) {
  for (const Binding& binding : plan.bindings) regions_.push_back(load_region(binding.operand, binding.access, memory));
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
}

void LoadedPlan::record(Recorder& recorder, const Arguments& arguments, const Buffer* scratch) const {
  const auto buffer_of = [&](const Region& region) -> const Buffer& {
    if (region.table) return *region.table;
    return region.buffer == scratch_buffer ? *scratch : arguments.buffer(region.buffer);
  };
  for (const Region& region : regions_) {
    if (!region.pointees.empty()) write_addresses(recorder, *region.table, region.pointees, buffer_of);
  }
  std::array<std::byte, push_constant_capacity> storage;  // NOLINT(*-member-init): only what is copied in is read.
  for (const auto& [grid, block] : dispatches_) {
    const std::span pushed(storage.data(), block.bytes.size());
    std::ranges::copy(block.bytes, pushed.begin());
    for (const Relocation& relocation : block.relocations) {
      const Region& region = region_of(relocation);
      relocate(pushed, relocation, buffer_of(region).address(region.offset));
    }
    for (const Region& region : regions_) {
      recorder.touch(buffer_of(region), region.bytes, region.written);
      for (const Region& pointee : region.pointees) recorder.touch(buffer_of(pointee), pointee.bytes, false);
    }
    recorder.dispatch(pipeline_->get(), layout_, pushed, grid);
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
