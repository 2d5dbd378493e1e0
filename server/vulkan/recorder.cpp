#include "recorder.hpp"

#include <algorithm>
#include <utility>

namespace kerncat::vulkan {
namespace {

constexpr VkPipelineStageFlags device_stages = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags device_writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags device_accesses =
    device_writes | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

/// About how many times slower the bus to the host is than device memory.
constexpr std::int64_t bus_slowdown = 64;

/// The view's rows must be gapless, and its strides whole numbers of texels and of rows.
VkBufferImageCopy region_of(const Image& image, const Buffer& buffer, const View& view) {
  const Axis outer = view.extent(Axis::z) > 1 ? Axis::z : Axis::n;
  const std::int64_t texel = image.form().format->size();
  const std::int64_t row = view.extent(Axis::y) > 1 ? view.stride(Axis::y)
                           : view.extent(outer) > 1 ? view.stride(outer)
                                                    : 0;
  return {.bufferOffset = buffer.position(view.offset),
          .bufferRowLength = static_cast<std::uint32_t>(row / texel),
          .bufferImageHeight = static_cast<std::uint32_t>(view.extent(outer) > 1 ? view.stride(outer) / row : 0),
          .imageSubresource = {.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = image.layers()},
          .imageExtent = image.extent()};
}

}  // namespace

void Recorder::start(VkCommandBuffer commands, Resources& resources, bool after_idle) {
  commands_ = commands;
  resources_ = &resources;
  bound_ = VK_NULL_HANDLE;
  command_count_ = 0;
  traffic_ = 0;
  layouts_.clear();
  // Signalling the semaphore made the earlier writes available, and a submission makes all such writes visible.
  if (after_idle) hazards_.clear();
}

void Recorder::keep(const std::shared_ptr<const void>& resource) { resources_->push_back(resource); }

void Recorder::touch(const Buffer& buffer, ByteRange bytes, bool writes) {
  if (resources_->empty() || resources_->back() != buffer.allocation()) keep(buffer.allocation());
  touches_.push_back({{buffer.address(bytes.begin), buffer.address(bytes.end)}, writes});
  traffic_ += bytes.end - bytes.begin;
}

void Recorder::acquire(const Image& image, VkImageLayout layout) {
  release(image);
  layouts_.emplace_back(&image, layout);
}

void Recorder::release(const Image& image) {
  std::erase_if(layouts_, [&](const auto& entry) { return entry.first == &image; });
}

void Recorder::touch(const Image& image, VkImageLayout layout, bool writes) {
  touches_.push_back({.writes = writes, .image = &image});
  VkImageLayout& current = std::ranges::find(layouts_, &image, &ImageLayout::first)->second;
  if (current == layout) return;
  const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                     .srcAccessMask = device_writes,
                                     .dstAccessMask = device_accesses,
                                     .oldLayout = std::exchange(current, layout),
                                     .newLayout = layout,
                                     .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                     .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                     .image = image.handle(),
                                     .subresourceRange = image.range()};
  vk_->vkCmdPipelineBarrier(commands_, device_stages, device_stages, 0, 0, nullptr, 0, nullptr, 1, &barrier);
  hazards_.forget(image);
}

void Recorder::bind(VkPipelineLayout layout, std::span<const VkDescriptorSet> sets) {
  vk_->vkCmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0,
                               static_cast<std::uint32_t>(sets.size()), sets.data(), 0, nullptr);
}

void Recorder::dispatch(VkPipeline pipeline, VkPipelineLayout layout, std::span<const std::byte> push_constants,
                        Size3 grid) {
  begin_command();
  if (std::exchange(bound_, pipeline) != pipeline) {
    vk_->vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  }
  if (!push_constants.empty()) {
    vk_->vkCmdPushConstants(commands_, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                            static_cast<std::uint32_t>(push_constants.size()), push_constants.data());
  }
  vk_->vkCmdDispatch(commands_, grid[0], grid[1], grid[2]);
}

