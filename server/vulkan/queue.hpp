#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>

#include "recorder.hpp"
#include "timeline.hpp"

namespace kerncat::vulkan {

/// The number of a batch of commands, from 1. Batches finish in order, and ticket 0 is always finished.
using Ticket = std::uint64_t;

/// A value of a timeline semaphore, or nothing.
struct Point {
  VkSemaphore semaphore = VK_NULL_HANDLE;
  std::uint64_t value = 0;
};

/// The device's queue, fed in batches from a ring of command buffers. Safe from many threads.
///
/// Submitting costs the host many times what recording does. So a batch goes at once if the device is idle, and
/// otherwise stays open until it holds enough work to be worth submitting, or someone waits for it.
class Queue {
 public:
  explicit Queue(const Device& device);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  /// Calls `job(Recorder&, Ticket)` under the queue's lock. All that it records goes into that one batch, and will run
  /// even if submitting then throws. It waits only when every command buffer of the ring is in flight.
  void record(auto job) {
    const std::scoped_lock lock(mutex_);
    const Ticket ticket = open();
    try {
      job(recorder_, ticket);
    } catch (...) {
      end_job();
      throw;
    }
    end_job();
  }

  /// Submits the open batch, and returns the ticket of the last.
  Ticket flush();

  /// Submit the batch if need be, wait with the lock released, and free what finished work held.
  void wait(Ticket ticket);
  void wait_for_all() { wait(flush()); }

  /// Later work waits for the value on the device; or earlier work is submitted, and sets the value when it is done.
  void wait_for(const std::shared_ptr<Timeline>& semaphore, std::uint64_t value);
  void signal(const std::shared_ptr<Timeline>& semaphore, std::uint64_t value);

  /// A semaphore for others, which reaches each batch's ticket from now on.
  [[nodiscard]] std::shared_ptr<Timeline> progress();

 private:
  static constexpr Ticket ring_size = 16;

  struct Batch {
    VkCommandBuffer commands = VK_NULL_HANDLE;
    bool is_begun = false;  ///< Ahead of its turn.
    Resources resources;
    Point wait, signal;
  };

  /// All that submitted work uses.
  struct Ring {
    Timeline finished;  ///< Counts batches.
    Owned<VkCommandPool> pool;
    std::shared_ptr<Timeline> progress;
    std::array<Batch, ring_size> batches;
  };

  /// Of the batch after the last one submitted. It stays `ended` when submitting fails, to be tried again.
  enum class State : std::uint8_t { empty, recording, ended };

  [[nodiscard]] bool settles() noexcept;
  Ticket open();
  void begin(Batch& batch);
  void end_job();
  [[nodiscard]] bool worth_submitting();
  void submit();
  void retire(Ticket finished);
  [[nodiscard]] Batch& batch(Ticket ticket) { return ring_->batches[ticket % ring_size]; }

  const Device* device_;

  std::mutex mutex_;
  std::unique_ptr<Ring> ring_;
  Recorder recorder_;
  State state_ = State::empty;
  Ticket submitted_ = 0;
  Ticket retired_ = 0;
};

}  // namespace kerncat::vulkan
