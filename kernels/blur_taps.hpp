#pragma once

#include <span>
#include <vector>

#include "kerncat/operation.hpp"
#include "kerncat/view.hpp"

namespace kerncat {

/// The weights of a blur along one axis.
struct BlurTaps {
  std::vector<double> weights;  ///< 2 · radius + 1 of them.
  bool rounds_half_up = false;  ///< The step promises OpenCV's u8 bits, which its weights make exact in f32.
};

/// An odd number of weights that sum to 1.
void fill_gaussian(std::span<double> weights, double sigma);

/// For a `blur`, `box` or `blur_pass` step whose input has `dtype`, unpacked.
[[nodiscard]] BlurTaps blur_taps_of(const Arguments& arguments, DType dtype);

/// Whether a filtering step weights colour by alpha, from its `alpha` and `like` keys and its unpacked input.
[[nodiscard]] bool weights_by_alpha(const Arguments& arguments, const View& source);

}  // namespace kerncat
