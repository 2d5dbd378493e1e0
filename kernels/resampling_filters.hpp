#pragma once

#include "resampling.hpp"
#include "resampling_positions.hpp"
#include "resampling_rules.hpp"
#include "resampling_sizes.hpp"

namespace kerncat {

/// The rules' kernel, centred on each position and normalised. Antialiasing widens it by `step` where that exceeds 1.
[[nodiscard]] AxisTable kernel_table(const AxisResize& axis, const ResizeRules& rules, const Positions& positions,
                                     double step, Arithmetic arithmetic);

/// Each source pixel weighs the share of the output's cell that it covers. One that covers no more than `sliver` of a
/// pixel's width weighs nothing.
[[nodiscard]] AxisTable area_table(const AxisResize& axis, double sliver = 0);

}  // namespace kerncat
