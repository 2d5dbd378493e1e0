#include "hazards.hpp"

#include <algorithm>

namespace kerncat::vulkan {
namespace {

/// Past this, one needless barrier is cheaper than keeping the ranges sorted.
constexpr std::size_t most_ranges = 1024;

}  // namespace

bool Hazards::admit(std::span<const Touch> touches) {
  const auto conflicts = [&](const Touch& touch) {
    return written_.intersects(touch.range) || (touch.writes && read_.intersects(touch.range));
  };
  const bool barrier =
      std::ranges::any_of(touches, conflicts) || read_.range_count() + written_.range_count() > most_ranges;
  if (barrier) clear();
  for (const Touch& touch : touches) (touch.writes ? written_ : read_).insert(touch.range);
  return barrier;
}

void Hazards::clear() {
  read_.clear();
  written_.clear();
}

}  // namespace kerncat::vulkan
