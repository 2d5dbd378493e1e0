#include "reference/estimate.hpp"

#include <algorithm>
#include <limits>

#include "reference/elements.hpp"

namespace kerncat::reference {
namespace {

constexpr double largest_f32 = std::numeric_limits<float>::max();
constexpr double smallest_f32 = std::numeric_limits<float>::min();

/// An integer may lie this far from the true value.
constexpr double integer_tolerance = 0.6;

/// The least value of `dtype` that is at most one unit in the last place under `bound`.
double one_place_under(double bound, DType dtype) {
  if (!std::isfinite(bound)) return bound;
  const double limit = bound - last_place(bound, dtype);
  const double unit = last_place(limit, dtype);
  return nearest(std::ceil(limit / unit) * unit, dtype);
}

}  // namespace

Estimate Estimate::exactly(double value) {
  Estimate estimate{.value = value};
  estimate.allow(value);
  return estimate;
}

Estimate Estimate::in_f32(double value) {
  Estimate estimate = exactly(value);
  estimate.allow(std::abs(value) > largest_f32 ? nearest(value, DType::f32) : static_cast<float>(value));
  if (std::abs(value) < smallest_f32) estimate.allow(0);
  return estimate;
}

Estimate Estimate::anything(double value) {
  return {.value = value, .low = -HUGE_VAL, .high = HUGE_VAL, .may_be_nan = true};
}

bool Estimate::allows(double result) const { return std::isnan(result) ? may_be_nan : low <= result && result <= high; }

void Estimate::allow(double result) {
  may_be_nan = may_be_nan || std::isnan(result);
  if (result < low) low = result;
  if (result > high) high = result;
}

Estimate Estimate::widened(double relative, double absolute) const {
  Estimate wider{.value = value, .may_be_nan = may_be_nan};
  if (!has_numbers()) return wider;
  wider.low = std::isfinite(low) ? low - relative * std::abs(low) - absolute : low;
  wider.high = std::isfinite(high) ? high + relative * std::abs(high) + absolute : high;
  if (wider.low < -largest_f32) wider.low = -HUGE_VAL;
  if (wider.high > largest_f32) wider.high = HUGE_VAL;
  return wider;
}

Estimate Estimate::rounded(DType dtype) const {
  if (original && original->dtype == dtype) return *this;
  Estimate result{.value = nearest(value, dtype)};
  if (may_be_nan) result.allow(nearest(std::nan(""), dtype));
  if (!has_numbers()) return result;
  result.allow(nearest(low, dtype));
  result.allow(nearest(high, dtype));
  if (dtype == DType::f32 || (low == high && (low == result.value || !is_floating(dtype)))) return result;

  if (is_floating(dtype)) {
    result.allow(one_place_under(low, dtype));
    result.allow(-one_place_under(-high, dtype));
  } else {
    const bool adds_f32_bound = size_of(dtype) > 1;
    result.allow(nearest(std::ceil((adds_f32_bound ? low : value) - integer_tolerance), dtype));
    result.allow(nearest(std::floor((adds_f32_bound ? high : value) + integer_tolerance), dtype));
  }
  return result;
}

}  // namespace kerncat::reference
