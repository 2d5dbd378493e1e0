#pragma once

#include "fusion.hpp"
#include "kerncat/program.hpp"

namespace kerncat {

/// Resolves fused kernels for a device, and places their results in scratch memory. A kernel that only a general
/// descriptor matches is split where that lets tuned ones do its work, or where one axis at a time is much less work.
[[nodiscard]] std::vector<Stage> schedule(const Catalog& catalog, Fusion::Result fused, const Demands& demands,
                                          const DeviceProfile& profile);

}  // namespace kerncat
