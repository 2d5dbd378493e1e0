#include "resampling_positions.hpp"

#include <cmath>

namespace kerncat {
namespace {

/// A position counted from the centre of pixel 0.
struct Split {
  std::int64_t whole = 0;
  double fraction = 0;
};

/// Small enough that the products in `split` fit 64 bits.
bool is_small_integer(double value) {
  return value == std::trunc(value) && std::abs(value) <= static_cast<double>(max_extent);
}

Split split(const Positions& positions, std::int64_t output) {
  const double twice_origin = 2 * positions.origin - 1;
  if (!is_small_integer(positions.rise) || !is_small_integer(positions.run) || !is_small_integer(twice_origin)) {
    const double position = positions.centre(output) - 0.5;
    return {static_cast<std::int64_t>(std::floor(position)), position - std::floor(position)};
  }
  const auto whole = [](double value) { return static_cast<std::int64_t>(value); };
  const std::int64_t numerator =
      (2 * output + whole(2 * positions.bias)) * whole(positions.rise) + whole(twice_origin) * whole(positions.run);
  const std::int64_t denominator = 2 * whole(positions.run);
  const std::int64_t remainder = (numerator % denominator + denominator) % denominator;
  return {(numerator - remainder) / denominator, static_cast<double>(remainder) / static_cast<double>(denominator)};
}

Positions fixed_at(double pixel) { return {.rise = 0, .origin = pixel + 0.5}; }

/// From the centre of one source pixel to that of another.
Positions spanning(double first, double last, double length) {
  return {.bias = 0, .rise = last - first, .run = length - 1, .origin = first + 0.5};
}

}  // namespace

std::int64_t Positions::nearest(std::int64_t output, Rounding rounding) const {
  const auto [whole, fraction] = split(*this, output);
  switch (rounding) {
    case Rounding::round_prefer_floor: return fraction > 0.5 ? whole + 1 : whole;
    case Rounding::round_prefer_ceil: return fraction >= 0.5 ? whole + 1 : whole;
    case Rounding::ceil: return fraction > 0 ? whole + 1 : whole;
    case Rounding::floor: break;
  }
  return whole;
}

Positions positions_of(const AxisResize& axis, const ResizeRules& rules) {
  const auto input = static_cast<double>(axis.input);
  const auto output = static_cast<double>(axis.output);
  const bool single = axis.output == 1;
  // ONNX spreads the outputs over the length as it was before truncation.
  const double length = axis.by_factor && rules.tool == Tool::onnx ? axis.unrounded_output() : output;

  Positions positions{.rise = axis.from, .run = axis.to};
  switch (rules.coordinates) {
    case Coordinates::half_pixel: break;
    case Coordinates::half_pixel_symmetric:
      positions.origin = input / 2 * (1 - output / axis.unrounded_output());
      break;
    case Coordinates::pytorch_half_pixel: return single ? fixed_at(0) : positions;
    case Coordinates::align_corners: return single ? fixed_at(0) : spanning(0, input - 1, length);
    case Coordinates::asymmetric: positions.bias = 0; [[fallthrough]];
    case Coordinates::tf_half_pixel_for_nn: positions.origin = 0.5; break;
    case Coordinates::tf_crop_and_resize: {
      const double first = axis.roi_start * (input - 1);
      const double last = axis.roi_end * (input - 1);
      return single ? fixed_at((first + last) / 2) : spanning(first, last, length);
    }
  }
  return positions;
}

}  // namespace kerncat
