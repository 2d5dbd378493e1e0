#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kerncat/pipeline.hpp"
#include "reference/elements.hpp"
#include "reference/estimate.hpp"

namespace kerncat::reference {

/// How an output compares with the reference.
struct Verdict {
  std::int64_t checked = 0;
  std::int64_t wrong = 0;
  std::int64_t unbounded = 0;  ///< Elements that the contract allows to be anything, which so prove nothing.
  double largest_error = 0;    ///< From the true value rounded to the output's dtype, over finite, bounded elements.
  std::string first_wrong;     ///< A line for each of the first few: its index, its value and what is allowed.

  explicit operator bool() const { return wrong == 0; }
};

/// What a pipeline must compute, in plain double precision and with no code of the product's.
///
/// Elements are worked out when they are asked for, so a sample of a huge output is cheap, and partial sums are kept,
/// so a whole small one is too. One thread may use it at a time.
class Oracle {
 public:
  /// The pipeline is one that `plan` accepts; a step or key that the reference does not model throws
  /// `std::invalid_argument`. `held` is the output before the launch, for `sum`. The bytes must outlive the oracle.
  Oracle(const Pipeline& pipeline, const std::vector<Array>& inputs, const std::optional<Array>& held = {});

  /// Packed RGBA8 counts as four channels.
  [[nodiscard]] const Extents& extents() const { return extents_; }
  [[nodiscard]] DType dtype() const { return dtype_; }

  /// An element before it is stored.
  [[nodiscard]] Estimate at(const Extents& index) const { return at_(index); }

  /// Compares every element. The output may have any dtype and view, but must have the oracle's extents.
  [[nodiscard]] Verdict check(const Array& output) const;

  /// Compares `samples` elements at seeded random positions, a quarter of them on edges and corners.
  [[nodiscard]] Verdict check_sample(const Array& output, std::int64_t samples, std::uint64_t seed = 0) const;

  /// The same for an output that is too large to bring to the host: only its view, and a way to get an element.
  using Bits = std::function<std::uint32_t(const Extents&)>;
  [[nodiscard]] Verdict check_sample(const Array& output, const Bits& bits_at, std::int64_t samples,
                                     std::uint64_t seed) const;

 private:
  [[nodiscard]] Verdict check_each(const Array& output, const Bits& bits_at, std::int64_t count,
                                   const std::function<Extents(std::int64_t)>& index_at) const;

  Extents extents_;
  DType dtype_;
  std::function<Estimate(const Extents&)> at_;
};

}  // namespace kerncat::reference
