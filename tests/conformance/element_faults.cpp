// Known faults of activations and of depth to space.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <optional>

#include "differences.hpp"

namespace kerncat::conformance {
namespace {

TEST_CASE("activations do not overflow to NaN") {
  const Numbers large{-100, -14, 25, 100};
  check_run("tanh", "f32:hw:1x4", large, {-1, -1, 1, 1}, {1e-5});
  check_run("gelu_tanh", "f32:hw:1x4", large, {0, 0, 25, 100}, {1e-3});

  // Far from 0, everything built on an exponential is a constant or the identity. Past 88, eˣ overflows f32.
  const Numbers far{-3e38, -1e20, -1e4, -89, -45, 45, 89, 1e4, 1e20, 3e38};
  const auto check = [&](const std::string& step, double below, std::optional<double> above = {}) {
    Numbers limits;
    for (const double x : far) limits.push_back(x < 0 ? below : above.value_or(x));
    check_run(step, "f32:w:10", far, limits, {1e-6, 1e-5});
  };
  check("tanh:a=2:b=3", -2, 2);
  check("logistic", 0, 1);
  check("hard_sigmoid:alpha=2:beta=0.5", 0, 1);
  check("elu:alpha=1", -1);
  for (const char* step : {"gelu", "gelu_tanh", "swish", "mish", "softplus", "softplus:alpha=4", "hard_swish"})
    check(step, 0);
}

/// What depth to space makes of a ramp of `channels` · `block`² values in one pixel.
Numbers spread(int channels, int block, std::string_view order) {
  Numbers numbers;
  for (int c = 0; c < channels; ++c) {
    for (int cell = 0; cell < block * block; ++cell)
      numbers.push_back(order == "dcr" ? cell * channels + c : c * block * block + cell);
  }
  return numbers;
}

TEST_CASE("the two channel orders are not confused") {
  check_run("depth_to_space:block=2:order=crd", "f32:nchw:1x8x1x1", ramp(8), ramp(8));
  check_run("depth_to_space:block=2:order=dcr", "f32:nchw:1x8x1x1", ramp(8), {0, 2, 4, 6, 1, 3, 5, 7});

  for (const char* order : {"dcr", "crd"}) {
    for (const int block : {2, 3, 4}) {
      const int depth = 3 * block * block;
      const std::string keys = fmt::format(":block={}:order={}", block, order);
      for (const char* layout : {"nchw", "nhwc", "nchwc4"}) {
        const std::string steps = fmt::format("convert:layout={} depth_to_space{} convert:layout=nchw", layout, keys);
        check_run(steps, fmt::format("f32:nchw:1x{}x1x1", depth), ramp(depth), spread(3, block, order));
      }
      check_run("space_to_depth" + keys, fmt::format("f32:nchw:1x3x{0}x{0}", block), spread(3, block, order),
                ramp(depth));
    }
  }
}

}  // namespace
}  // namespace kerncat::conformance
