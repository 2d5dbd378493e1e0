#include "reference/taps.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace kerncat::reference {
namespace {

std::int64_t bordered(std::int64_t index, std::int64_t length, std::string_view border) {
  if (index >= 0 && index < length) return index;
  if (border == "constant") return Tap::fill;
  if (border == "replicate" || length == 1) return index < 0 ? 0 : length - 1;
  const std::int64_t period = border == "wrap" ? length : border == "reflect" ? 2 * length : 2 * length - 2;
  const std::int64_t phase = (index % period + period) % period;
  if (phase < length) return phase;
  return border == "reflect" ? period - 1 - phase : period - phase;
}

double sinc(double t) { return t == 0 ? 1 : std::sin(std::numbers::pi * t) / (std::numbers::pi * t); }

struct Kernel {
  double support;
  std::function<double(double)> at;  ///< Inside the support.
};

Kernel kernel_of(const ResizeRule& rule) {
  if (rule.filter == "box") return {0.5, [](double) { return 1.0; }};
  if (rule.filter == "linear") return {1, [](double t) { return 1 - t; }};
  if (rule.filter == "lanczos") return {3, [](double t) { return sinc(t) * sinc(t / 3); }};
  if (rule.filter == "hamming") {
    return {1, [](double t) { return sinc(t) * (0.54 + 0.46 * std::cos(std::numbers::pi * t)); }};
  }
  return {2, [a = rule.cubic_a](double t) {
            return t <= 1 ? (a + 2) * t * t * t - (a + 3) * t * t + 1 : a * (t * t * t - 5 * t * t + 8 * t - 4);
          }};
}

/// In units of 1/`to` of a pixel, every edge is a whole number.
TapsOf area_taps(std::int64_t from, std::int64_t to) {
  return [=](std::int64_t o) {
    std::vector<Tap> taps;
    for (std::int64_t j = o * from / to; j * to < (o + 1) * from; ++j) {
      const std::int64_t overlap = std::min((j + 1) * to, (o + 1) * from) - std::max(j * to, o * from);
      taps.push_back({j, static_cast<double>(overlap) / static_cast<double>(from)});
    }
    return taps;
  };
}

}  // namespace

std::vector<double> gaussian(std::int64_t radius, double sigma) {
  std::vector<double> weights;
  double sum = 0;
  for (std::int64_t d = -radius; d <= radius; ++d) {
    weights.push_back(d == 0 ? 1 : std::exp(-static_cast<double>(d * d) / (2 * sigma * sigma)));
    sum += weights.back();
  }
  for (double& weight : weights) weight /= sum;
  return weights;
}

TapsOf centred_taps(std::vector<double> weights, std::int64_t length, std::string border) {
  return [weights = std::move(weights), length, border = std::move(border)](std::int64_t o) {
    std::vector<Tap> taps;
    std::int64_t index = o - std::ssize(weights) / 2;
    for (const double weight : weights) taps.push_back({bordered(index++, length, border), weight});
    return taps;
  };
}

TapsOf resize_taps(const ResizeRule& rule, std::int64_t from, std::int64_t to) {
  if (rule.filter == "area") return area_taps(from, to);
  const double ratio = static_cast<double>(from) / static_cast<double>(to);
  const double width = rule.antialias ? std::max(ratio, 1.0) : 1;
  return [=, kernel = kernel_of(rule)](std::int64_t o) {
    // A box is not continuous, so a tap on its edge is in or out as Pillow's order of operations rounds it.
    const double centre = (static_cast<double>(o) + 0.5) * ratio;
    const auto begin = std::llround(std::floor(centre - kernel.support * width + 0.5));
    const auto end = std::llround(std::floor(centre + kernel.support * width + 0.5));
    std::vector<Tap> taps;
    double sum = 0;
    for (std::int64_t j = begin - 1; j <= end; ++j) {
      const double t = (static_cast<double>(j) - centre + 0.5) * (1 / width);
      if (std::abs(t) > kernel.support + 1e-9 || (rule.drops_outside && (j < 0 || j >= from))) continue;
      const bool is_inside = j >= begin && j < end && t > -kernel.support && t <= kernel.support;
      taps.push_back({std::clamp<std::int64_t>(j, 0, from - 1), is_inside ? kernel.at(std::abs(t)) : 0});
      sum += taps.back().weight;
    }
    for (Tap& tap : taps) tap.weight /= sum;
    return taps;
  };
}

}  // namespace kerncat::reference
