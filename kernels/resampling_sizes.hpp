#pragma once

#include <cstdint>
#include <vector>

#include "kerncat/operation.hpp"
#include "kerncat/view.hpp"
#include "resampling_rules.hpp"

namespace kerncat {

/// What a resize does to the length of one axis.
struct AxisResize {
  Axis axis = Axis::x;
  std::int64_t input = 1;
  std::int64_t output = 1;

  /// Coordinates take `from` source pixels to `to` output pixels. These are the two lengths, unless the tool keeps a
  /// factor that the output was rounded from. As a fraction, ties stay exact.
  double from = 1;
  double to = 1;
  bool by_factor = false;  ///< The fraction is the step's `scale`.

  /// The part to sample, for `tf_crop_and_resize`: 0 is the first pixel and 1 the last.
  double roi_start = 0;
  double roi_end = 1;

  [[nodiscard]] double scale() const { return to / from; }
  [[nodiscard]] double step() const { return from / to; }
  [[nodiscard]] double unrounded_output() const { return static_cast<double>(input) * to / from; }
};

/// The axes that a step's `size`, `scale` or `short` names, x first.
[[nodiscard]] std::vector<AxisResize> resized_axes(const Arguments& arguments, const ResizeRules& rules,
                                                   const View& source);

}  // namespace kerncat
