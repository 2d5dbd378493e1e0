#pragma once

#include <array>
#include <cstdint>
#include <mutex>

#include "recorder.hpp"
#include "timeline.hpp"

namespace kerncat::vulkan {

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

  /// Calls `commands(Recorder&, Ticket)` under the queue's lock. All that it records goes into that one batch, and will
  /// run even if submitting then throws. It waits only when every command buffer of the ring is in flight.
  void record(auto commands) {
    const std::scoped_lock lock(mutex_);
    commands(recorder_, open());
    if (worth_submitting()) submit();
  }

  /// Submit the batch if need be, wait with the lock released, and free what finished work held.
  void wait(Ticket ticket);
  void wait_for_all();

 private:
  static constexpr Ticket ring_size = 16;

  struct Batch {
    VkCommandBuffer commands = VK_NULL_HANDLE;
    Resources resources;
  };

  /// Of the batch after the last one submitted. It stays `ended` when submitting fails, to be tried again.
  enum class State : std::uint8_t { empty, recording, ended };

  Ticket open();
  [[nodiscard]] bool worth_submitting();
  void submit();
  void retire(Ticket finished);
  [[nodiscard]] Batch& batch(Ticket ticket) { return ring_[ticket % ring_size]; }

  const Device* device_;
  VkQueue queue_ = VK_NULL_HANDLE;
  Timeline timeline_;
  Owned<VkCommandPool> pool_;

  std::mutex mutex_;
  std::array<Batch, ring_size> ring_;
  Recorder recorder_;
  State state_ = State::empty;
  Ticket submitted_ = 0;
  Ticket retired_ = 0;
};

}  // namespace kerncat::vulkan
