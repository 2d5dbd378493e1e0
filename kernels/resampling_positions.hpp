#pragma once

#include <cstdint>

#include "resampling_rules.hpp"
#include "resampling_sizes.hpp"

namespace kerncat {

/// Where the outputs of an axis lie in the source, whose pixel j spans [j, j + 1):
/// output o is centred on (o + bias) · rise / run + origin.
struct Positions {
  double bias = 0.5;
  double rise = 1;
  double run = 1;
  double origin = 0;

  /// Divides last, so that a position that can be represented comes out exactly.
  [[nodiscard]] double centre(std::int64_t output) const {
    return (static_cast<double>(output) + bias) * rise / run + origin;
  }

  /// The source pixel that `rounding` picks, which may lie outside. Worked out in integers where the terms allow.
  [[nodiscard]] std::int64_t nearest(std::int64_t output, Rounding rounding) const;
};

[[nodiscard]] Positions positions_of(const AxisResize& axis, const ResizeRules& rules);

}  // namespace kerncat
