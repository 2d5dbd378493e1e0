#pragma once

#include <cstdint>

#include "device.hpp"

namespace kerncat::vulkan {

/// The number of a batch of commands, from 1. Batches finish in order, and ticket 0 is always finished.
using Ticket = std::uint64_t;

/// A timeline semaphore that counts finished batches. Safe from many threads.
class Timeline {
 public:
  explicit Timeline(const Device& device);

  [[nodiscard]] VkSemaphore handle() const { return semaphore_.get(); }
  [[nodiscard]] Ticket finished() const;

  /// The batch must have been submitted.
  void wait(Ticket ticket) const;

 private:
  const Device* device_;
  Owned<VkSemaphore> semaphore_;
  bool polls_;
};

}  // namespace kerncat::vulkan
