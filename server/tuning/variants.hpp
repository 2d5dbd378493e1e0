// Finding, timing and checking the ways to run some steps: what the tuner and `kerncat bench --sweep` have in common.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "difference.hpp"
#include "testbed.hpp"

namespace kerncat::tuning {

struct Variant {
  Demands demands;
  Program program;
  bool is_default = false;

  std::optional<Prepared> prepared;
  std::string error;  ///< Why there is no `prepared`.
  double microseconds = std::numeric_limits<double>::infinity();
  Difference difference;  ///< From the default's output.

  [[nodiscard]] bool is_sound() const { return prepared && difference.tolerable; }
};

/// The program in which a descriptor runs with a tile, if they match.
using Planner = std::function<std::optional<Program>(const Demands&)>;

/// Each distinct program that `plan_with` makes of a descriptor of one of `operations` and a combination of its tunable
/// values. What `fixed` demands stays so. One of them is `standard`, which is the default.
[[nodiscard]] std::vector<Variant> variants_of(const Catalog& catalog, const std::vector<std::string>& operations,
                                               const Demands& fixed, const Program& standard, const Planner& plan_with);

/// Compiles the variants, times each briefly, compares their outputs with the default's, and sorts them fastest first.
/// Throws only if the default does not run.
void measure(Server& server, Testbed& testbed, std::vector<Variant>& variants);

/// "core/blur.tile rows=4 threads=128".
[[nodiscard]] std::string label_of(const std::string& descriptor, const Values& tile);

}  // namespace kerncat::tuning
