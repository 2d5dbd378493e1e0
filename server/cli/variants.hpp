#pragma once

#include <string>
#include <vector>

#include "kerncat/program.hpp"

namespace kerncat::cli {

struct Variant {
  Demands demands;
  bool is_default = false;  ///< It is what the matcher picks for the signature as given.
};

/// Each distinct way to run a pipeline: every descriptor that matches a stage, with every combination of its tunable
/// values that matches too. What the signature demands stays fixed. One of them is the default.
[[nodiscard]] std::vector<Variant> variants_of(const Catalog& catalog, const Pipeline& pipeline,
                                               const Signature& signature, const DeviceProfile& profile);

}  // namespace kerncat::cli
