#pragma once

#include <string_view>

#include "kerncat/program.hpp"
#include "target.hpp"

namespace kerncat::fuzz {

/// Made once, since that takes longer than most plans.
[[nodiscard]] const DeviceProfile& typical_profile();

/// Lines of words, in which the views of the inputs are followed by "--" and then the steps.
[[nodiscard]] Texts command_lines();

/// Plans such a line. Requires that each word reads back from its text, and what `checked_plan` does.
Program checked_plan(const Catalog& catalog, std::string_view command_line, const DeviceProfile& profile);

/// Requires that every dispatch is within the device's limits, and every operand within its buffer.
Program checked_plan(const Catalog& catalog, const Pipeline& pipeline, const Signature& signature,
                     const DeviceProfile& profile);

}  // namespace kerncat::fuzz
