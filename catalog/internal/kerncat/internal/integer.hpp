#pragma once

#include <cstdint>
#include <limits>
#include <optional>

namespace kerncat {

/// For a >= 0 and b > 0.
constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return a / b + (a % b != 0 ? 1 : 0); }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return ceil_div(a, b) * b; }

/// Empty on overflow.
constexpr std::optional<std::int64_t> checked_add(std::int64_t a, std::int64_t b) {
  using Limits = std::numeric_limits<std::int64_t>;
  if (b > 0 ? a > Limits::max() - b : a < Limits::min() - b) return std::nullopt;
  return a + b;
}

/// Empty on overflow.
constexpr std::optional<std::int64_t> checked_multiply(std::int64_t a, std::int64_t b) {
  if (a == 0 || b == 0) return 0;
  const auto product = static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
  if (b == -1 ? a == std::numeric_limits<std::int64_t>::min() : product / b != a) return std::nullopt;
  return product;
}

}  // namespace kerncat
