#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "heap.hpp"
#include "staging.hpp"

namespace kerncat::vulkan {

/// A device's buffers as the host sees them: making them, and copying to and from them. Safe from many threads.
class Memory {
 public:
  Memory(const Device& device, Queue& queue);

  /// Waits only if it needs more memory from the driver while queued work holds some that nobody else does.
  [[nodiscard]] std::shared_ptr<Buffer> allocate(std::int64_t size);
  [[nodiscard]] std::shared_ptr<Buffer> upload(std::span<const std::byte> bytes);

  /// Both take their turn among queued work. `read` waits for it.
  void write(const Buffer* buffer, std::int64_t offset, std::span<const std::byte> bytes);
  void read(const Buffer* buffer, std::int64_t offset, std::span<std::byte> bytes);

  /// Throws unless there is a buffer, and it was made here. `role` starts the message.
  void check_owned(const Buffer* buffer, std::string_view role) const;

  /// Throws unless those bytes lie in a buffer that was made here.
  void check_copy(const Buffer* buffer, std::int64_t offset, std::int64_t size) const;

 private:
  const Device* device_;
  Queue* queue_;
  std::shared_ptr<Heap> heap_;
  Staging staging_;
};

}  // namespace kerncat::vulkan
