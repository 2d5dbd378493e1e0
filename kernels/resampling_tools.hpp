#pragma once

#include <span>

#include "resampling.hpp"
#include "resampling_rules.hpp"
#include "resampling_sizes.hpp"

// Where a tool departs from the plain formulas, down to the precision in which it finds a pixel.

namespace kerncat {

[[nodiscard]] AxisTable pillow_nearest_table(const AxisResize& axis, DType dtype);
[[nodiscard]] AxisTable opencv_nearest_table(const AxisResize& axis);
[[nodiscard]] AxisTable torch_nearest_table(const AxisResize& axis, bool exact);
[[nodiscard]] AxisTable onednn_nearest_table(const AxisResize& axis);

/// Whether Pillow resamples the columns before the rows.
[[nodiscard]] bool pillow_goes_vertical_first(Tool version, const AxisResize& x, const AxisResize& y);

/// Whether OpenCV takes two taps on each axis: for linear, and for area as soon as either axis grows.
[[nodiscard]] bool opencv_takes_two_taps(Filter filter, std::span<const AxisResize> axes);
[[nodiscard]] AxisTable opencv_two_tap_table(const AxisResize& axis, Filter filter, Arithmetic arithmetic);
[[nodiscard]] AxisTable opencv_area_table(const AxisResize& axis);

/// Adaptive average pooling: the plain mean of every pixel that the output's cell touches.
[[nodiscard]] AxisTable torch_area_table(const AxisResize& axis);
[[nodiscard]] AxisTable torch_kernel_table(const AxisResize& axis, const ResizeRules& rules);

}  // namespace kerncat
