#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "physical_device.hpp"

namespace kerncat::vulkan {

struct DeviceOptions {
  std::string name;                    ///< Part of the device's name; empty for the best device.
  std::filesystem::path cache_folder;  ///< Empty for no pipeline cache.
  MessageSink on_validation_message;
  std::function<void(DeviceFunctions&)> wrap_functions;  ///< May replace entries of the table before its first use.
  std::function<void(DeviceProfile&)> narrow_profile;
  std::optional<std::chrono::milliseconds> wait_limit;
  const VulkanDevice* adopted = nullptr;  ///< The device to use, instead of opening one.
};

template <class Handle>
class Owned;
struct DeviceMemory;

/// A logical device with one queue. It is always held by `shared_ptr`, since each handle made from it keeps it alive.
class Device : public std::enable_shared_from_this<Device> {
 public:
  explicit Device(const DeviceOptions& options);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  [[nodiscard]] VkDevice handle() const { return handle_; }
  [[nodiscard]] const DeviceFunctions& vk() const { return vk_; }
  [[nodiscard]] const PhysicalDevice& physical() const { return physical_; }
  [[nodiscard]] bool validates() const { return instance_.validates(); }
  [[nodiscard]] std::optional<std::chrono::milliseconds> wait_limit() const { return wait_limit_; }

  /// Returns `use(VkQueue)`, called under the caller's lock if the queue is the caller's.
  VkResult with_queue(auto use) const {
    if (lock_queue_) lock_queue_();
    const VkResult result = use(queue_);
    if (unlock_queue_) unlock_queue_();
    return result;
  }

  /// As `vulkan::check`, but once the device is lost every call throws, whatever its result.
  void check(VkResult result, std::string_view action) const;
  void check_alive(std::string_view action) const { check(VK_SUCCESS, action); }

  template <class Handle>
  using Destroy = void(VKAPI_PTR*)(VkDevice, Handle, const VkAllocationCallbacks*);

  /// Calls a `vkCreate...` function, and gives the handle an owner that calls `destroy`.
  template <class Handle>
  [[nodiscard]] Owned<Handle> make(auto create, Destroy<Handle> destroy, const auto& info,
                                   std::string_view action) const {
    Handle made = VK_NULL_HANDLE;
    const VkResult result = create(handle_, &info, nullptr, &made);
    Owned<Handle> owned(shared_from_this(), result == VK_SUCCESS ? made : VK_NULL_HANDLE, destroy);
    check(result, action);
    return owned;
  }

  /// Throws `out_of_memory` rather than pass a limit, for which Vulkan does not promise an error.
  [[nodiscard]] DeviceMemory allocate(const VkMemoryAllocateInfo& info, std::string_view action) const;

 private:
  void open();

  Instance instance_;
  PhysicalDevice physical_;
  VkDevice handle_ = VK_NULL_HANDLE;
  DeviceFunctions vk_;
  VkQueue queue_ = VK_NULL_HANDLE;
  bool is_borrowed_;
  std::function<void()> lock_queue_, unlock_queue_;
  std::optional<std::chrono::milliseconds> wait_limit_;
  mutable std::atomic<bool> lost_ = false;
  std::shared_ptr<const void> census_ = std::make_shared<char>();  ///< Shared by each `DeviceMemory`, to count them.
};

/// The one owner of a handle that belongs to a device.
template <class Handle>
class Owned {
 public:
  Owned() = default;
  Owned(std::shared_ptr<const Device> device, Handle handle, Device::Destroy<Handle> destroy)
      : device_(std::move(device)), handle_(handle), destroy_(destroy) {}
  Owned(const Owned&) = delete;
  Owned(Owned&& other) noexcept { swap(other); }
  Owned& operator=(const Owned&) = delete;
  Owned& operator=(Owned&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Owned() {
    if (handle_ != VK_NULL_HANDLE) destroy_(device_->handle(), handle_, nullptr);
  }

  [[nodiscard]] Handle get() const { return handle_; }

 private:
  void swap(Owned& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(handle_, other.handle_);
    std::swap(destroy_, other.destroy_);
  }

  std::shared_ptr<const Device> device_;
  Handle handle_ = VK_NULL_HANDLE;
  Device::Destroy<Handle> destroy_ = nullptr;
};

struct DeviceMemory {
  std::shared_ptr<const void> census;
  Owned<VkDeviceMemory> memory;

  [[nodiscard]] VkDeviceMemory get() const { return memory.get(); }
};

}  // namespace kerncat::vulkan
