#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "buffer.hpp"
#include "hazards.hpp"

namespace kerncat::vulkan {

/// What commands need alive until they finish.
using Resources = std::vector<std::shared_ptr<const void>>;

/// Where commands go.
struct Target {
  const DeviceFunctions& vk;
  VkCommandBuffer commands;
  std::span<const std::byte> late_bytes;  ///< What `Recorder::update_late` writes.
};

/// Commands that are kept, to be written into any number of command buffers.
struct Script {
  std::vector<std::function<void(const Target&)>> commands;
  Resources resources;

  void play(const Target& target) const {
    for (const auto& command : commands) command(target);
  }
};

/// The stages of the caller's own commands that come before and after a job. With none, the caller orders that side.
struct Neighbours {
  VkPipelineStageFlags earlier = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  VkPipelineStageFlags later = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
};

/// Writes commands, with the barriers that they need, into one command buffer after another of the same queue, or
/// into a script. Once its lists have grown to size it allocates nothing for a command buffer.
///
/// Commands come in jobs. A job takes memory that others use as it first touches it, and hands it back at its end.
class Recorder {
 public:
  explicit Recorder(const Device& device) : device_(&device) {}

  /// `resources` collects what the commands use. `after_idle` says that the host has seen all earlier work finish.
  void start(VkCommandBuffer commands, Resources& resources, bool after_idle);

  /// A script is one job, between the caller's commands.
  void start(Script& script, Neighbours neighbours);

  /// Returns whether the job lies between the caller's commands, as one does that touches the caller's memory.
  bool end_job();

  /// How much was recorded since `start`. Traffic is in bytes of device memory, and stands for the time it will take.
  [[nodiscard]] int command_count() const { return command_count_; }
  [[nodiscard]] std::int64_t traffic() const { return traffic_; }

  void keep(const std::shared_ptr<const void>& resource);

  /// Gives a new image its layout.
  void initialize(const std::shared_ptr<const Image>& image);

  /// Declares an access that the next dispatch makes. An image changes to `layout` first.
  void touch(const Buffer& buffer, ByteRange bytes, bool writes);
  void touch(const std::shared_ptr<const Image>& image, VkImageLayout layout, bool writes);

  /// For the dispatches that follow, from set 0. The sets' list must last as long as the resources.
  void bind(VkPipelineLayout layout, std::span<const VkDescriptorSet> sets);
  void dispatch(VkPipeline pipeline, VkPipelineLayout layout, std::span<const std::byte> push_constants, Size3 grid);

  /// The caller keeps the host and other commands away from those bytes of `staging` until the copy has finished.
  void upload(const Allocation& staging, std::int64_t staging_offset, const Buffer& buffer, ByteRange bytes);
  void download(const Buffer& buffer, ByteRange bytes, const Allocation& staging);

  /// Copies on the device. A view has the box's extents and the image's format; between two images, it starts at 0.
  void copy(const Buffer& from, ByteRange bytes, const Buffer& to, std::int64_t offset);
  void copy(const Buffer& from, const View& view, const std::shared_ptr<const Image>& to, const TexelBox& box);
  void copy(const std::shared_ptr<const Image>& from, const TexelBox& box, const Buffer& to, const View& view);
  void copy(const std::shared_ptr<const Image>& from, const std::shared_ptr<const Image>& to, const TexelBox& box);

  /// Writes at most 65,536 bytes, which travel in the command itself. `offset` and their count are multiples of 4.
  void update(const Buffer& buffer, std::int64_t offset, std::span<const std::byte> bytes);

  /// The same for all of a buffer, with the bytes that a script is played with.
  void update_late(const Buffer& buffer);

  /// Orders every earlier dispatch and copy before every later one.
  void barrier();

  /// A timestamp is the time at which all earlier commands have finished. Its query must have been reset.
  void reset_queries(VkQueryPool pool, std::uint32_t count);
  void timestamp(VkQueryPool pool, std::uint32_t query);

 private:
  struct Scope {
    VkPipelineStageFlags stages;
    VkAccessFlags accesses;
  };

  /// What the job has to hand back.
  struct Loans {
    bool is_among_callers = false;
    bool writes_for_host = false;
    std::vector<std::pair<const Image*, VkImageLayout>> layouts;  ///< Of the caller's images, as they are now.
    std::vector<VkBufferMemoryBarrier> shared_buffers;            ///< As they were acquired.
    RangeSet shared_addresses;
  };

  void emit(auto command);
  void emit_with(std::span<const std::byte> bytes, auto command);
  void begin_command();
  void follow_caller();
  void acquire(const Buffer& shared);
  void memory_barrier(Scope from, Scope to);
  void buffer_barrier(Scope from, Scope to, VkBufferMemoryBarrier barrier);
  void change_layout(const Image& image, VkImageLayout from, VkImageLayout to);

  static const Scope device_writes, device_accesses, host_reads;

  const Device* device_;
  Hazards hazards_;
  std::vector<Touch> touches_;
  Loans loans_;
  Neighbours neighbours_;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  Script* script_ = nullptr;
  Resources* resources_ = nullptr;
  VkPipeline bound_ = VK_NULL_HANDLE;
  int command_count_ = 0;
  int write_count_ = 0;
  std::int64_t traffic_ = 0;
};

}  // namespace kerncat::vulkan
