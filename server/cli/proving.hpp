#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "kerncat/server.hpp"

namespace kerncat::cli {

struct Report {
  std::vector<Problem> problems;
  std::size_t tests = 0;
  std::size_t comparisons = 0;
  std::vector<std::string> not_run;  ///< The ids of descriptors that no test or comparison reached.
};

/// Runs the pack's tests, and compares each of its descriptors for a built-in operation with the general kernel.
/// Every output lies between guard bytes. The server's catalog must be `base` with the pack.
[[nodiscard]] Report prove(Server& server, const Pack& pack, const Catalog& base);

}  // namespace kerncat::cli
