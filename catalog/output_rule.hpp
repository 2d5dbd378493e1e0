#pragma once

#include <optional>

#include "kerncat/internal/expression.hpp"

namespace kerncat {

/// An operation's `output_extents`. Operand 0 is the first input, and parameters are numbered as the operation has
/// them.
struct OutputRule {
  PerAxis<std::optional<Expression>> extents;
};

}  // namespace kerncat
