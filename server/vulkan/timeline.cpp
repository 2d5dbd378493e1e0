#include "timeline.hpp"

#include <algorithm>
#include <chrono>

#include "kerncat/internal/fail.hpp"

namespace kerncat::vulkan {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Sleeping in the driver adds some 25 µs to a wait, which matters only to work that is shorter than this.
constexpr auto polling_time = 250us;

/// How often a sleeping waiter looks whether another thread has lost the device.
constexpr std::chrono::milliseconds sleep_time = 100ms;

constexpr std::string_view waiting = "wait for the device";

Owned<VkSemaphore> make_semaphore(const Device& device, bool is_exportable) {
  const VkExportSemaphoreCreateInfo exported{.sType = VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO,
                                             .handleTypes = semaphore_file_type};
  const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                       .pNext = is_exportable ? &exported : nullptr,
                                       .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &type};
  return device.make(device.vk().vkCreateSemaphore, device.vk().vkDestroySemaphore, info, "create a semaphore");
}

void check_has_files(const Device& device) {
  if (device.physical().sharing.has_semaphore_files) return;
  fail(ErrorCode::no_device, "{} cannot share timeline semaphores through {}", device.physical().profile.name,
       VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME);
}

void check_rises(std::uint64_t value, std::uint64_t from) {
  if (value > Timeline::highest_value) refuse("a semaphore at {} would mean that the device is lost", value);
  if (value <= from) refuse("a semaphore must rise, but it is or will be at {}, and the signal is {}", from, value);
}

}  // namespace

Timeline::Timeline(const Device& device, bool is_exportable)
    : device_(device.shared_from_this()),
      own_semaphore_(make_semaphore(device, is_exportable)),
      handle_(own_semaphore_.get()),
      is_exportable_(is_exportable) {}

Timeline::Timeline(const Device& device, const VulkanSemaphore& borrowed)
    : device_(device.shared_from_this()), owner_(borrowed.owner), handle_(borrowed.semaphore) {
  if (handle_ == VK_NULL_HANDLE) refuse("the VkSemaphore to wrap is null");
}

void Timeline::import_fd(int& fd) {
  check_has_files(*device_);
  if (fd < 0) refuse("cannot import a semaphore from descriptor {}", fd);
  const VkImportSemaphoreFdInfoKHR info{.sType = VK_STRUCTURE_TYPE_IMPORT_SEMAPHORE_FD_INFO_KHR,
                                        .semaphore = handle_,
                                        .handleType = semaphore_file_type,
                                        .fd = fd};
  const VkResult result = device_->vk().vkImportSemaphoreFdKHR(device_->handle(), &info);
  if (result == VK_SUCCESS) fd = -1;
  device_->check(result, "import a semaphore");
}

int Timeline::export_fd() const {
  check_has_files(*device_);
  if (!is_exportable_) refuse("a semaphore that was wrapped or imported cannot be exported");
  const VkSemaphoreGetFdInfoKHR info{
      .sType = VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, .semaphore = handle_, .handleType = semaphore_file_type};
  int fd = -1;
  device_->check_alive("export a semaphore");
  device_->check(device_->vk().vkGetSemaphoreFdKHR(device_->handle(), &info, &fd), "export a semaphore");
  return fd;
}

std::uint64_t Timeline::value() const {
  std::uint64_t value = 0;
  const VkResult result = device_->vk().vkGetSemaphoreCounterValue(device_->handle(), handle_, &value);
  device_->check(value > highest_value ? VK_ERROR_DEVICE_LOST : result, waiting);
  return value;
}

// A wait may succeed on a lost device, so only the counter says that the work was done.
std::uint64_t Timeline::wait(std::uint64_t least) const {
  const Clock::time_point start = Clock::now();
  const auto limit = device_->wait_limit();
  const bool polls = !device_->physical().is_software();  // A software device needs the core that polling would take.
  const VkSemaphoreWaitInfo info{
      .sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, .semaphoreCount = 1, .pSemaphores = &handle_, .pValues = &least};
  for (;;) {
    if (const std::uint64_t now = value(); now >= least) return now;
    const Clock::duration waited = Clock::now() - start;
    if (polls && waited < polling_time) continue;
    const auto left = limit ? *limit - std::chrono::floor<std::chrono::milliseconds>(waited) : sleep_time;
    if (left <= 0ms) {
      fail(ErrorCode::timeout, "cannot {}: {} ms have passed, and the work is still queued", waiting, limit->count());
    }
    const std::chrono::nanoseconds sleep = std::min(left, sleep_time);
    device_->check(device_->vk().vkWaitSemaphores(device_->handle(), &info, static_cast<std::uint64_t>(sleep.count())),
                   waiting);
  }
}

void Timeline::signal(std::uint64_t value) {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t now = this->value();
  if (promised_ > now) refuse("the host cannot signal a semaphore that queued work has yet to signal");
  check_rises(value, now);
  const VkSemaphoreSignalInfo info{
      .sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, .semaphore = handle_, .value = value};
  device_->check(device_->vk().vkSignalSemaphore(device_->handle(), &info), "signal a semaphore");
}

void Timeline::promise(std::uint64_t value) {
  const std::scoped_lock lock(mutex_);
  check_rises(value, std::max(promised_, this->value()));
  promised_ = value;
}

}  // namespace kerncat::vulkan
