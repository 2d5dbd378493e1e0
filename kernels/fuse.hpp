#pragma once

#include <vector>

#include "kerncat/catalog.hpp"
#include "kerncat/program.hpp"
#include "kernel.hpp"

namespace kerncat {

/// A pipeline as kernels, for no device yet.
struct Fused {
  /// For a batch: the kernels that each image takes alone. The last of each stores to its row of `gathered`.
  std::vector<std::vector<Kernel>> images;

  /// The output, or else an array at the start of scratch memory that `kernels` go on from.
  Operand gathered;

  std::vector<Kernel> kernels;
  View output;
  std::vector<Letterbox> letterboxes;
};

[[nodiscard]] Fused fuse(const Catalog& catalog, const Pipeline& pipeline, const Signature& signature);

}  // namespace kerncat
