#pragma once

#include <functional>
#include <string_view>

#include "functions.hpp"
#include "kerncat/vulkan.hpp"

namespace kerncat::vulkan {

using MessageSink = std::function<void(std::string_view)>;

/// The most that kerncat asks of an instance that it makes.
inline constexpr std::uint32_t own_api_version = VK_API_VERSION_1_3;

/// A Vulkan instance.
class Instance {
 public:
  /// With a sink, the instance runs under the Khronos validation layer and its GPU-assisted checks.
  explicit Instance(MessageSink on_validation_message = {});

  /// The caller's.
  explicit Instance(const VulkanGpu& gpu);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  [[nodiscard]] VkInstance handle() const { return handle_; }
  [[nodiscard]] const InstanceFunctions& vk() const { return vk_; }
  [[nodiscard]] bool validates() const { return static_cast<bool>(sink_); }

 private:
  MessageSink sink_;
  bool is_borrowed_ = false;
  VkInstance handle_ = VK_NULL_HANDLE;
  InstanceFunctions vk_;
  VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
};

}  // namespace kerncat::vulkan
