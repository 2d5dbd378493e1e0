#pragma once

#include "arguments.hpp"
#include "terminal.hpp"

namespace kerncat::cli {

struct BenchOptions {
  Words inputs;
  std::string output;
  Work work;
  std::string device;
  double fps = 0;  ///< If not 0, launches only this often, as for live video.
  bool host = false;
  bool sweep = false;
  bool json = false;
};

/// `kerncat bench`: times the steps on random data. A sweep fails if a variant does not run, or gives another result.
[[nodiscard]] Exit bench(const Catalog& catalog, const BenchOptions& options);

}  // namespace kerncat::cli
