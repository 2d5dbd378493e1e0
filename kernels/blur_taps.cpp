#include "blur_taps.hpp"

#include <cmath>
#include <numeric>
#include <string_view>

#include "kerncat/internal/fail.hpp"

namespace kerncat {
namespace {

/// The bound that the operations put on `radius`, for a radius that follows from another key.
constexpr std::int64_t max_radius = 65535;

std::size_t tap_count(std::int64_t radius) { return static_cast<std::size_t>(2 * radius + 1); }

std::vector<double> normalised(std::vector<double> weights) {
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= sum;
  return weights;
}

std::vector<double> gaussian(std::int64_t radius, double sigma) {
  std::vector<double> weights(tap_count(radius));
  fill_gaussian(weights, sigma);
  return weights;
}

double sigma_of(const Arguments& arguments) { return arguments.has("sigma") ? arguments.real("sigma") : 0; }

/// The `radius` key, or else the radius that follows from sigma.
std::int64_t radius_of(const Arguments& arguments, double implied) {
  if (arguments.has("radius")) return arguments.integer("radius");
  if (implied > max_radius) {
    refuse("blur: sigma={} needs a radius of {}, but radius accepts at most {}", sigma_of(arguments), implied,
           max_radius);
  }
  return static_cast<std::int64_t>(implied);
}

std::vector<double> opencv_gaussian(const Arguments& arguments, DType dtype) {
  const double sigma = sigma_of(arguments);
  const double deviations = dtype == DType::u8 ? 3 : 4;
  const std::int64_t radius = radius_of(arguments, std::floor(std::nearbyint(sigma * deviations * 2 + 1) / 2));
  if (sigma > 0) return gaussian(radius, sigma);
  switch (radius) {
    case 1: return normalised({1, 2, 1});
    case 2: return normalised({1, 4, 6, 4, 1});
    case 3: return normalised({2, 7, 14, 18, 14, 7, 2});
    case 4: return normalised({4, 13, 30, 51, 60, 51, 30, 13, 4});
    default: return gaussian(radius, 0.15 * static_cast<double>(tap_count(radius)) + 0.35);
  }
}

/// Rounds to multiples of 1/256 from the outside in, carrying each error along. The centre takes the rest.
std::vector<double> in_256ths(std::vector<double> weights) {
  const std::size_t centre = weights.size() / 2;
  double error = 0;
  weights[centre] = 1;
  for (std::size_t i = 0; i < centre; ++i) {
    const double wanted = weights[i] * 256 + error;
    const double rounded = std::nearbyint(wanted);
    error = wanted - rounded;
    weights[i] = weights[weights.size() - 1 - i] = rounded / 256;
    weights[centre] -= 2 * weights[i];
  }
  return weights;
}

BlurTaps gaussian_taps(const Arguments& arguments, DType dtype) {
  if (!arguments.has("sigma") && !arguments.has("radius")) refuse("blur: give sigma (such as 1.5), radius, or both");
  if (arguments.has("like")) {
    if (dtype != DType::u8) return {.weights = opencv_gaussian(arguments, dtype)};
    return {.weights = in_256ths(opencv_gaussian(arguments, dtype)), .rounds_half_up = true};
  }
  const std::int64_t radius = radius_of(arguments, std::ceil(3 * sigma_of(arguments)));
  return {.weights = gaussian(radius, arguments.has("sigma") ? sigma_of(arguments) : static_cast<double>(radius) / 3)};
}

std::vector<double> pass_weights(const Arguments& arguments) {
  if (!arguments.has("taps")) {
    if (!arguments.has("radius")) refuse("blur_pass: give taps (such as 0.25,0.5,0.25), radius, or both");
    return gaussian(arguments.integer("radius"), static_cast<double>(arguments.integer("radius")) / 2);
  }
  const std::vector<double>& taps = arguments.list("taps");
  if (arguments.has("radius") && taps.size() != tap_count(arguments.integer("radius"))) {
    refuse("blur_pass: with radius={}, taps accepts {} weights, got {}", arguments.integer("radius"),
           tap_count(arguments.integer("radius")), taps.size());
  }
  if (taps.size() % 2 == 0 || taps.size() > tap_count(max_radius)) {
    refuse("blur_pass: taps accepts an odd number of weights, up to {}; got {}", tap_count(max_radius), taps.size());
  }
  return taps;
}

}  // namespace

void fill_gaussian(std::span<double> weights, double sigma) {
  const std::size_t centre = weights.size() / 2;
  weights[centre] = 1;  // For every sigma, so the sum cannot vanish.
  for (std::size_t offset = 1; offset <= centre; ++offset) {
    const double deviations = sigma == 0 ? 0 : static_cast<double>(offset) / sigma;
    weights[centre - offset] = weights[centre + offset] = sigma == 0 ? 0 : std::exp(-deviations * deviations / 2);
  }
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= sum;
}

BlurTaps blur_taps_of(const Arguments& arguments, DType dtype) {
  if (arguments.operation() == "blur_pass") return {.weights = pass_weights(arguments)};
  if (arguments.operation() == "box")
    return {.weights = normalised(std::vector<double>(tap_count(arguments.integer("radius")), 1))};
  return gaussian_taps(arguments, dtype);
}

bool weights_by_alpha(const Arguments& arguments, const View& source) {
  const std::string& operation = arguments.operation();
  if (operation == "blur_pass" || operation == "resize_bilinear") return false;
  if (arguments.has("alpha") ? arguments.text("alpha") != "straight" : !source.straight_alpha) return false;

  const std::int64_t channels = source.extent(Axis::c);
  const bool has_alpha = channels == 2 || channels == 4;
  const bool tool_ignores_alpha = arguments.has("like") && !arguments.text("like").starts_with("pillow");
  if (arguments.has("alpha") && !has_alpha) {
    refuse("{}: alpha accepts straight only for 2 or 4 channels, got {}", operation, channels);
  }
  if (arguments.has("alpha") && tool_ignores_alpha) {
    refuse("{}: with like={}, which does not weight by alpha, alpha accepts only none", operation,
           arguments.text("like"));
  }
  // A blur that changes nothing keeps the colour of transparent pixels too.
  const bool is_identity = (arguments.has("sigma") && sigma_of(arguments) == 0) ||
                           (arguments.has("radius") && arguments.integer("radius") == 0);
  return has_alpha && !tool_ignores_alpha && !is_identity;
}

}  // namespace kerncat
