#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "kerncat/server.hpp"
#include "kerncat/vulkan.hpp"
#include "vulkan/physical_device.hpp"

namespace kerncat::test {

/// A Vulkan program with a device of its own, for servers to adopt. It destroys what it has made when it ends.
class Host {
 public:
  /// `chain` and `core` are the features that it turns on for itself.
  explicit Host(Wants wants = Wants::useful, const void* chain = nullptr,
                const VkPhysicalDeviceFeatures* core = nullptr);
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host();

  struct Mapped {
    VulkanBuffer buffer;
    std::span<std::byte> bytes;
  };

  [[nodiscard]] Mapped make_buffer(std::int64_t size, VkBufferUsageFlags usage = vulkan::full_usage);

  /// In `description.layout`.
  [[nodiscard]] VulkanImage make_image(VulkanImage description);
  [[nodiscard]] VkSemaphore make_semaphore();

  /// A command buffer with a pool of its own, so that any thread may record it.
  [[nodiscard]] VkCommandBuffer make_commands();

  /// The host will see what the commands write.
  void record(VkCommandBuffer commands, const std::function<void(VkCommandBuffer)>& write) const;
  void submit(VkCommandBuffer commands) const;

  /// Both, with a command buffer of the host's.
  void submit(const std::function<void(VkCommandBuffer)>& write);

  /// The host's command buffers are used again after this.
  void wait();

  vulkan::Instance instance;
  vulkan::PhysicalDevice physical;
  VulkanDevice device;
  vulkan::DeviceFunctions vk;

 private:
  [[nodiscard]] VkDeviceMemory allocate(const VkMemoryRequirements& needs, bool is_mapped);

  VulkanWishes wishes_;
  VkDeviceCreateInfo info_{};
  std::vector<VkCommandBuffer> commands_;
  std::size_t in_flight_ = 0;
  std::vector<std::function<void()>> cleanups_;
};

}  // namespace kerncat::test
