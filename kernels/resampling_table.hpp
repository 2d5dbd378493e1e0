#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "resampling.hpp"
#include "resampling_sizes.hpp"

namespace kerncat {

/// The weight that stands for 1.
[[nodiscard]] double unit_of(Arithmetic arithmetic);

/// Gathers one window for each output, in order, and lays them out at one width.
class TableBuilder {
 public:
  /// No window will span more than `widest` source pixels. Refuses a table past `max_table_weights`.
  TableBuilder(const AxisResize& axis, std::int64_t widest);

  /// The next output's weights, on the source pixels from `first`.
  void add(std::int64_t first, std::span<const double> weights);

  /// The next output is one source pixel, or the edge if that pixel lies outside.
  void add_pixel(std::int64_t pixel, double unit = 1);

  [[nodiscard]] AxisTable finish(bool backwards = false) const;

 private:
  struct Window {
    std::int32_t first = 0;
    std::int32_t count = 0;
  };

  std::int64_t input_;
  std::vector<Window> windows_;
  std::vector<double> weights_;
};

/// A table of one tap, on the source pixel that `pixel_of` gives for each output in turn.
template <class PixelOf>
[[nodiscard]] AxisTable one_tap_table(const AxisResize& axis, PixelOf pixel_of, bool backwards = false) {
  TableBuilder table(axis, 1);
  for (std::int64_t output = 0; output < axis.output; ++output)
    table.add_pixel(static_cast<std::int64_t>(pixel_of(output)));
  return table.finish(backwards);
}

}  // namespace kerncat
