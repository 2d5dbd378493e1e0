#include "queue.hpp"

#include <utility>

#include "kerncat/internal/fail.hpp"

namespace kerncat::vulkan {
namespace {

/// With the ring's size, this bounds the work in flight.
constexpr int full_batch = 256;

/// A fast GPU takes longer over this many bytes than the host takes to submit them.
constexpr std::int64_t heavy_traffic = std::int64_t{32} << 20;

}  // namespace

Queue::Queue(const Device& device) : device_(&device), ring_(new Ring{Timeline(device, false)}), recorder_(device) {
  const DeviceFunctions& vk = device.vk();
  const VkCommandPoolCreateInfo pool{
      .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
      .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT | VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
      .queueFamilyIndex = device.physical().queue_family};
  ring_->pool = device.make(vk.vkCreateCommandPool, vk.vkDestroyCommandPool, pool, "create a command pool");
  const VkCommandBufferAllocateInfo one{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = ring_->pool.get(),
                                        .commandBufferCount = 1};
  for (Batch& each : ring_->batches) {
    device.check(vk.vkAllocateCommandBuffers(device.handle(), &one, &each.commands), "create a command buffer");
  }
}

// A batch that is still open is dropped, since nothing is left that could wait for its results.
Queue::~Queue() {
  const auto idle = [&] { return device_->with_queue(device_->vk().vkQueueWaitIdle); };
  if (device_->wait_limit()) {
    try {
      ring_->finished.wait(submitted_);
    } catch (const Error& error) {
      // The work may yet run, so all that it uses is left in place, the device included.
      if (error.code() == ErrorCode::timeout) {
        static_cast<void>(ring_.release());
        return;
      }
    }
  }
  const VkResult result = idle();
  if (result != VK_SUCCESS && result != VK_ERROR_DEVICE_LOST && idle() != VK_SUCCESS)
    static_cast<void>(ring_.release());
}

Ticket Queue::flush() {
  const std::scoped_lock lock(mutex_);
  device_->check_alive("submit work");
  if (state_ != State::empty) submit();
  return submitted_;
}

void Queue::wait(Ticket ticket) {
  std::unique_lock lock(mutex_);
  device_->check_alive("wait for the device");
  if (ticket <= retired_) return;
  if (ticket > submitted_) submit();
  lock.unlock();
  const Ticket finished = ring_->finished.wait(ticket);
  lock.lock();
  retire(finished);
}

// A batch's wait holds up the batches after it too, and its signal follows those before it.
void Queue::wait_for(const std::shared_ptr<Timeline>& semaphore, std::uint64_t value) {
  const std::scoped_lock lock(mutex_);
  if (state_ != State::empty) submit();
  Batch& next = batch(open());
  next.resources.push_back(semaphore);
  next.wait = {semaphore->handle(), value};
}

void Queue::signal(const std::shared_ptr<Timeline>& semaphore, std::uint64_t value) {
  const std::scoped_lock lock(mutex_);
  Batch& last = batch(open());
  if (last.wait.semaphore == semaphore->handle() && value <= last.wait.value) {
    refuse("a semaphore must rise, but the server waits for {}, and the signal is {}", last.wait.value, value);
  }
  last.resources.push_back(semaphore);
  semaphore->promise(value);
  last.signal = {semaphore->handle(), value};
  submit();
}

std::shared_ptr<Timeline> Queue::progress() {
  const std::scoped_lock lock(mutex_);
  if (ring_->progress) return ring_->progress;
  open();  // So that it catches up with the batches so far.
  auto progress = std::make_shared<Timeline>(*device_, device_->physical().sharing.has_semaphore_files);
  progress->promise(~Ticket{0});  // Nobody else may signal it.
  ring_->progress = progress;
  submit();
  return progress;
}

Ticket Queue::open() {
  device_->check_alive("queue work");
  if (state_ == State::ended) submit();
  const Ticket ticket = submitted_ + 1;
  if (state_ == State::recording) return ticket;

  if (ticket > retired_ + ring_size) retire(ring_->finished.wait(ticket - ring_size));
  Batch& next = batch(ticket);
  const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  device_->check(device_->vk().vkBeginCommandBuffer(next.commands, &info), "start a command buffer");
  next.wait = next.signal = {};
  recorder_.start(next.commands, next.resources, retired_ == submitted_);
  state_ = State::recording;
  return ticket;
}

/// Work on the caller's memory goes at once, so that it keeps its place among the caller's own submissions.
void Queue::end_job() {
  if (recorder_.end_job() || worth_submitting()) submit();
}

bool Queue::worth_submitting() {
  if (retired_ < submitted_) retire(ring_->finished.value());
  const Ticket in_flight = submitted_ - retired_;
  const bool next_would_wait = in_flight + 1 == ring_size;
  return in_flight == 0 || recorder_.command_count() >= full_batch ||
         (recorder_.traffic() >= heavy_traffic && !next_would_wait);
}

void Queue::submit() {
  const DeviceFunctions& vk = device_->vk();
  const Ticket ticket = submitted_ + 1;
  const auto& [commands, resources, wait, signal] = batch(ticket);
  if (std::exchange(state_, State::ended) == State::recording && vk.vkEndCommandBuffer(commands) != VK_SUCCESS) {
    // Work that callers were told is queued is gone, so no later result could be trusted.
    device_->check(VK_ERROR_DEVICE_LOST, "record commands");
  }
  std::array<VkSemaphore, 3> semaphores{};
  std::array<std::uint64_t, 3> values{};
  std::uint32_t count = 0;
  const Point progress{ring_->progress ? ring_->progress->handle() : VK_NULL_HANDLE, ticket};
  for (const Point& point : {signal, progress, Point{ring_->finished.handle(), ticket}}) {
    semaphores[count] = point.semaphore;
    values[count] = point.value;
    if (point.semaphore != VK_NULL_HANDLE) ++count;
  }
  const std::uint32_t waits = wait.semaphore != VK_NULL_HANDLE ? 1 : 0;
  const VkPipelineStageFlags held_up = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const VkTimelineSemaphoreSubmitInfo points{
      VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, waits, &wait.value, count, values.data()};
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = &points,
                          .waitSemaphoreCount = waits,
                          .pWaitSemaphores = &wait.semaphore,
                          .pWaitDstStageMask = &held_up,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &commands,
                          .signalSemaphoreCount = count,
                          .pSignalSemaphores = semaphores.data()};
  device_->check(device_->with_queue([&](VkQueue queue) { return vk.vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE); }),
                 "submit work");
  submitted_ = ticket;
  state_ = State::empty;
}

void Queue::retire(Ticket finished) {
  if (finished > submitted_) device_->check(VK_ERROR_DEVICE_LOST, "wait for the device");
  while (retired_ < finished) batch(++retired_).resources.clear();
}

}  // namespace kerncat::vulkan
