#include "differences.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace kerncat::conformance {

double check_close(const std::string& what, const Numbers& got, const Numbers& expected, Bound bound) {
  std::string fault;
  if (got.size() != expected.size()) fault = fmt::format("{} elements instead of {}", got.size(), expected.size());
  double largest = 0;
  for (std::size_t i = 0; i < std::min(got.size(), expected.size()); ++i) {
    if (got[i] == expected[i] || (std::isnan(got[i]) && std::isnan(expected[i]))) continue;
    const bool finite = std::isfinite(got[i]) && std::isfinite(expected[i]);
    const double difference = finite ? std::abs(got[i] - expected[i]) : std::numeric_limits<double>::infinity();
    largest = std::max(largest, difference);
    if (fault.empty() && (!finite || difference > bound.absolute + bound.relative * std::abs(expected[i]))) {
      fault = fmt::format("element {} is {} instead of {}", i, got[i], expected[i]);
    }
  }
  CHECK_MESSAGE(fault.empty(), what, ": ", fault);
  return largest;
}

void check_run(const std::string& steps, const std::string& view, const Numbers& input, const Numbers& expected,
               Bound bound) {
  check_close(steps + " on " + view, run(steps, view, input), expected, bound);
}

void Differences::add(const std::string& tool, const std::string& kind, double difference) {
  Row& row = rows_[{tool, kind}];
  ++row.cases;
  row.largest = std::max(row.largest, difference);
}

void Differences::print() const {
  fmt::print("On {}:\n\n| Tool | Kind | Cases | Largest difference |\n|---|---|---|---|\n", server().profile().name);
  for (const auto& [key, row] : rows_)
    fmt::print("| {} | {} | {} | {:.2g} |\n", key.first, key.second, row.cases, row.largest);
}

}  // namespace kerncat::conformance
