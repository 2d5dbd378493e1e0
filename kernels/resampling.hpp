#pragma once

#include <cstdint>
#include <vector>

#include "kerncat/operation.hpp"
#include "kerncat/view.hpp"

namespace kerncat {

/// How a resize sums its taps. The order is that of the `arithmetic` parameter of the resize operation.
enum class Arithmetic : std::uint8_t {
  real,    ///< In f32, with no rounding between the axes.
  pillow,  ///< Integer weights of scale 2²², rounded to u8 after each axis.
  opencv,  ///< Integer weights of scale 2¹¹, with OpenCV's shifts.
  copy,    ///< One tap, whose bits are kept.
};

/// One axis of a resize: output o is Σₖ weights[o · taps + k] · source[first[o] + k].
/// Edge rules are folded into the weights, so every window lies inside the source. Unused taps weigh 0.
struct AxisTable {
  std::int64_t taps = 1;  ///< The widest window once zero weights are trimmed from both ends of each.
  std::vector<std::int32_t> first;
  std::vector<double> weights;  ///< Whole numbers of the arithmetic's scale, where that is not real.

  /// The outputs that come from the source. Those before and after take the fill value.
  std::int64_t inside_begin = 0;
  std::int64_t inside_end = 0;

  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(first.size()); }

  /// The axis left as it is.
  [[nodiscard]] static AxisTable identity(std::int64_t length, Arithmetic arithmetic);
};

/// A resize step with every convention worked out, so that what follows knows no tool.
struct Resampling {
  PerAxis<AxisTable> tables;  ///< For z, y and x.
  Arithmetic arithmetic = Arithmetic::real;
  bool weights_by_alpha = false;
  bool vertical_first = false;  ///< Where rounding between the axes makes the order matter.
  double fill = 0;
};

/// For a `resize` or `resize_bilinear` step. `source` gives the dtype, extents and alpha of the step's input, unpacked.
[[nodiscard]] Resampling resampling_of(const Arguments& arguments, const View& source);

}  // namespace kerncat
