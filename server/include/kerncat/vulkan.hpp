#pragma once

// What `Server` takes and gives as a guest in a Vulkan program. This is the only public header with Vulkan's types. It
// names no Vulkan function, so it works with or without VK_NO_PROTOTYPES; include volk.h before it.
//
// An `owner` below may be released on any thread that calls the server, and must not call it in turn.

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "kerncat/tensor.hpp"

namespace kerncat {

/// A GPU, before or after a device is made on it. A plain value.
struct VulkanGpu {
  PFN_vkGetInstanceProcAddr get_instance_proc_addr = nullptr;
  VkInstance instance = VK_NULL_HANDLE;
  std::uint32_t api_version = VK_API_VERSION_1_2;  ///< The instance's `VkApplicationInfo::apiVersion`; at least 1.2.
  VkPhysicalDevice physical_device = VK_NULL_HANDLE;
};

/// Each includes those before it.
enum class Wants : std::uint8_t {
  required,    ///< Without these no kernel runs.
  useful,      ///< What images, sharing, tuned kernels and packs can use. It slows no other work.
  everything,  ///< Also robust access, which some packs need, and which can slow every shader on the device.
};

/// The features and extensions that kerncat would like, and one GPU has. Use it from one thread at a time.
class VulkanWishes {
 public:
  /// Throws `no_device`, with their names, if the GPU lacks any that are required.
  explicit VulkanWishes(const VulkanGpu& gpu, Wants wants = Wants::useful);
  VulkanWishes(VulkanWishes&&) noexcept;
  VulkanWishes& operator=(VulkanWishes&&) noexcept;
  ~VulkanWishes();

  /// By their Vulkan names.
  [[nodiscard]] std::span<const std::string_view> features() const;
  [[nodiscard]] std::span<const char* const> extensions() const;

  /// `info` with the wishes added. A feature is turned on in the caller's own structure if the chain has one for it, so
  /// those must not be const. The result points into this object.
  [[nodiscard]] VkDeviceCreateInfo added_to(const VkDeviceCreateInfo& info);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A device for `Server::adopt`. It must outlive the server and everything that the server makes. A plain value.
struct VulkanDevice {
  VulkanGpu gpu;
  VkDevice device = VK_NULL_HANDLE;

  /// What the device was created with, read only during `adopt`. Kernels are matched against the features in it.
  const VkDeviceCreateInfo* create_info = nullptr;

  VkQueue queue = VK_NULL_HANDLE;
  std::uint32_t queue_family = 0;  ///< It must support compute.

  /// Called around each use of the queue, on the thread that is calling the server, so never call the server with the
  /// lock held. Leave both out if nothing else uses the queue meanwhile. They must not throw.
  std::function<void()> lock_queue, unlock_queue;
};

/// Part of a buffer whose memory is bound, and was allocated with `VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT`.
/// A plain value.
struct VulkanBuffer {
  VkBuffer buffer = VK_NULL_HANDLE;

  /// As it was created. Kernels need `SHADER_DEVICE_ADDRESS`. Copies, and packs that bind it, need their own bits too.
  VkBufferUsageFlags usage = 0;

  std::int64_t offset = 0;  ///< A multiple of 16, as the buffer's address must be. Put any other offset in the view.
  std::int64_t size = 0;    ///< A multiple of 4, since a kernel reads the whole word that holds a byte.

  /// Held for as long as the wrapped buffer, or work that the server has queued on it, exists.
  std::shared_ptr<const void> owner;
};

/// One level of a 2D image with one sample and optimal tiling, whose memory is bound. A plain value.
struct VulkanImage {
  VkImage image = VK_NULL_HANDLE;
  VkFormat format = VK_FORMAT_UNDEFINED;
  VkExtent2D extent{};  ///< Of that level.

  /// As it was created. Kernels read with `SAMPLED` and write with `STORAGE`. To be written, an sRGB image also needs
  /// the flags `MUTABLE_FORMAT` and `EXTENDED_USAGE`.
  VkImageUsageFlags usage = 0;
  VkImageCreateFlags flags = 0;

  /// The layout that each launch, copy or recording finds the image in, and the one that it leaves, if that differs.
  /// An image that is found `UNDEFINED` can only be written.
  VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;
  std::optional<VkImageLayout> final_layout;

  std::uint32_t level = 0;
  std::uint32_t first_layer = 0;
  std::uint32_t layers = 1;  ///< More than one are the axis n.

  /// Held for as long as the wrapped image, or work that the server has queued on it, exists.
  std::shared_ptr<const void> owner;
};

/// A semaphore of type `VK_SEMAPHORE_TYPE_TIMELINE`. A plain value.
struct VulkanSemaphore {
  VkSemaphore semaphore = VK_NULL_HANDLE;

  /// Held for as long as the wrapped semaphore, or queued work that waits on it or signals it, exists.
  std::shared_ptr<const void> owner;
};

struct PassOptions {
  /// Lets `record` take a sigma. The pipeline must have one `blur` step, which is prepared with the largest sigma.
  bool varies_sigma = false;

  /// At least `Program::scratch_size` bytes, which passes on one queue may share. Without it the pass has its own.
  std::shared_ptr<Buffer> scratch;

  /// The stages of earlier commands that a recording waits for, besides compute and transfer. With none, the caller
  /// places that barrier, and the pass adds one only for its own scratch and tables.
  VkPipelineStageFlags earlier_stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;

  /// The stages of later commands that wait for it, and see what it wrote. With none, the caller places that barrier.
  VkPipelineStageFlags later_stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
};

/// Prepared work, bound to its tensors by `Server::bind`, for the caller's command buffers. It holds all that they use,
/// so keep a copy until they have finished. Immutable and cheap to copy: any number of threads may record it at once.
///
/// Any number of its recordings may be in flight on one queue, which must be of the server's family.
class Pass {
 public:
  /// Records, outside a render pass, and does nothing else: it never allocates, locks, compiles, submits or waits.
  /// Afterwards the bound compute pipeline, its descriptor sets and all push constants are undefined.
  void record(VkCommandBuffer commands) const;

  /// The same with another sigma, from 0 to `largest_sigma()`, over the radius that was prepared.
  void record(VkCommandBuffer commands, double sigma) const;

  /// The greater of the prepared sigma and a third of the prepared radius. Throws unless sigma varies.
  [[nodiscard]] double largest_sigma() const;

 private:
  friend class Server;
  struct State;
  [[nodiscard]] const State& state() const;

  std::shared_ptr<const State> state_;
};

}  // namespace kerncat
