#include "range_set.hpp"

#include <algorithm>

namespace kerncat::vulkan {

bool RangeSet::intersects(AddressRange range) const {
  const auto next = std::ranges::upper_bound(ranges_, range.begin, {}, &AddressRange::end);
  return next != ranges_.end() && next->begin < range.end;
}

void RangeSet::insert(AddressRange range) {
  // Those from `first` to before `last` overlap or touch the new range.
  const auto first = std::ranges::lower_bound(ranges_, range.begin, {}, &AddressRange::end);
  const auto last = std::ranges::upper_bound(first, ranges_.end(), range.end, {}, &AddressRange::begin);
  if (first == last) {
    ranges_.insert(first, range);
    return;
  }
  *first = {std::min(first->begin, range.begin), std::max((last - 1)->end, range.end)};
  ranges_.erase(first + 1, last);
}

std::optional<std::uint64_t> RangeSet::take(std::uint64_t size) {
  const auto fit = std::ranges::find_if(ranges_, [&](AddressRange range) { return range.end - range.begin >= size; });
  if (fit == ranges_.end()) return std::nullopt;
  const std::uint64_t start = fit->begin;
  fit->begin += size;
  if (fit->begin == fit->end) ranges_.erase(fit);
  return start;
}

}  // namespace kerncat::vulkan
