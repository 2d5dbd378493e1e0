#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "hazards.hpp"
#include "heap.hpp"
#include "image.hpp"

namespace kerncat::vulkan {

/// What commands need alive until they finish.
using Resources = std::vector<std::shared_ptr<const void>>;

/// Writes commands, with the barriers that they need, into one command buffer after another of the same queue.
/// Once its lists have grown to size it allocates nothing.
class Recorder {
 public:
  explicit Recorder(const DeviceFunctions& vk) : vk_(&vk) {}

  /// `resources` collects what the commands use. `after_idle` says that the host has seen all earlier work finish.
  void start(VkCommandBuffer commands, Resources& resources, bool after_idle);

  /// How much was recorded since `start`. Traffic is in bytes of device memory, and stands for the time it will take.
  [[nodiscard]] int command_count() const { return command_count_; }
  [[nodiscard]] std::int64_t traffic() const { return traffic_; }

  void keep(const std::shared_ptr<const void>& resource);

  /// Commands may use an image between these calls, which lie in one command buffer. `layout` is the one that it has;
  /// the undefined one drops what it holds. The caller keeps it alive.
  void acquire(const Image& image, VkImageLayout layout);
  void release(const Image& image);

  /// Declares an access that the next dispatch makes. An image changes to `layout` first.
  void touch(const Buffer& buffer, ByteRange bytes, bool writes);
  void touch(const Image& image, VkImageLayout layout, bool writes);

  /// For the dispatches that follow, from set 0.
  void bind(VkPipelineLayout layout, std::span<const VkDescriptorSet> sets);
  void dispatch(VkPipeline pipeline, VkPipelineLayout layout, std::span<const std::byte> push_constants, Size3 grid);

  /// The caller keeps the host and other commands away from those bytes of `staging` until the copy has finished.
  void upload(const Allocation& staging, std::int64_t staging_offset, const Buffer& buffer, ByteRange bytes);
  void download(const Buffer& buffer, ByteRange bytes, const Allocation& staging);

  /// Copies on the device. A view has the image's extents and format.
  void copy(const Buffer& from, ByteRange bytes, const Buffer& to, std::int64_t offset);
  void copy(const Buffer& from, const View& view, const Image& to);
  void copy(const Image& from, const Buffer& to, const View& view);

  /// Writes at most 65,536 bytes, which travel in the command itself. `offset` and their count are multiples of 4.
  void update(const Buffer& buffer, std::int64_t offset, std::span<const std::byte> bytes);

  /// Orders every earlier dispatch and copy before every later one.
  void barrier();

  /// A timestamp is the time at which all earlier commands have finished. Its query must have been reset.
  void reset_queries(VkQueryPool pool, std::uint32_t count);
  void timestamp(VkQueryPool pool, std::uint32_t query);

 private:
  using ImageLayout = std::pair<const Image*, VkImageLayout>;

  void begin_command();
  void memory_barrier(VkPipelineStageFlags stages, VkAccessFlags accesses);

  const DeviceFunctions* vk_;
  Hazards hazards_;
  std::vector<Touch> touches_;
  std::vector<ImageLayout> layouts_;  ///< Of the images that are acquired.
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  Resources* resources_ = nullptr;
  VkPipeline bound_ = VK_NULL_HANDLE;
  int command_count_ = 0;
  std::int64_t traffic_ = 0;
};

}  // namespace kerncat::vulkan
