#pragma once

#include "arguments.hpp"
#include "terminal.hpp"

namespace kerncat::cli {

struct BenchOptions {
  Words inputs;
  Work work;
  std::string device;
  bool sweep = false;
  bool json = false;
};

/// `kerncat bench`: times the steps on random data. A sweep fails if a variant does not run, or gives another result.
[[nodiscard]] Exit bench(const Catalog& catalog, const BenchOptions& options);

}  // namespace kerncat::cli
