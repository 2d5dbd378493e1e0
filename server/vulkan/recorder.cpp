#include "recorder.hpp"

#include <algorithm>
#include <utility>

namespace kerncat::vulkan {
namespace {

constexpr VkPipelineStageFlags device_stages = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags writes_of_device = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags reads_of_device =
    VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

/// About how many times slower the bus to the host is than device memory.
constexpr std::int64_t bus_slowdown = 64;

constexpr VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkImageLayout copied_from = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
constexpr VkImageLayout copied_to = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;

std::uint32_t narrow(std::int64_t number) { return static_cast<std::uint32_t>(number); }

VkImageSubresourceLayers layers_of(const Image& image, const TexelBox& box) {
  const VkImageSubresourceRange& all = image.range();
  return {all.aspectMask, all.baseMipLevel, all.baseArrayLayer + narrow(box.layer), narrow(box.layers)};
}

/// The view's rows must be gapless, and its strides whole numbers of texels and of rows.
VkBufferImageCopy region_of(const Image& image, const TexelBox& box, const Buffer& buffer, const View& view) {
  const Axis outer = view.extent(Axis::z) > 1 ? Axis::z : Axis::n;
  const std::int64_t row = view.extent(Axis::y) > 1 ? view.stride(Axis::y)
                           : view.extent(outer) > 1 ? view.stride(outer)
                                                    : 0;
  return {.bufferOffset = buffer.position(view.offset),
          .bufferRowLength = narrow(row / image.format().size()),
          .bufferImageHeight = narrow(view.extent(outer) > 1 ? view.stride(outer) / row : 0),
          .imageSubresource = layers_of(image, box),
          .imageOffset = {static_cast<std::int32_t>(box.x), static_cast<std::int32_t>(box.y), 0},
          .imageExtent = {narrow(box.width), narrow(box.height), image.extent().depth}};
}

/// A command that copies between buffers.
auto copying(VkBuffer from, VkDeviceSize from_offset, VkBuffer to, VkDeviceSize to_offset, ByteRange bytes) {
  const VkBufferCopy region{from_offset, to_offset, static_cast<VkDeviceSize>(bytes.end - bytes.begin)};
  return [=](const Target& in) { in.vk.vkCmdCopyBuffer(in.commands, from, to, 1, &region); };
}

}  // namespace

const Recorder::Scope Recorder::device_writes{device_stages, writes_of_device};
const Recorder::Scope Recorder::device_accesses{device_stages, writes_of_device | reads_of_device};
const Recorder::Scope Recorder::host_reads{VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT};

/// `command(const Target&)` holds its arguments by value, since a script calls it later.
void Recorder::emit(auto command) {
  if (script_ == nullptr) return command(Target{device_->vk(), commands_});
  script_->commands.emplace_back(std::move(command));
}

/// For `command(const Target&, bytes)`. Only a script copies them.
void Recorder::emit_with(std::span<const std::byte> bytes, auto command) {
  if (script_ == nullptr) return command(Target{device_->vk(), commands_}, bytes);
  emit([command, copy = Bytes(bytes.begin(), bytes.end())](const Target& in) { command(in, copy); });
}

void Recorder::start(VkCommandBuffer commands, Resources& resources, bool after_idle) {
  commands_ = commands;
  resources_ = &resources;
  bound_ = VK_NULL_HANDLE;
  command_count_ = write_count_ = 0;
  traffic_ = 0;
  // Signalling the semaphore made the earlier writes available, and a submission makes all such writes visible.
  if (after_idle) hazards_.clear();
}

void Recorder::start(Script& script, Neighbours neighbours) {
  start(VK_NULL_HANDLE, script.resources, false);
  script_ = &script;
  neighbours_ = neighbours;
  follow_caller();
}

bool Recorder::end_job() {
  touches_.clear();
  for (const auto& [image, layout] : loans_.layouts) change_layout(*image, layout, image->final_layout());
  loans_.layouts.clear();
  if (std::exchange(loans_.writes_for_host, false)) memory_barrier(device_writes, host_reads);
  for (VkBufferMemoryBarrier release : loans_.shared_buffers) {
    std::swap(release.srcQueueFamilyIndex, release.dstQueueFamilyIndex);
    buffer_barrier(device_writes, {VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0}, release);
  }
  loans_.shared_buffers.clear();
  loans_.shared_addresses.clear();
  if (!std::exchange(loans_.is_among_callers, false)) return false;
  // One write is the output's. Any other is to memory that only the script knows, and that its last playing used.
  if (neighbours_.earlier == 0 && write_count_ == 1) script_->commands.erase(script_->commands.begin());
  if (neighbours_.later != 0) {
    memory_barrier(device_writes, {neighbours_.later, VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT});
  }
  return true;
}

void Recorder::keep(const std::shared_ptr<const void>& resource) { resources_->push_back(resource); }

void Recorder::initialize(const std::shared_ptr<const Image>& image) {
  keep(image);
  change_layout(*image, VK_IMAGE_LAYOUT_UNDEFINED, general);
}

void Recorder::touch(const Buffer& buffer, ByteRange bytes, bool writes) {
  if (resources_->empty() || resources_->back() != buffer.allocation()) resources_->emplace_back(buffer.allocation());
  const Residence residence = buffer.allocation()->residence();
  if (residence == Residence::borrowed) follow_caller();
  if (residence == Residence::shared) acquire(buffer);
  if (residence == Residence::host && writes) loans_.writes_for_host = true;
  touches_.push_back({{buffer.address(bytes.begin), buffer.address(bytes.end)}, writes});
  traffic_ += (bytes.end - bytes.begin) * (residence == Residence::host ? bus_slowdown : 1);
}

void Recorder::touch(const std::shared_ptr<const Image>& image, VkImageLayout layout, bool writes) {
  keep(image);
  touches_.push_back({.writes = writes, .image = image->handle()});
  const auto [width, height, depth] = image->extent();
  traffic_ += std::int64_t{width} * height * depth * image->range().layerCount * image->format().size();
  if (!image->is_borrowed()) return;
  follow_caller();
  auto loan = std::ranges::find_if(loans_.layouts, [&](const auto& each) { return each.first->coincides(*image); });
  if (loan == loans_.layouts.end()) loan = loans_.layouts.insert(loan, {image.get(), image->first_layout()});
  change_layout(*image, std::exchange(loan->second, layout), layout);
}

void Recorder::bind(VkPipelineLayout layout, std::span<const VkDescriptorSet> sets) {
  emit([=](const Target& in) {
    in.vk.vkCmdBindDescriptorSets(in.commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, narrow(std::ssize(sets)),
                                  sets.data(), 0, nullptr);
  });
}

void Recorder::dispatch(VkPipeline pipeline, VkPipelineLayout layout, std::span<const std::byte> push_constants,
                        Size3 grid) {
  begin_command();
  const bool binds = std::exchange(bound_, pipeline) != pipeline;
  emit_with(push_constants, [=](const Target& in, std::span<const std::byte> bytes) {
    if (binds) in.vk.vkCmdBindPipeline(in.commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    if (!bytes.empty()) {
      in.vk.vkCmdPushConstants(in.commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, narrow(std::ssize(bytes)),
                               bytes.data());
    }
    in.vk.vkCmdDispatch(in.commands, grid[0], grid[1], grid[2]);
  });
}

void Recorder::upload(const Allocation& staging, std::int64_t staging_offset, const Buffer& buffer, ByteRange bytes) {
  touch(buffer, bytes, true);
  begin_command();
  emit(copying(staging.buffer(), static_cast<VkDeviceSize>(staging_offset), buffer.allocation()->buffer(),
               buffer.position(bytes.begin), bytes));
  traffic_ += (bytes.end - bytes.begin) * bus_slowdown;
}

void Recorder::download(const Buffer& buffer, ByteRange bytes, const Allocation& staging) {
  touch(buffer, bytes, false);
  begin_command();
  emit(copying(buffer.allocation()->buffer(), buffer.position(bytes.begin), staging.buffer(), 0, bytes));
  loans_.writes_for_host = true;
  traffic_ += (bytes.end - bytes.begin) * bus_slowdown;
}

void Recorder::copy(const Buffer& from, ByteRange bytes, const Buffer& to, std::int64_t offset) {
  touch(from, bytes, false);
  touch(to, {offset, offset + bytes.end - bytes.begin}, true);
  begin_command();
  emit(copying(from.allocation()->buffer(), from.position(bytes.begin), to.allocation()->buffer(), to.position(offset),
               bytes));
}

void Recorder::copy(const Buffer& from, const View& view, const std::shared_ptr<const Image>& to, const TexelBox& box) {
  touch(from, view.bytes(), false);
  touch(to, general, true);
  begin_command();
  change_layout(*to, general, copied_to);
  emit([buffer = from.allocation()->buffer(), image = to->handle(), region = region_of(*to, box, from, view)](
           const Target& in) { in.vk.vkCmdCopyBufferToImage(in.commands, buffer, image, copied_to, 1, &region); });
  change_layout(*to, copied_to, general);
}

void Recorder::copy(const std::shared_ptr<const Image>& from, const TexelBox& box, const Buffer& to, const View& view) {
  touch(from, general, false);
  touch(to, view.bytes(), true);
  begin_command();
  change_layout(*from, general, copied_from);
  emit([buffer = to.allocation()->buffer(), image = from->handle(), region = region_of(*from, box, to, view)](
           const Target& in) { in.vk.vkCmdCopyImageToBuffer(in.commands, image, copied_from, buffer, 1, &region); });
  change_layout(*from, copied_from, general);
}

void Recorder::copy(const std::shared_ptr<const Image>& from, const std::shared_ptr<const Image>& to,
                    const TexelBox& box) {
  touch(from, general, false);
  touch(to, general, true);
  begin_command();
  const VkImageCopy region{.srcSubresource = layers_of(*from, box),
                           .dstSubresource = layers_of(*to, box),
                           .extent = {narrow(box.width), narrow(box.height), 1}};
  change_layout(*from, general, copied_from);
  change_layout(*to, general, copied_to);
  emit([region, source = from->handle(), copy = to->handle()](const Target& in) {
    in.vk.vkCmdCopyImage(in.commands, source, copied_from, copy, copied_to, 1, &region);
  });
  change_layout(*from, copied_from, general);
  change_layout(*to, copied_to, general);
}

void Recorder::update(const Buffer& buffer, std::int64_t offset, std::span<const std::byte> bytes) {
  touch(buffer, {offset, offset + std::ssize(bytes)}, true);
  begin_command();
  emit_with(bytes, [handle = buffer.allocation()->buffer(), at = buffer.position(offset)](
                       const Target& in, std::span<const std::byte> data) {
    in.vk.vkCmdUpdateBuffer(in.commands, handle, at, data.size(), data.data());
  });
}

void Recorder::update_late(const Buffer& buffer) {
  touch(buffer, {0, buffer.size()}, true);
  begin_command();
  emit([handle = buffer.allocation()->buffer(), at = buffer.position(0)](const Target& in) {
    in.vk.vkCmdUpdateBuffer(in.commands, handle, at, in.late_bytes.size(), in.late_bytes.data());
  });
}

void Recorder::barrier() {
  memory_barrier(device_writes, device_accesses);
  hazards_.clear();
}

void Recorder::reset_queries(VkQueryPool pool, std::uint32_t count) {
  emit([=](const Target& in) { in.vk.vkCmdResetQueryPool(in.commands, pool, 0, count); });
}

void Recorder::timestamp(VkQueryPool pool, std::uint32_t query) {
  emit([=](const Target& in) {
    in.vk.vkCmdWriteTimestamp(in.commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, query);
  });
}

void Recorder::begin_command() {
  if (hazards_.admit(touches_)) memory_barrier(device_writes, device_accesses);
  write_count_ += static_cast<int>(std::ranges::count(touches_, true, &Touch::writes));
  touches_.clear();
  ++command_count_;
}

/// Nothing is known of what the caller's commands touched, so the job waits for them all.
void Recorder::follow_caller() {
  if (std::exchange(loans_.is_among_callers, true)) return;
  memory_barrier({neighbours_.earlier | device_stages, VK_ACCESS_MEMORY_WRITE_BIT}, device_accesses);
  hazards_.clear();
}

/// Between jobs, shared memory belongs to whoever is outside Vulkan.
void Recorder::acquire(const Buffer& shared) {
  const AddressRange range{shared.address(), shared.address(shared.size())};
  if (loans_.shared_addresses.intersects(range)) return;
  loans_.shared_addresses.insert(range);
  loans_.shared_buffers.push_back({.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                   .srcQueueFamilyIndex = VK_QUEUE_FAMILY_EXTERNAL,
                                   .dstQueueFamilyIndex = device_->physical().queue_family,
                                   .buffer = shared.allocation()->buffer(),
                                   .offset = shared.position(0),
                                   .size = static_cast<VkDeviceSize>(shared.size())});
  buffer_barrier({VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0}, device_accesses, loans_.shared_buffers.back());
}

/// Like the two below, it covers the commands of earlier command buffers too.
void Recorder::memory_barrier(Scope from, Scope to) {
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, from.accesses, to.accesses};
  emit([=](const Target& in) {
    in.vk.vkCmdPipelineBarrier(in.commands, from.stages, to.stages, 0, 1, &barrier, 0, nullptr, 0, nullptr);
  });
}

void Recorder::buffer_barrier(Scope from, Scope to, VkBufferMemoryBarrier barrier) {
  barrier.srcAccessMask = from.accesses;
  barrier.dstAccessMask = to.accesses;
  emit([=](const Target& in) {
    in.vk.vkCmdPipelineBarrier(in.commands, from.stages, to.stages, 0, 0, nullptr, 1, &barrier, 0, nullptr);
  });
}

void Recorder::change_layout(const Image& image, VkImageLayout from, VkImageLayout to) {
  if (from == to) return;
  const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                     .srcAccessMask = device_writes.accesses,
                                     .dstAccessMask = device_accesses.accesses,
                                     .oldLayout = from,
                                     .newLayout = to,
                                     .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                     .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                     .image = image.handle(),
                                     .subresourceRange = image.range()};
  emit([=](const Target& in) {
    in.vk.vkCmdPipelineBarrier(in.commands, device_stages, device_stages, 0, 0, nullptr, 0, nullptr, 1, &barrier);
  });
}

}  // namespace kerncat::vulkan
