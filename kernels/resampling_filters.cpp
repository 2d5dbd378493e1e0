#include "resampling_filters.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "resampling_table.hpp"

// Pillow's bits depend on the order of these floating-point operations and on the precision of their constants.

namespace kerncat {
namespace {

// Without SSE4.1, `std::floor` and `std::round` are library calls, which a batch would make for every weight.
std::int64_t floor_of(double value) {
  const auto whole = static_cast<std::int64_t>(value);
  return static_cast<double>(whole) > value ? whole - 1 : whole;
}

std::int64_t ceil_of(double value) { return -floor_of(-value); }
double half_away(double value) {
  return static_cast<double>(static_cast<std::int64_t>(value + (value < 0 ? -0.5 : 0.5)));
}

/// Exactly 0 at the other integers, so that an unchanged axis has one tap.
double sinc(double t) {
  if (t == std::trunc(t)) return t == 0 ? 1 : 0;
  return std::sin(t * std::numbers::pi) / (t * std::numbers::pi);
}

double cubic(double t, double a) {
  if (t < 1) return ((a + 2) * t - (a + 3)) * t * t + 1;
  return (((t - 5) * t + 8) * t - 4) * a;
}

double support_of(const ResizeRules& rules) {
  switch (rules.filter) {
    case Filter::box: return 0.5;
    case Filter::cubic: return 2;
    case Filter::lanczos: return rules.lanczos_lobes;
    default: return 1;
  }
}

double kernel_at(double offset, const ResizeRules& rules) {
  if (rules.filter == Filter::linear) return std::max(1 - std::abs(offset), 0.0);
  if (rules.filter == Filter::box) return offset > -0.5 && offset <= 0.5 ? 1 : 0;
  const double t = std::abs(offset);
  if (t >= support_of(rules)) return 0;
  switch (rules.filter) {
    case Filter::cubic: return cubic(t, rules.cubic_a);
    case Filter::lanczos: return sinc(t) * sinc(t / rules.lanczos_lobes);
    default:
      return t == 0 ? 1 : sinc(t) * (double{0.54F} + double{0.46F} * std::cos(t * std::numbers::pi));  // Hamming.
  }
}

}  // namespace

AxisTable kernel_table(const AxisResize& axis, const ResizeRules& rules, const Positions& positions, double step,
                       Arithmetic arithmetic) {
  const double width = rules.antialias ? std::max(step, 1.0) : 1;
  const double inverse_width = 1 / width;
  const double reach = support_of(rules) * width;
  const double spacing = positions.rise / positions.run;
  const double unit = unit_of(arithmetic);
  const auto inside = [&](std::int64_t pixel) { return std::clamp<std::int64_t>(pixel, 0, axis.input - 1); };

  TableBuilder table(axis, ceil_of(2 * reach));
  std::vector<double> weights;
  for (std::int64_t output = 0; output < axis.output; ++output) {
    const double centre = (static_cast<double>(output) + positions.bias) * spacing + positions.origin;
    std::int64_t begin = floor_of(centre - reach + 0.5);
    std::int64_t end = floor_of(centre + reach + 0.5);
    const std::int64_t first = inside(begin);
    weights.assign(static_cast<std::size_t>(inside(end - 1) - first + 1), 0);
    if (rules.exclude_outside) {
      begin = std::max<std::int64_t>(begin, 0);
      end = std::min(end, axis.input);
    }

    double sum = 0;
    for (std::int64_t pixel = begin; pixel < end; ++pixel) {
      const double weight = kernel_at((static_cast<double>(pixel) - centre + 0.5) * inverse_width, rules);
      weights[static_cast<std::size_t>(inside(pixel) - first)] += weight;
      sum += weight;
    }
    if (sum == 0) {  // Every tap that has a weight was excluded.
      table.add_pixel(floor_of(centre), unit);
      continue;
    }
    for (double& weight : weights)
      weight = arithmetic == Arithmetic::pillow ? half_away(weight / sum * unit) : weight / sum;
    table.add(first, weights);
  }
  return table.finish(positions.rise < 0);
}

AxisTable area_table(const AxisResize& axis, double sliver) {
  const auto input = static_cast<double>(axis.input);
  TableBuilder table(axis, ceil_of(axis.step()) + 1);
  std::vector<double> weights;
  for (std::int64_t output = 0; output < axis.output; ++output) {
    const double left = static_cast<double>(output) * axis.from / axis.to;
    const double right = std::min(static_cast<double>(output + 1) * axis.from / axis.to, input);
    weights.clear();
    for (std::int64_t pixel = floor_of(left); pixel < ceil_of(right); ++pixel) {
      const double overlap =
          std::min(right, static_cast<double>(pixel + 1)) - std::max(left, static_cast<double>(pixel));
      weights.push_back(overlap > sliver ? overlap / (right - left) : 0);
    }
    table.add(floor_of(left), weights);
  }
  return table.finish();
}

}  // namespace kerncat
