#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "device.hpp"

namespace kerncat::vulkan {

/// A timeline semaphore. Safe from many threads.
class Timeline {
 public:
  /// The one above it is how some drivers release the waiters of a device that they have reset.
  static constexpr std::uint64_t highest_value = ~std::uint64_t{0} - 1;

  /// A new one, at 0.
  Timeline(const Device& device, bool is_exportable);
  Timeline(const Device& device, const VulkanSemaphore& borrowed);

  /// Makes a new one the semaphore that `fd` names. Sets `fd` to -1 once the driver owns it.
  void import_fd(int& fd);
  [[nodiscard]] int export_fd() const;

  [[nodiscard]] const Device& device() const { return *device_; }
  [[nodiscard]] VkSemaphore handle() const { return handle_; }
  [[nodiscard]] std::uint64_t value() const;

  /// Returns the value once it is at least `least`, or throws `timeout` at the device's limit.
  std::uint64_t wait(std::uint64_t least) const;

  /// Both throw unless the value would rise. `promise` is for a signal that is about to be queued.
  void signal(std::uint64_t value);
  void promise(std::uint64_t value);

 private:
  std::shared_ptr<const Device> device_;
  std::shared_ptr<const void> owner_;
  Owned<VkSemaphore> own_semaphore_;
  VkSemaphore handle_;
  bool is_exportable_ = false;

  std::mutex mutex_;
  std::uint64_t promised_ = 0;
};

}  // namespace kerncat::vulkan
