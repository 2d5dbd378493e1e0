#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kerncat/match.hpp"
#include "kerncat/pipeline.hpp"

namespace kerncat {

/// The arrays that a pipeline runs on.
struct Signature {
  /// The steps start from the first. A binary step names another by its index: "add:input=1".
  std::vector<View> inputs;

  /// Where the result goes, in any dtype, layout and strides. Without it, a dense array as the steps describe it.
  std::optional<View> output;

  /// Binds the queries of the pinned descriptor's operation, or every query when no descriptor is pinned.
  Demands demands;

  bool operator==(const Signature&) const = default;
};

/// One query of a program, and its answer.
struct Stage {
  Query query;
  Resolution resolution;
  std::vector<std::string> steps;  ///< The names of the steps that it covers.
  std::string split;               ///< Why it is not part of the stage before; empty for the first.
};

/// A pipeline fused into as few queries as it can be, and resolved for one device.
struct Program {
  std::vector<Stage> stages;
  std::vector<View> inputs;
  View output;
  std::int64_t scratch_size = 0;  ///< Bytes.
  bool reads_output = false;      ///< A `sum` step uses what the output held.

  /// Whether every stage has a plan.
  explicit operator bool() const;

  /// A line for each dispatch, starting "dispatch ", or the refusals of the first stage that has no plan.
  [[nodiscard]] std::string explanation() const;
};

/// Needs no device. Bad steps and views throw; a stage that nothing matches does not.
[[nodiscard]] Program plan(const Catalog& catalog, const Pipeline& pipeline, const Signature& signature,
                           const DeviceProfile& profile);

/// A program of one query, whose operands say which buffers they are in.
[[nodiscard]] Program plan(const Catalog& catalog, const Query& query, const DeviceProfile& profile);

}  // namespace kerncat
