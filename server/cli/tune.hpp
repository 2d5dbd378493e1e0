#pragma once

#include "arguments.hpp"
#include "terminal.hpp"

namespace kerncat::cli {

struct TuneCommand {
  Words inputs;
  std::string output;
  Work work;
  std::string device;
  bool dry_run = false;
  bool json = false;
};

/// `kerncat tune`. It fails if a kernel does not compile or gives another result, but still stores a sound winner.
[[nodiscard]] Exit tune(const Catalog& catalog, const TuneCommand& command);

}  // namespace kerncat::cli
