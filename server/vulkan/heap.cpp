#include "heap.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/integer.hpp"

namespace kerncat::vulkan {
namespace {

constexpr std::int64_t shared_block_size = std::int64_t{64} << 20;
constexpr std::int64_t largest_shared_buffer = shared_block_size / 4;
constexpr std::uint64_t most_spare_bytes = std::uint64_t{2} << 30;

/// What a buffer takes from its block.
std::uint64_t footprint(std::int64_t size) { return static_cast<std::uint64_t>(round_up(size, Heap::alignment)); }

/// Room to align the buffer, rounded up by at most a sixteenth so that a slightly larger one can follow it.
std::int64_t own_block_size(std::int64_t size) {
  const auto step = static_cast<std::int64_t>(std::bit_floor(footprint(size)) / 16);
  return round_up(size + Heap::alignment, step);
}

}  // namespace

/// A buffer that gives its addresses back.
class Heap::Part : public Buffer {
 public:
  Part(std::shared_ptr<Heap> heap, Blocks::iterator block, VkDeviceAddress address, std::int64_t size)
      : Buffer(block->allocation, address, size), heap_(std::move(heap)), block_(block) {}
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;
  ~Part() { heap_->release(block_, {address(), address() + footprint(size())}); }

 private:
  std::shared_ptr<Heap> heap_;
  Blocks::iterator block_;
};

Heap::Heap(const Device& device, Residence residence)
    : device_(device.shared_from_this()),
      residence_(residence),
      largest_(static_cast<std::int64_t>(device_->physical().largest_buffer.bytes) / alignment * alignment),
      spare_limit_(static_cast<std::int64_t>(std::min(device_->physical().local_memory / 4, most_spare_bytes))) {
  // The validation layer checks addresses against whole `VkBuffer`s, so there each buffer is made anew at its size.
  if (device_->validates()) spare_limit_ = 0;
}

void Heap::check_size(std::int64_t size) const {
  if (size < 1) refuse("a buffer needs at least one byte, got {}", size);
  if (size > largest_ - alignment) {
    const SizeLimit& limit = device_->physical().largest_buffer;
    fail(ErrorCode::out_of_memory, "a buffer of {} bytes does not fit the device's {} of {} bytes", size, limit.name,
         limit.bytes);
  }
}

std::shared_ptr<Buffer> Heap::reuse(std::int64_t size) {
  const std::scoped_lock lock(mutex_);
  for (auto block = blocks_.begin(); block != blocks_.end(); ++block) {
    const bool suits = size <= largest_shared_buffer
                           ? block->shared
                           : !block->shared && block->buffers == 0 && block->allocation->size() / 2 <= size;
    if (auto buffer = suits ? carve(block, size) : nullptr) return buffer;
  }
  return nullptr;
}

std::shared_ptr<Buffer> Heap::grow(std::int64_t size) {
  Block block;
  if (device_->validates()) {
    // Kernels read the whole word that holds a byte.
    block.allocation = std::make_shared<const Allocation>(*device_, round_up(size, 4), residence_);
    block.free.insert({block.allocation->address(), block.allocation->address() + footprint(size)});
  } else {
    block.shared = size <= largest_shared_buffer;
    const std::int64_t bytes = std::min(block.shared ? shared_block_size : own_block_size(size), largest_);
    block.allocation = std::make_shared<const Allocation>(*device_, bytes, residence_);
    const VkDeviceAddress start = block.allocation->address();
    block.free.insert({(start + alignment - 1) / alignment * alignment, start + static_cast<VkDeviceAddress>(bytes)});
  }
  const std::scoped_lock lock(mutex_);
  return carve(blocks_.insert(blocks_.end(), std::move(block)), size);
}

void Heap::trim() {
  const std::scoped_lock lock(mutex_);
  keep_empty_blocks_within(0);
}

bool Heap::has_lingering_blocks() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(dropped_, [](const auto& allocation) { return allocation.expired(); });
  return !dropped_.empty();
}

std::shared_ptr<Buffer> Heap::carve(Blocks::iterator block, std::int64_t size) {
  const std::optional<std::uint64_t> address = block->free.take(footprint(size));
  if (!address) return nullptr;
  ++block->buffers;
  return std::make_shared<Part>(shared_from_this(), block, *address, size);
}

void Heap::release(Blocks::iterator block, AddressRange range) {
  const std::scoped_lock lock(mutex_);
  block->free.insert(range);
  if (--block->buffers > 0) return;
  blocks_.splice(blocks_.begin(), blocks_, block);
  keep_empty_blocks_within(spare_limit_);
}

void Heap::keep_empty_blocks_within(std::int64_t bytes) {
  blocks_.remove_if([&](const Block& block) {
    if (block.buffers > 0) return false;
    const bool dropped = block.allocation->size() > bytes;
    if (dropped) dropped_.push_back(block.allocation);
    if (!dropped) bytes -= block.allocation->size();
    return dropped;
  });
}

}  // namespace kerncat::vulkan