void Recorder::upload(const Allocation& staging, std::int64_t staging_offset, const Buffer& buffer, ByteRange bytes) {
  touch(buffer, bytes, true);
  begin_command();
  const VkBufferCopy region{.srcOffset = static_cast<VkDeviceSize>(staging_offset),
                            .dstOffset = buffer.position(bytes.begin),
                            .size = static_cast<VkDeviceSize>(bytes.end - bytes.begin)};
  vk_->vkCmdCopyBuffer(commands_, staging.buffer(), buffer.allocation()->buffer(), 1, &region);
  traffic_ += (bytes.end - bytes.begin) * bus_slowdown;
}

void Recorder::download(const Buffer& buffer, ByteRange bytes, const Allocation& staging) {
  touch(buffer, bytes, false);
  begin_command();
  const VkBufferCopy region{.srcOffset = buffer.position(bytes.begin),
                            .size = static_cast<VkDeviceSize>(bytes.end - bytes.begin)};
  vk_->vkCmdCopyBuffer(commands_, buffer.allocation()->buffer(), staging.buffer(), 1, &region);
  memory_barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
  traffic_ += (bytes.end - bytes.begin) * bus_slowdown;
}

void Recorder::copy(const Buffer& from, ByteRange bytes, const Buffer& to, std::int64_t offset) {
  const std::int64_t size = bytes.end - bytes.begin;
  touch(from, bytes, false);
  touch(to, {offset, offset + size}, true);
  begin_command();
  const VkBufferCopy region{from.position(bytes.begin), to.position(offset), static_cast<VkDeviceSize>(size)};
  vk_->vkCmdCopyBuffer(commands_, from.allocation()->buffer(), to.allocation()->buffer(), 1, &region);
}

void Recorder::copy(const Buffer& from, const View& view, const Image& to) {
  touch(from, view.bytes(), false);
  touch(to, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, true);
  begin_command();
  const VkBufferImageCopy region = region_of(to, from, view);
  vk_->vkCmdCopyBufferToImage(commands_, from.allocation()->buffer(), to.handle(), VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
                              1, &region);
}

void Recorder::copy(const Image& from, const Buffer& to, const View& view) {
  touch(from, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, false);
  touch(to, view.bytes(), true);
  begin_command();
  const VkBufferImageCopy region = region_of(from, to, view);
  vk_->vkCmdCopyImageToBuffer(commands_, from.handle(), VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, to.allocation()->buffer(),
                              1, &region);
}

void Recorder::update(const Buffer& buffer, std::int64_t offset, std::span<const std::byte> bytes) {
  touch(buffer, {offset, offset + std::ssize(bytes)}, true);
  begin_command();
  vk_->vkCmdUpdateBuffer(commands_, buffer.allocation()->buffer(), buffer.position(offset), bytes.size(), bytes.data());
}

void Recorder::barrier() {
  memory_barrier(device_stages, device_accesses);
  hazards_.clear();
}

void Recorder::reset_queries(VkQueryPool pool, std::uint32_t count) {
  vk_->vkCmdResetQueryPool(commands_, pool, 0, count);
}

void Recorder::timestamp(VkQueryPool pool, std::uint32_t query) {
  vk_->vkCmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, query);
}

void Recorder::begin_command() {
  if (hazards_.admit(touches_)) memory_barrier(device_stages, device_accesses);
  touches_.clear();
  ++command_count_;
}

/// From all dispatches and copies so far, those in earlier command buffers included.
void Recorder::memory_barrier(VkPipelineStageFlags stages, VkAccessFlags accesses) {
  const VkMemoryBarrier barrier{
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = device_writes, .dstAccessMask = accesses};
  vk_->vkCmdPipelineBarrier(commands_, device_stages, stages, 0, 1, &barrier, 0, nullptr, 0, nullptr);
}

}  // namespace kerncat::vulkan
