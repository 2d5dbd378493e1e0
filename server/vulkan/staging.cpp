#include "staging.hpp"

#include <algorithm>
#include <cstring>

#include "heap.hpp"
#include "kerncat/internal/integer.hpp"

namespace kerncat::vulkan {

Staging::Chunk& Staging::acquire(Ring& ring, std::size_t index, std::int64_t needed) {
  Chunk& chunk = ring.chunks[index % chunk_count];
  queue_->wait(chunk.last_use);
  const std::int64_t size = needed <= small_chunk_size ? small_chunk_size : chunk_size;
  if (!chunk.memory || chunk.memory->size() < size) {
    chunk.memory = std::make_shared<const Allocation>(*device_, size, ring.residence);
  }
  return chunk;
}

void Staging::transfer(Chunk& chunk, auto copy) {
  queue_->record([&](Recorder& recorder, Ticket ticket) {
    recorder.keep(chunk.memory);
    chunk.last_use = ticket;
    copy(recorder);
  });
}

void Staging::write(const Buffer& buffer, std::int64_t offset, std::span<const std::byte> bytes) {
  const std::scoped_lock lock(uploads_.mutex);
  while (!bytes.empty()) {
    if (room_ == 0) {
      // A program that has filled one chunk is likely to fill more.
      const std::int64_t needed = uploads_.chunks[filling_].memory ? chunk_size : std::ssize(bytes);
      room_ = acquire(uploads_, filling_ + 1, needed).memory->size();
      filling_ = (filling_ + 1) % chunk_count;
    }
    Chunk& chunk = uploads_.chunks[filling_];
    const std::int64_t at = chunk.memory->size() - room_;
    const std::int64_t size = std::min<std::int64_t>(std::ssize(bytes), room_);
    room_ -= round_up(size, Heap::alignment);
    std::memcpy(chunk.memory->mapped() + at, bytes.data(), static_cast<std::size_t>(size));
    transfer(chunk, [&](Recorder& recorder) { recorder.upload(*chunk.memory, at, buffer, {offset, offset + size}); });
    bytes = bytes.subspan(static_cast<std::size_t>(size));
    offset += size;
  }
}

void Staging::read(const Buffer& buffer, std::int64_t offset, std::span<std::byte> bytes) {
  const auto piece_count = static_cast<std::size_t>(ceil_div(std::ssize(bytes), chunk_size));
  const auto piece = [&](std::size_t index) {
    const std::span rest = bytes.subspan(index * chunk_size);
    return rest.first(std::min<std::size_t>(rest.size(), chunk_size));
  };
  const auto request = [&](std::size_t index) {
    Chunk& chunk = acquire(downloads_, index, std::ssize(piece(index)));
    const std::int64_t begin = offset + static_cast<std::int64_t>(index) * chunk_size;
    const ByteRange range{begin, begin + std::ssize(piece(index))};
    transfer(chunk, [&](Recorder& recorder) { recorder.download(buffer, range, *chunk.memory); });
  };

  const std::scoped_lock lock(downloads_.mutex);
  for (std::size_t requested = 0, index = 0; index < piece_count; ++index) {
    while (requested < std::min(index + chunk_count, piece_count)) request(requested++);
    const Allocation& arrived = *acquire(downloads_, index, 0).memory;
    arrived.invalidate();
    std::memcpy(piece(index).data(), arrived.mapped(), piece(index).size());
  }
}

}  // namespace kerncat::vulkan
