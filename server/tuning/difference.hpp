#pragma once

#include "kerncat/tensor.hpp"

namespace kerncat::tuning {

struct Difference {
  double largest = 0;  ///< Infinite where only one side is a number.

  /// Whether two kernels that each keep the accuracy contract could differ by that much.
  bool tolerable = true;
};

/// Compares every element of two dense tensors with the same view.
[[nodiscard]] Difference difference_between(const HostTensor& expected, const HostTensor& got);

}  // namespace kerncat::tuning
