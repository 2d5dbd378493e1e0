// Steps whose operation a pack defines.
#pragma once

#include <vector>

#include "fusion.hpp"
#include "kerncat/descriptor.hpp"
#include "splits.hpp"

namespace kerncat {

void add_foreign_step(Fusion& fusion, const Operation& operation, const Arguments& arguments);

/// Gives a query the operation's operand names, parameters and reductions.
void describe_foreign(Query& query, const Foreign& foreign);

/// The ways to run a Foreign kernel that stores to `dst`, with the fewest copies first: as it is, and then between
/// copies to and from the dtype, channels and layout that each of `descriptors` takes. There is at least one.
[[nodiscard]] std::vector<Parts> ways_to_run(const Kernel& kernel, const View& dst,
                                             std::span<const std::shared_ptr<const Descriptor>> descriptors);

}  // namespace kerncat
