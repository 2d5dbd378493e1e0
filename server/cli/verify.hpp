// The commands of catalog-inspect for the author of a pack.
#pragma once

#include "arguments.hpp"
#include "terminal.hpp"

namespace kerncat::cli {

struct DraftOptions {
  std::string module;
  std::string entry_point = "main";
};

struct VerifyOptions {
  std::string pack;
  bool run = false;
  bool alone = false;  ///< Against an empty catalog, as the built-in pack itself must be.
  std::string device;
};

[[nodiscard]] Exit draft(const Catalog& catalog, const DraftOptions& options);

/// Prints every problem, and fails if there is one. `packs` are those that the pack builds on.
[[nodiscard]] Exit verify(const Words& packs, const VerifyOptions& options, bool json);

}  // namespace kerncat::cli
