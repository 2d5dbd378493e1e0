#include "queue.hpp"

#include <utility>

#include "kerncat/internal/fail.hpp"

namespace kerncat::vulkan {
namespace {

/// With the ring's size, this bounds the work in flight.
constexpr int full_batch = 256;

/// A fast GPU takes longer over this many bytes than the host takes to submit them.
constexpr std::int64_t heavy_traffic = std::int64_t{32} << 20;

/// What a `VkSubmitInfo` points to. Null handles are left out.
class Submission {
 public:
  Submission(VkCommandBuffer commands, Point wait, const std::array<Point, 2>& signals)
      : commands_(commands), wait_(wait) {
    points_.waitSemaphoreValueCount = wait.semaphore != VK_NULL_HANDLE ? 1 : 0;
    for (const auto& [semaphore, value] : signals) {
      if (semaphore == VK_NULL_HANDLE) continue;
      semaphores_.at(points_.signalSemaphoreValueCount) = semaphore;
      values_.at(points_.signalSemaphoreValueCount++) = value;
    }
  }
  Submission(const Submission&) = delete;
  Submission& operator=(const Submission&) = delete;
  ~Submission() = default;

  [[nodiscard]] VkSubmitInfo info() const {
    return {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
            .pNext = &points_,
            .waitSemaphoreCount = points_.waitSemaphoreValueCount,
            .pWaitSemaphores = &wait_.semaphore,
            .pWaitDstStageMask = &held_up,
            .commandBufferCount = commands_ != VK_NULL_HANDLE ? 1U : 0U,
            .pCommandBuffers = &commands_,
            .signalSemaphoreCount = points_.signalSemaphoreValueCount,
            .pSignalSemaphores = semaphores_.data()};
  }

 private:
  static constexpr VkPipelineStageFlags held_up = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;

  VkCommandBuffer commands_;
  Point wait_;
  std::array<VkSemaphore, 2> semaphores_{};
  std::array<std::uint64_t, 2> values_{};
  VkTimelineSemaphoreSubmitInfo points_{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                        .pWaitSemaphoreValues = &wait_.value,
                                        .pSignalSemaphoreValues = values_.data()};
};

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
  // Work that may yet run keeps all that it uses, the device included.
  if (!settles()) static_cast<void>(ring_.release());
}

bool Queue::settles() noexcept {
  try {
    if (device_->wait_limit()) ring_->finished.wait(submitted_);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::timeout) return false;
  }
  // Only the driver's own word that the device is lost ends its work. It may also be out of memory for a moment.
  const auto is_idle = [&] {
    const VkResult result = device_->with_queue(device_->vk().vkQueueWaitIdle);
    return result == VK_SUCCESS || result == VK_ERROR_DEVICE_LOST;
  };
  return is_idle() || is_idle();  // NOLINT(misc-redundant-expression)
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
  // The time that the device takes is free, and resetting a command buffer would otherwise delay the next launch.
  if (state_ == State::empty && submitted_ < retired_ + ring_size) begin(batch(submitted_ + 1));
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
  progress->promise(Timeline::highest_value);  // Nobody else may signal it.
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
  begin(next);
  next.is_begun = false;
  next.wait = next.signal = {};
  recorder_.start(next.commands, next.resources, retired_ == submitted_);
  state_ = State::recording;
  return ticket;
}

void Queue::begin(Batch& batch) {
  if (batch.is_begun) return;
  const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  device_->check(device_->vk().vkBeginCommandBuffer(batch.commands, &info), "start a command buffer");
  batch.is_begun = true;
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
  const auto& [commands, is_begun, resources, wait, signal] = batch(ticket);
  if (std::exchange(state_, State::ended) == State::recording && vk.vkEndCommandBuffer(commands) != VK_SUCCESS) {
    // Work that callers were told is queued is gone, so no later result could be trusted.
    device_->check(VK_ERROR_DEVICE_LOST, "record commands");
  }

  // Signals of one submission are unordered. A ticket frees the other semaphores, so it then follows in a second.
  const Point done{ring_->finished.handle(), ticket};
  const Point progress{ring_->progress ? ring_->progress->handle() : VK_NULL_HANDLE, ticket};
  const bool signals_others = signal.semaphore != VK_NULL_HANDLE || progress.semaphore != VK_NULL_HANDLE;
  const Submission work(commands, wait, signals_others ? std::array{signal, progress} : std::array{done, Point{}});
  const Submission after(VK_NULL_HANDLE, {}, {done});
  const std::array infos{work.info(), after.info()};
  const auto hand_over = [&](VkQueue queue) {
    return vk.vkQueueSubmit(queue, signals_others ? 2 : 1, infos.data(), VK_NULL_HANDLE);
  };
  device_->check(device_->with_queue(hand_over), "submit work");
  submitted_ = ticket;
  state_ = State::empty;
}

void Queue::retire(Ticket finished) {
  if (finished > submitted_) device_->check(VK_ERROR_DEVICE_LOST, "wait for the device");
  while (retired_ < finished) batch(++retired_).resources.clear();
}

}  // namespace kerncat::vulkan
