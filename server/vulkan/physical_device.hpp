#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "features.hpp"
#include "instance.hpp"
#include "kerncat/profile.hpp"

namespace kerncat::vulkan {

/// The most bytes of push constants that a profile reports, so that a launch can patch them on the stack.
inline constexpr std::uint32_t push_constant_capacity = 256;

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
  std::uint32_t queue_family = 0;
  std::uint32_t timestamp_bits = 0;  ///< 0 if the queue has no timestamps.
  double timestamp_period = 0;       ///< Nanoseconds.

  [[nodiscard]] bool is_software() const { return profile.type == "software"; }
};

/// Best first. Throws `no_device`, saying what each device lacks, rather than return none.
[[nodiscard]] std::vector<PhysicalDevice> usable_devices(const Instance& instance);

/// The best device whose name contains `name`, in any case.
[[nodiscard]] PhysicalDevice choose_device(const Instance& instance, std::string_view name);

}  // namespace kerncat::vulkan
