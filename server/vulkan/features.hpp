#pragma once

#include <cstddef>
#include <list>
#include <string_view>
#include <vector>

#include "functions.hpp"
#include "kerncat/vulkan.hpp"

namespace kerncat::vulkan {

/// Of the features and extensions that kerncat can use, those that one device has.
class Features {
 public:
  /// Those that a device with Vulkan 1.2 offers.
  Features(const InstanceFunctions& vk, VkPhysicalDevice device, std::uint32_t api_version,
           Wants wants = Wants::everything);

  /// Those that `info` turns on.
  explicit Features(const VkDeviceCreateInfo& info);

  /// By their Vulkan names: those that it has, and the required ones that it lacks.
  [[nodiscard]] const std::vector<std::string_view>& present() const { return present_; }
  [[nodiscard]] const std::vector<std::string_view>& missing() const { return missing_; }
  [[nodiscard]] const std::vector<const char*>& extensions() const { return extensions_; }

  /// A feature or an extension.
  [[nodiscard]] bool has(std::string_view name) const;

 private:
  void read(const VkDeviceCreateInfo& info, Wants wants);

  std::vector<std::string_view> present_, missing_;
  std::vector<const char*> extensions_;
};

/// A `VkDeviceCreateInfo` that also turns on some features, with the structures and lists that this takes.
class DeviceRequest {
 public:
  /// Writes to the feature structures that `info` has already, since a chain may state a feature only once.
  DeviceRequest(const VkDeviceCreateInfo& info, const Features& features);
  DeviceRequest(const DeviceRequest&) = delete;
  DeviceRequest& operator=(const DeviceRequest&) = delete;
  ~DeviceRequest() = default;

  [[nodiscard]] const VkDeviceCreateInfo& info() const { return info_; }

 private:
  VkDeviceCreateInfo info_;
  VkPhysicalDeviceFeatures core_{};
  std::list<std::vector<std::byte>> structures_;
  std::vector<const char*> extensions_;
};

}  // namespace kerncat::vulkan
