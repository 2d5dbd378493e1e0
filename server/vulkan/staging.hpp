#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>

#include "queue.hpp"

namespace kerncat::vulkan {

/// Moves bytes between the host and device buffers through a few mapped chunks for each direction, so that the host
/// copies one chunk while the device copies another. Safe from many threads.
class Staging {
 public:
  static constexpr std::int64_t chunk_size = std::int64_t{8} << 20;
  static constexpr std::int64_t small_chunk_size = std::int64_t{256} << 10;
  static constexpr std::size_t chunk_count = 4;

  Staging(const Device& device, Queue& queue) : device_(&device), queue_(&queue) {}

  /// Small writes share a chunk, so this waits only when all chunks are full and in flight.
  void write(const Buffer& buffer, std::int64_t offset, std::span<const std::byte> bytes);
  void read(const Buffer& buffer, std::int64_t offset, std::span<std::byte> bytes);

 private:
  struct Chunk {
    std::shared_ptr<const Allocation> memory;  ///< Made on first use.
    Ticket last_use = 0;
  };

  struct Ring {
    Residence residence;
    std::mutex mutex;
    std::array<Chunk, chunk_count> chunks;
  };

  /// Waits until the device is done with the chunk. Pinning memory takes milliseconds, so it is made small until some
  /// use needs more than that.
  Chunk& acquire(Ring& ring, std::size_t index, std::int64_t needed);

  /// Queues `copy(Recorder&)`, which uses the chunk.
  void transfer(Chunk& chunk, auto copy);

  const Device* device_;
  Queue* queue_;
  Ring downloads_{Residence::download};
  Ring uploads_{Residence::upload};
  std::size_t filling_ = chunk_count - 1;  ///< The upload chunk that takes the next write,
  std::int64_t room_ = 0;                  ///< and how much is free at its end.
};

}  // namespace kerncat::vulkan
