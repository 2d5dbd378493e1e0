#pragma once

#include <optional>

#include "kerncat/internal/specialization.hpp"

namespace kerncat {

/// An operation's `output_extents` and `reductions`. Operand 0 is the first input, and parameters are numbered as the
/// operation has them.
struct OutputRule {
  PerAxis<std::optional<Expression>> extents;
  std::vector<ReductionRule> reductions;
};

}  // namespace kerncat
