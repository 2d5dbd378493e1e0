#include "hazards.hpp"

#include <algorithm>

namespace kerncat::vulkan {
namespace {

/// Past this, one needless barrier is cheaper than keeping the ranges sorted.
constexpr std::size_t most_ranges = 1024;

}  // namespace

bool Hazards::admit(std::span<const Touch> touches) {
  const bool barrier = std::ranges::any_of(touches, [this](const Touch& touch) { return conflicts(touch); }) ||
                       read_.range_count() + written_.range_count() + images_.size() > most_ranges;
  if (barrier) clear();
  for (const Touch& touch : touches) note(touch);
  return barrier;
}

bool Hazards::conflicts(const Touch& touch) const {
  if (touch.image == VK_NULL_HANDLE)
    return written_.intersects(touch.range) || (touch.writes && read_.intersects(touch.range));
  return std::ranges::any_of(
      images_, [&](const Touch& earlier) { return earlier.image == touch.image && (earlier.writes || touch.writes); });
}

void Hazards::note(const Touch& touch) {
  if (touch.image != VK_NULL_HANDLE) return images_.push_back(touch);
  (touch.writes ? written_ : read_).insert(touch.range);
}

void Hazards::clear() {
  read_.clear();
  written_.clear();
  images_.clear();
}

}  // namespace kerncat::vulkan
