#include "timeline.hpp"

#include <chrono>

namespace kerncat::vulkan {
namespace {

using namespace std::chrono_literals;

/// Sleeping in the driver adds some 25 µs to a wait, which matters only to work that is shorter than this.
constexpr auto polling_time = 250us;

/// How often a sleeping waiter looks whether another thread has lost the device.
constexpr std::chrono::nanoseconds sleep_time = 100ms;

constexpr std::string_view waiting = "wait for the device";

Owned<VkSemaphore> make_semaphore(const Device& device) {
  const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                       .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &type};
  return device.make(device.vk().vkCreateSemaphore, device.vk().vkDestroySemaphore, info, "create a semaphore");
}

}  // namespace

// A software device needs the core that polling would take.
Timeline::Timeline(const Device& device)
    : device_(&device), semaphore_(make_semaphore(device)), polls_(!device.physical().is_software()) {}

Ticket Timeline::finished() const {
  Ticket ticket = 0;
  device_->check(device_->vk().vkGetSemaphoreCounterValue(device_->handle(), handle(), &ticket), waiting);
  return ticket;
}

void Timeline::wait(Ticket ticket) const {
  if (polls_) {
    const auto deadline = std::chrono::steady_clock::now() + polling_time;
    do {
      if (finished() >= ticket) return;
    } while (std::chrono::steady_clock::now() < deadline);
  }
  VkSemaphore semaphore = handle();
  const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                 .semaphoreCount = 1,
                                 .pSemaphores = &semaphore,
                                 .pValues = &ticket};
  for (VkResult result = VK_TIMEOUT; result == VK_TIMEOUT;) {
    result = device_->vk().vkWaitSemaphores(device_->handle(), &info, sleep_time.count());
    device_->check(result, waiting);
  }
}

}  // namespace kerncat::vulkan
