#pragma once

#include <cstdint>
#include <vector>

#include "kernel.hpp"

namespace kerncat {

/// Kernels that run in order, each reading the result of the one before.
using Parts = std::vector<Kernel>;

/// A filter as one pass for each axis that it changes; any other kernel as it is.
[[nodiscard]] Parts split_by_axis(const Kernel& kernel);

/// Adds copies before and after, where needed, so that the cores work between gapless rows of one layout.
[[nodiscard]] Parts with_plain_rows(Parts parts, const View& dst);

/// The ways to run a filter in several dispatches, those that move the least memory first.
[[nodiscard]] std::vector<Parts> ways_to_split(const Kernel& kernel, const View& dst, bool only_by_axis);

/// The taps of one output element, over all axes together.
[[nodiscard]] double window_of(const Kernel& kernel);

}  // namespace kerncat
