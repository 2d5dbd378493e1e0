#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

#include "kerncat/dtype.hpp"

namespace kerncat::reference {

/// The relative error that the accuracy contract allows a step in f32.
inline constexpr double tolerance = 1e-5;

/// An element as it lay in an input.
struct Original {
  DType dtype = DType::f32;
  std::uint32_t bits = 0;
};

/// An element's true value, and every result that the accuracy contract allows for it.
struct Estimate {
  double value = 0;
  double low = HUGE_VAL;  ///< Above `high` where no number is allowed.
  double high = -HUGE_VAL;
  bool may_be_nan = false;
  std::optional<Original> original;  ///< Set while the element has only been moved.

  [[nodiscard]] static Estimate exactly(double value);

  /// A number that a kernel holds in f32, which rounds a long one and may flush a denormal to zero.
  [[nodiscard]] static Estimate in_f32(double value);

  /// For where the contract promises nothing, such as ∞ − ∞.
  [[nodiscard]] static Estimate anything(double value);

  [[nodiscard]] bool has_numbers() const { return low <= high; }
  [[nodiscard]] bool is_finite() const { return !may_be_nan && std::isfinite(low) && std::isfinite(high); }
  [[nodiscard]] bool allows(double result) const;

  void allow(double result);

  /// Allows an error of `relative` times the result plus `absolute`, and an overflow of f32.
  [[nodiscard]] Estimate widened(double relative, double absolute) const;

  /// What a store to `dtype` may leave. The true value is rounded too.
  [[nodiscard]] Estimate rounded(DType dtype) const;
};

}  // namespace kerncat::reference
