#include "queue.hpp"

#include <utility>

namespace kerncat::vulkan {
namespace {

/// With the ring's size, this bounds the work in flight.
constexpr int full_batch = 256;

/// A fast GPU takes longer over this many bytes than the host takes to submit them.
constexpr std::int64_t heavy_traffic = std::int64_t{32} << 20;

}  // namespace

Queue::Queue(const Device& device) : device_(&device), timeline_(device), recorder_(device.vk()) {
  const DeviceFunctions& vk = device.vk();
  vk.vkGetDeviceQueue(device.handle(), device.physical().queue_family, 0, &queue_);
  const VkCommandPoolCreateInfo pool{
      .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
      .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT | VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
      .queueFamilyIndex = device.physical().queue_family};
  pool_ = device.make(vk.vkCreateCommandPool, vk.vkDestroyCommandPool, pool, "create a command pool");
  const VkCommandBufferAllocateInfo one{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_.get(), .commandBufferCount = 1};
  for (Batch& each : ring_) {
    device.check(vk.vkAllocateCommandBuffers(device.handle(), &one, &each.commands), "create a command buffer");
  }
}

// A batch that is still open is dropped, since nothing is left that could read its results.
Queue::~Queue() { device_->vk().vkQueueWaitIdle(queue_); }

void Queue::wait(Ticket ticket) {
  std::unique_lock lock(mutex_);
  device_->check_alive("wait for the device");
  if (ticket <= retired_) return;
  if (ticket > submitted_) submit();
  lock.unlock();
  timeline_.wait(ticket);
  lock.lock();
  retire(ticket);
}

void Queue::wait_for_all() {
  std::unique_lock lock(mutex_);
  const Ticket last = state_ == State::empty ? submitted_ : submitted_ + 1;
  lock.unlock();
  wait(last);
}

Ticket Queue::open() {
  device_->check_alive("queue work");
  if (state_ == State::ended) submit();
  const Ticket ticket = submitted_ + 1;
  if (state_ == State::recording) return ticket;

  if (ticket > retired_ + ring_size) {
    timeline_.wait(ticket - ring_size);
    retire(ticket - ring_size);
  }
  Batch& next = batch(ticket);
  const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  device_->check(device_->vk().vkBeginCommandBuffer(next.commands, &info), "start a command buffer");
  recorder_.start(next.commands, next.resources, retired_ == submitted_);
  state_ = State::recording;
  return ticket;
}

bool Queue::worth_submitting() {
  if (retired_ < submitted_) retire(timeline_.finished());
  const Ticket in_flight = submitted_ - retired_;
  const bool next_would_wait = in_flight + 1 == ring_size;
  return in_flight == 0 || recorder_.command_count() >= full_batch ||
         (recorder_.traffic() >= heavy_traffic && !next_would_wait);
}

void Queue::submit() {
  const DeviceFunctions& vk = device_->vk();
  const Ticket ticket = submitted_ + 1;
  VkCommandBuffer commands = batch(ticket).commands;
  if (std::exchange(state_, State::ended) == State::recording && vk.vkEndCommandBuffer(commands) != VK_SUCCESS) {
    // Work that callers were told is queued is gone, so no later result could be trusted.
    device_->check(VK_ERROR_DEVICE_LOST, "record commands");
  }
  const VkTimelineSemaphoreSubmitInfo value{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                            .signalSemaphoreValueCount = 1,
                                            .pSignalSemaphoreValues = &ticket};
  VkSemaphore semaphore = timeline_.handle();
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = &value,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &commands,
                          .signalSemaphoreCount = 1,
                          .pSignalSemaphores = &semaphore};
  device_->check(vk.vkQueueSubmit(queue_, 1, &info, VK_NULL_HANDLE), "submit work");
  submitted_ = ticket;
  state_ = State::empty;
}

void Queue::retire(Ticket finished) {
  // A count past the last batch is how some drivers release the waiters of a device that they have reset.
  if (finished > submitted_) device_->check(VK_ERROR_DEVICE_LOST, "wait for the device");
  while (retired_ < finished) batch(++retired_).resources.clear();
}

}  // namespace kerncat::vulkan
