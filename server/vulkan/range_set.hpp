#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace kerncat::vulkan {

/// The device addresses from `begin` up to, but not including, `end`. They may use all 64 bits.
struct AddressRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  bool operator==(const AddressRange&) const = default;
};

/// A set of addresses, held as sorted ranges with gaps between them.
class RangeSet {
 public:
  [[nodiscard]] bool intersects(AddressRange range) const;
  [[nodiscard]] std::size_t range_count() const { return ranges_.size(); }

  void insert(AddressRange range);

  /// Removes the lowest run of `size` addresses, and returns its start.
  [[nodiscard]] std::optional<std::uint64_t> take(std::uint64_t size);

  /// Keeps the capacity.
  void clear() { ranges_.clear(); }

 private:
  std::vector<AddressRange> ranges_;
};

}  // namespace kerncat::vulkan
