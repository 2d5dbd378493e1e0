#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "buffer.hpp"
#include "range_set.hpp"

namespace kerncat::vulkan {

/// Device memory, in blocks that small buffers share and large ones have to themselves. Safe from many threads.
///
/// A freed buffer's addresses are handed out again at once, even while queued work uses them: later work is ordered
/// after it by `Hazards`, which sees only addresses. Queued work holds the `Allocation`, so the memory itself stays.
class Heap : public std::enable_shared_from_this<Heap> {
 public:
  static constexpr std::int64_t alignment = 256;

  Heap(const Device& device, Residence residence);

  /// Throws if no buffer can have this size.
  void check_size(std::int64_t size) const;

  /// A buffer in memory that the heap already has, or null. `size` must pass `check_size`.
  [[nodiscard]] std::shared_ptr<Buffer> reuse(std::int64_t size);

  /// A buffer in a new block.
  [[nodiscard]] std::shared_ptr<Buffer> grow(std::int64_t size);

  /// Lets go of every empty block.
  void trim();

  /// Whether queued work still holds blocks that the heap has let go of.
  [[nodiscard]] bool has_lingering_blocks();

 private:
  class Part;

  struct Block {
    std::shared_ptr<const Allocation> allocation;
    RangeSet free;
    bool shared = false;
    int buffers = 0;
  };
  using Blocks = std::list<Block>;

  [[nodiscard]] std::shared_ptr<Buffer> carve(Blocks::iterator block, std::int64_t size);
  void release(Blocks::iterator block, AddressRange range);
  void keep_empty_blocks_within(std::int64_t bytes);

  std::shared_ptr<const Device> device_;
  Residence residence_;
  std::int64_t largest_;
  std::int64_t spare_limit_;  ///< Bytes of empty blocks that are kept for reuse.

  std::mutex mutex_;
  Blocks blocks_;  ///< A block moves to the front when it empties.
  std::vector<std::weak_ptr<const Allocation>> dropped_;
};

}  // namespace kerncat::vulkan
