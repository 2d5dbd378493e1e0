#pragma once

#include <vector>

#include "kerncat/program.hpp"

namespace kerncat::cli {

/// A pipeline, and the arrays and pin that it is planned with.
struct Case {
  Pipeline pipeline;
  Signature signature;

  [[nodiscard]] std::string text() const;
};

/// Bytes before an output that no kernel may touch. Any device can bind a buffer at this offset.
inline constexpr std::int64_t guard_bytes = 256;

/// Cases that a descriptor of a built-in operation takes as one stage, in sizes that are no multiple of a threadgroup.
/// They are the same on every run. There are none if the descriptor's conditions are too narrow to meet by chance.
[[nodiscard]] std::vector<Case> awkward_cases(const Catalog& catalog, const Descriptor& descriptor,
                                              const DeviceProfile& profile);

}  // namespace kerncat::cli
