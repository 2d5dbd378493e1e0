#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "intercept.hpp"

namespace kerncat::test {

/// What a device was told to do, as seen through its function table, and a check of it by Vulkan's rules of
/// synchronization. The validation layer cannot make this check, because it does not follow device addresses.
/// Every dispatch must be of affine.comp, whose push constants say what it reads and writes.
class CommandLog {
 public:
  void attach(Table& table);

  /// Forgets the commands so far, which must have finished.
  void restart();

  [[nodiscard]] std::size_t barrier_count() const { return barriers_.size(); }
  [[nodiscard]] std::uint64_t batch_count() const { return batch_ - first_batch_; }

  /// Whether two accesses conflict with nothing to order them.
  [[nodiscard]] bool has_race() const;

  /// The log as it would be had that barrier been left out.
  [[nodiscard]] CommandLog without_barrier(std::size_t index) const;

 private:
  struct Access {
    VkBuffer staging = VK_NULL_HANDLE;  ///< If null, `begin` is a device address.
    std::uint64_t begin = 0;
    std::uint64_t size = 0;
    VkPipelineStageFlags stage = 0;
    VkAccessFlags kind = 0;
    int command = 0;
    std::uint64_t batch = 0;
    std::uint64_t known_finished = 0;  ///< The last batch that the host had waited for when this was recorded.
  };

  struct Barrier {
    int command = 0;
    VkPipelineStageFlags from_stages = 0, to_stages = 0;
    VkAccessFlags from_kinds = 0, to_kinds = 0;
  };

  void add(Access access);
  void add_dispatch();
  void add_copy(VkBuffer from, VkBuffer to, const VkBufferCopy& region);
  void end_batch();
  [[nodiscard]] bool is_ordered(const Access& earlier, const Access& later) const;

  std::vector<Access> accesses_;
  std::vector<Access> host_reads_;  ///< Of what the open batch copies to staging memory.
  std::vector<Barrier> barriers_;
  std::map<VkBuffer, VkDeviceAddress> addresses_;
  std::vector<std::byte> pushed_;
  int command_ = 0;
  std::uint64_t first_batch_ = 1, batch_ = 1, finished_ = 0;
};

}  // namespace kerncat::test
