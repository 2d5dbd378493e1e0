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

/// Whether the arithmetic is a tool's, from u8 to u8.
[[nodiscard]] constexpr bool rounds_to_bytes(Arithmetic arithmetic) {
  return arithmetic == Arithmetic::pillow || arithmetic == Arithmetic::opencv;
}

/// The most weights that one axis's table may hold: its outputs times their taps. A larger resize is refused.
inline constexpr std::int64_t max_table_weights = std::int64_t{1} << 26;

/// One axis of a resize: output o is Σₖ weights[o · taps + k] · source[first[o] + k].
/// Edge rules are folded into the weights, so every window lies inside the source. Unused taps weigh 0.
/// The exception is y in OpenCV's arithmetic, which truncates each row's product, so that two taps on one row are not
/// their sum. Those windows may run one row past either edge, and the reader clamps the row.
struct AxisTable {
  std::int64_t taps = 1;            ///< The widest window once zero weights are trimmed from both ends of each.
  std::vector<std::int32_t> first;  ///< Never decreases, unless `backwards`.
  std::vector<double> weights;      ///< Whole numbers of the arithmetic's scale, where that is not real.

  /// The outputs that come from the source. Those before and after take the fill value.
  std::int64_t inside_begin = 0;
  std::int64_t inside_end = 0;

  bool backwards = false;  ///< A `roi` that ends before it starts mirrors the axis; `first` then has no order.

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
/// A `resize` that changes no axis comes out as a copy. Takes time in proportion to the input and output lengths.
[[nodiscard]] Resampling resampling_of(const Arguments& arguments, const View& source);

}  // namespace kerncat
