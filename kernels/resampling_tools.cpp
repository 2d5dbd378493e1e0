#include "resampling_tools.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "kerncat/internal/integer.hpp"
#include "resampling_filters.hpp"
#include "resampling_positions.hpp"
#include "resampling_table.hpp"

namespace kerncat {
namespace {

/// OpenCV inverts the scale, which can differ in the last bit from dividing the lengths the other way.
double opencv_step(const AxisResize& axis) { return 1 / axis.scale(); }

struct TwoTaps {
  std::int64_t first = 0;
  double second_weight = 0;
};

TwoTaps opencv_linear_taps(const AxisResize& axis, double output, Arithmetic arithmetic) {
  double position = (output + 0.5) * opencv_step(axis) - 0.5;
  if (arithmetic == Arithmetic::opencv) position = static_cast<float>(position);
  return {static_cast<std::int64_t>(std::floor(position)), position - std::floor(position)};
}

TwoTaps opencv_area_taps(const AxisResize& axis, double output) {
  const double first = std::floor(output * opencv_step(axis));
  const auto past = static_cast<float>(output + 1 - (first + 1) * axis.scale());
  return {static_cast<std::int64_t>(first), past <= 0 ? 0 : past - std::floor(past)};
}

}  // namespace

AxisTable pillow_nearest_table(const AxisResize& axis, DType dtype) {
  // Rounding errors decide ties. Pillow multiplies for 16-bit images, and keeps a running sum for the others.
  if (dtype == DType::u16) {
    return one_tap_table(axis, [&](std::int64_t output) { return (static_cast<double>(output) + 0.5) * axis.step(); });
  }
  double position = axis.step() / 2;
  return one_tap_table(axis, [&](std::int64_t) { return std::exchange(position, position + axis.step()); });
}

AxisTable opencv_nearest_table(const AxisResize& axis) {
  return one_tap_table(axis,
                       [step = opencv_step(axis)](std::int64_t output) { return static_cast<double>(output) * step; });
}

AxisTable torch_nearest_table(const AxisResize& axis, bool exact) {
  const auto step = static_cast<float>(axis.step());
  const float bias = exact ? 0.5F : 0.0F;
  return one_tap_table(axis, [&](std::int64_t output) { return (static_cast<float>(output) + bias) * step; });
}

AxisTable onednn_nearest_table(const AxisResize& axis) {
  const auto from = static_cast<float>(axis.input);
  const auto to = static_cast<float>(axis.output);
  return one_tap_table(
      axis, [&](std::int64_t output) { return std::round((static_cast<float>(output) + 0.5F) * from / to - 0.5F); });
}

bool pillow_goes_vertical_first(Tool version, const AxisResize& x, const AxisResize& y) {
  if (y.output >= y.input) return false;
  if (version == Tool::pillow12) return y.input > 100 * x.input;
  return y.input - y.output > 2 * (x.input - x.output);
}

bool opencv_takes_two_taps(Filter filter, std::span<const AxisResize> axes) {
  const auto grows = [](const AxisResize& axis) { return axis.scale() > 1; };
  return filter == Filter::linear || (filter == Filter::area && std::ranges::any_of(axes, grows));
}

AxisTable opencv_two_tap_table(const AxisResize& axis, Filter filter, Arithmetic arithmetic) {
  const bool fixed_point = arithmetic == Arithmetic::opencv;
  const bool merges_edges = !fixed_point || axis.axis == Axis::x;
  const double unit = unit_of(arithmetic);
  const auto quantised = [&](float weight) { return std::nearbyint(weight * unit); };

  TableBuilder table(axis, 2);
  for (std::int64_t output = 0; output < axis.output; ++output) {
    const auto at = static_cast<double>(output);
    const auto [first, second] =
        filter == Filter::area ? opencv_area_taps(axis, at) : opencv_linear_taps(axis, at, arithmetic);
    if (merges_edges && (first < 0 || first >= axis.input - 1)) {
      table.add_pixel(first, unit);
    } else if (fixed_point) {
      table.add(first, std::array{quantised(1 - static_cast<float>(second)), quantised(static_cast<float>(second))});
    } else {
      table.add(first, std::array{1 - second, second});
    }
  }
  return table.finish();
}

AxisTable opencv_area_table(const AxisResize& axis) { return area_table(axis, 1e-3); }

AxisTable torch_area_table(const AxisResize& axis) {
  TableBuilder table(axis, ceil_div(axis.input, axis.output) + 1);
  std::vector<double> weights;
  for (std::int64_t output = 0; output < axis.output; ++output) {
    const std::int64_t first = output * axis.input / axis.output;
    const std::int64_t count = ceil_div((output + 1) * axis.input, axis.output) - first;
    weights.assign(static_cast<std::size_t>(count), 1 / static_cast<double>(count));
    table.add(first, weights);
  }
  return table.finish();
}

AxisTable torch_kernel_table(const AxisResize& axis, const ResizeRules& rules) {
  Positions positions = positions_of(axis, rules);
  if (rules.antialias) {
    // Aligned corners change only the spacing here: the centres stay at half pixels.
    positions = {.rise = positions.rise, .run = positions.run};
  }
  return kernel_table(axis, rules, positions, positions.rise / positions.run, Arithmetic::real);
}

}  // namespace kerncat
