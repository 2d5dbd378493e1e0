// What both programs take from their command lines, and the library's values for it.
#pragma once

#include <string>
#include <vector>

#include "kerncat/catalog.hpp"
#include "kerncat/program.hpp"

namespace kerncat::cli {

using Words = std::vector<std::string>;

/// The steps to take, and what is demanded of their kernels.
struct Work {
  Words steps;
  std::string pin;
  std::string threadgroup;  ///< "32x4x1".
  Words tile;               ///< Each "NAME=VALUE".

  [[nodiscard]] Pipeline pipeline() const;
  [[nodiscard]] Demands demands() const;
};

/// The built-in catalog, with the packs on KERNCAT_PACK_PATH and then those in these folders. A folder counts once,
/// and `left_out` not at all.
[[nodiscard]] Catalog catalog_with(const Words& packs, const std::string& left_out = "");

/// `output` may be empty.
[[nodiscard]] Signature signature_of(const Words& inputs, const std::string& output, const Work& work);

/// The id of the descriptor that runs each stage of a program that matched.
[[nodiscard]] Words descriptors_of(const Program& program);

/// Throws if a program matched without the pinned descriptor, since no stage has its operation.
void check_pin(const Program& program, const Demands& demands);

/// Throws if there is none, listing those that there are.
[[nodiscard]] const Operation& operation_named(const Catalog& catalog, std::string_view name);

}  // namespace kerncat::cli
