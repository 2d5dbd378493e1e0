#pragma once

#include "fuse.hpp"
#include "kerncat/program.hpp"

namespace kerncat {

/// Resolves fused kernels for a device, and places their results in scratch memory. A kernel that only a general
/// descriptor matches is split where that lets tuned ones do its work, or where one axis at a time is much less work.
/// The kernels of a batch are merged into as few ragged dispatches as their images allow.
[[nodiscard]] std::vector<Stage> schedule(const Catalog& catalog, Fused fused, const Demands& demands,
                                          const DeviceProfile& profile);

}  // namespace kerncat
