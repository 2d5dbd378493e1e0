#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "features.hpp"
#include "instance.hpp"
#include "kerncat/profile.hpp"
#include "kerncat/sharing.hpp"

namespace kerncat::vulkan {

/// The most bytes of push constants that a profile reports, so that a launch can patch them on the stack.
inline constexpr std::uint32_t push_constant_capacity = 256;

/// What staging buffers are made for, and what all others are.
inline constexpr VkBufferUsageFlags copy_usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
inline constexpr VkBufferUsageFlags full_usage = copy_usage | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                                 VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                                 VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;

inline constexpr auto memory_file_type = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
inline constexpr auto semaphore_file_type = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;

/// A number of bytes that a buffer cannot exceed.
struct SizeLimit {
  std::uint64_t bytes = 0;
  std::string_view name;
};

/// A device that has all that kerncat requires.
struct PhysicalDevice {
  VkPhysicalDevice handle = VK_NULL_HANDLE;
  DeviceProfile profile;
  std::shared_ptr<const Features> features;
  VkPhysicalDeviceMemoryProperties memory{};
  std::uint64_t local_memory = 0;  ///< Bytes in the heap that device buffers come from.
  SizeLimit largest_buffer;
  std::uint32_t most_allocations = 0;
  std::uint32_t queue_family = 0;
  std::uint32_t timestamp_bits = 0;  ///< 0 if the queue has no timestamps.
  double timestamp_period = 0;       ///< Nanoseconds.
  Sharing sharing;
  bool shares_dedicated_only = false;

  [[nodiscard]] bool is_software() const { return profile.type == "software"; }
};

/// Best first. Throws `no_device`, saying what each device lacks, rather than return none.
[[nodiscard]] std::vector<PhysicalDevice> usable_devices(const Instance& instance);

/// The best device whose name contains `name`, in any case.
[[nodiscard]] PhysicalDevice choose_device(const Instance& instance, std::string_view name);

/// What the caller's GPU offers. Throws `no_device` if it lacks anything that is required.
[[nodiscard]] Features offered_features(const VulkanGpu& gpu, Wants wants);

/// The caller's device, with only the features that it was created with.
[[nodiscard]] PhysicalDevice adopted_device(const Instance& instance, const VulkanDevice& adopted);

}  // namespace kerncat::vulkan
