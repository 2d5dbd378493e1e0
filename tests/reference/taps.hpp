#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace kerncat::reference {

struct Tap {
  static constexpr std::int64_t fill = -1;  ///< The index of a constant border.

  std::int64_t index = 0;
  double weight = 0;
};

/// Every tap in the support of one output along one axis, also those on its very edge, which weigh nothing.
using TapsOf = std::function<std::vector<Tap>(std::int64_t output)>;

[[nodiscard]] std::vector<double> gaussian(std::int64_t radius, double sigma);

/// An odd number of weights, centred on each output.
[[nodiscard]] TapsOf centred_taps(std::vector<double> weights, std::int64_t length, std::string border);

struct ResizeRule {
  std::string filter = "linear";
  bool antialias = false;
  bool drops_outside = false;  ///< Taps past the edges are left out, as in Pillow, rather than replicating the edge.
  double cubic_a = -0.75;
};

/// For every filter but nearest.
[[nodiscard]] TapsOf resize_taps(const ResizeRule& rule, std::int64_t from, std::int64_t to);

}  // namespace kerncat::reference
