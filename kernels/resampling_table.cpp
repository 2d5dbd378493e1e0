#include "resampling_table.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "kerncat/internal/fail.hpp"

namespace kerncat {
namespace {

void check_table_size(std::int64_t input, std::int64_t output, std::int64_t taps) {
  if (taps <= max_table_weights / output) return;
  refuse(
      "resize: taking an axis from {} to {} needs {} weights for each output, and at most {} are accepted in all; "
      "choose a smaller size or a narrower filter, or resize the axis in parts",
      input, output, taps, max_table_weights);
}

}  // namespace

double unit_of(Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::pillow) return 1 << 22;
  return arithmetic == Arithmetic::opencv ? 1 << 11 : 1;
}

AxisTable AxisTable::identity(std::int64_t length, Arithmetic arithmetic) {
  check_table_size(length, length, 1);
  const auto count = static_cast<std::size_t>(length);
  AxisTable table{.first = std::vector<std::int32_t>(count),
                  .weights = std::vector<double>(count, unit_of(arithmetic)),
                  .inside_end = length};
  std::iota(table.first.begin(), table.first.end(), 0);
  return table;
}

TableBuilder::TableBuilder(const AxisResize& axis, std::int64_t widest) : input_(axis.input) {
  const std::int64_t taps = std::min(widest, axis.input);
  check_table_size(axis.input, axis.output, taps);
  windows_.reserve(static_cast<std::size_t>(axis.output));
  weights_.reserve(static_cast<std::size_t>(axis.output * taps));
}

void TableBuilder::add(std::int64_t first, std::span<const double> weights) {
  while (weights.size() > 1 && weights.back() == 0) weights = weights.first(weights.size() - 1);
  for (; weights.size() > 1 && weights.front() == 0; ++first) weights = weights.subspan(1);
  windows_.push_back({static_cast<std::int32_t>(first), static_cast<std::int32_t>(weights.size())});
  weights_.insert(weights_.end(), weights.begin(), weights.end());
}

void TableBuilder::add_pixel(std::int64_t pixel, double unit) {
  add(std::clamp<std::int64_t>(pixel, 0, input_ - 1), {&unit, 1});
}

AxisTable TableBuilder::finish(bool backwards) const {
  AxisTable table{
      .first = std::vector<std::int32_t>(windows_.size()), .inside_end = std::ssize(windows_), .backwards = backwards};

  // Trimming can start a window after its successor's, which would hide pixels from a kernel that loads a tile's span.
  for (std::size_t output = windows_.size(); output-- > 0;) {
    const auto [first, count] = windows_[output];
    const bool has_successor = !backwards && output + 1 < windows_.size();
    table.first[output] = has_successor ? std::min(first, table.first[output + 1]) : first;
    table.taps = std::max<std::int64_t>(table.taps, first + count - table.first[output]);
  }

  const auto reach = [](const Window& window) -> std::int64_t { return window.first + window.count; };
  const std::int64_t end = std::max(input_, reach(std::ranges::max(windows_, {}, reach)));
  table.weights.resize(windows_.size() * static_cast<std::size_t>(table.taps));
  auto from = weights_.begin();
  for (std::size_t output = 0; output < windows_.size(); ++output) {
    const auto [first, count] = windows_[output];
    std::int32_t& start = table.first[output];
    start = std::min(start, static_cast<std::int32_t>(end - table.taps));
    std::copy_n(from, count, table.weights.begin() + static_cast<std::int64_t>(output) * table.taps + (first - start));
    from += count;
  }
  return table;
}

}  // namespace kerncat
