#include "memory.hpp"

#include "kerncat/internal/fail.hpp"

namespace kerncat::vulkan {

Memory::Memory(const Device& device, Queue& queue)
    : device_(&device),
      queue_(&queue),
      heap_(std::make_shared<Heap>(device.shared_from_this())),
      staging_(device, queue) {}

std::shared_ptr<Buffer> Memory::allocate(std::int64_t size) {
  device_->check_alive("allocate a buffer");
  if (auto buffer = heap_->reuse(size)) return buffer;
  // Otherwise a host that runs far ahead of the device would pile up blocks without bound.
  if (heap_->has_lingering_blocks()) queue_->wait_for_all();
  try {
    return heap_->grow(size);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
  }
  queue_->wait_for_all();
  heap_->trim();
  return heap_->grow(size);
}

std::shared_ptr<Buffer> Memory::upload(std::span<const std::byte> bytes) {
  std::shared_ptr<Buffer> buffer = allocate(std::ssize(bytes));
  staging_.write(*buffer, 0, bytes);
  return buffer;
}

void Memory::write(const Buffer* buffer, std::int64_t offset, std::span<const std::byte> bytes) {
  check_copy(buffer, offset, std::ssize(bytes));
  staging_.write(*buffer, offset, bytes);
}

void Memory::read(const Buffer* buffer, std::int64_t offset, std::span<std::byte> bytes) {
  check_copy(buffer, offset, std::ssize(bytes));
  staging_.read(*buffer, offset, bytes);
}

void Memory::check_owned(const Buffer* buffer, std::string_view role) const {
  if (buffer == nullptr) refuse("{} has no buffer", role);
  if (&buffer->heap() != heap_.get()) refuse("{} has a buffer of another server", role);
}

void Memory::check_copy(const Buffer* buffer, std::int64_t offset, std::int64_t size) const {
  check_owned(buffer, "the copy");
  if (offset >= 0 && offset <= buffer->size() - size) return;
  refuse("a copy of {} bytes at offset {} leaves its buffer of {} bytes", size, offset, buffer->size());
}

}  // namespace kerncat::vulkan
