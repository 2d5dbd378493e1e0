// Help on steps, made from the catalog's operations so that a pack's steps have it too.
#pragma once

#include <string>

#include "kerncat/catalog.hpp"

namespace kerncat::cli {

/// A line for each step, with its summary.
[[nodiscard]] std::string list_steps(const Catalog& catalog);

/// The operation's summary, then each key with what it takes and its default.
[[nodiscard]] std::string describe(const Operation& operation);

}  // namespace kerncat::cli
