// Faults that blurs are known for. Each test has the smallest case that shows one, then the rest of its kind.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "differences.hpp"

namespace kerncat::conformance {
namespace {

constexpr double fill = 20;

/// Walks back into the line one reflection or period at a time.
double value_at(const Numbers& line, std::int64_t x, std::string_view border) {
  const std::int64_t last = std::ssize(line) - 1;
  while (x < 0 || x > last) {
    if (border == "constant") return fill;
    if (border == "replicate" || last == 0) {
      x = std::clamp<std::int64_t>(x, 0, last);
    } else if (border == "wrap") {
      x += x < 0 ? last + 1 : -last - 1;
    } else {
      const int repeats_edge = border == "reflect" ? 1 : 0;
      x = x < 0 ? -x - repeats_edge : 2 * last - x + repeats_edge;
    }
  }
  return line[static_cast<std::size_t>(x)];
}

Numbers box_means(const Numbers& line, int radius, std::string_view border) {
  Numbers means;
  for (std::int64_t x = 0; x < std::ssize(line); ++x) {
    double sum = 0;
    for (int offset = -radius; offset <= radius; ++offset) sum += value_at(line, x + offset, border);
    means.push_back(sum / (2 * radius + 1));
  }
  return means;
}

TEST_CASE("rounding does not darken") {
  check_run("box:radius=1:axis=x:border=replicate", "u8:hw:1x3", {0, 1, 1}, {0, 1, 1});

  // Weights that sum to just under 1, or a store that truncates, lose a level on a flat image. Here is one per level.
  Numbers flats = ramp(256 * 15);
  for (double& element : flats) element = std::floor(element / 15);
  for (const char* step :
       {"box:radius=1", "box:radius=3", "blur:sigma=0.8", "blur:sigma=4", "blur:sigma=2:like=opencv",
        "blur_pass:radius=3:axis=y", "resize:size=5x3:filter=lanczos:coordinates=asymmetric:antialias=0",
        "resize:size=7x2:filter=cubic resize:size=5x3:filter=area"}) {
    check_run(step, "u8:nhw:256x3x5", flats, flats);
  }

  // Halves go to the even neighbour, so they gain as often as they lose.
  check_run("blur_pass:taps=0,0.5,0.5", "u8:hw:1x6", ramp(6), {0, 2, 2, 4, 4, 5});
}

TEST_CASE("the radius can be larger than the image") {
  check_run("box:radius=4:axis=x", "u8:hw:1x3", {0, 90, 180}, {80, 90, 100});

  for (const char* border : {"reflect101", "reflect", "replicate", "wrap", "constant"}) {
    for (const int radius : {4, 5000}) {
      for (const Numbers& line : {Numbers{70}, {10, 250}, {0, 90, 180, 30, 240}}) {
        const std::string step = fmt::format("box:radius={}:border={}:fill={}", radius, border, fill);
        const Numbers means = box_means(line, radius, border);
        check_run(step + ":axis=x", fmt::format("f32:hw:1x{}", line.size()), line, means, {250e-5});
        check_run(step + ":axis=y", fmt::format("f32:hw:{}x1", line.size()), line, means, {250e-5});
      }
    }
  }
}

TEST_CASE("sigma can be as small or as large as a number") {
  const Numbers line{1, 5, 9};
  for (const char* sigma : {"1e-30", "1e-300", "0.01"}) {
    for (const char* keys : {":radius=1", "", ":radius=1:like=opencv", ":like=opencv"}) {
      check_run(fmt::format("blur:sigma={}{}", sigma, keys), "f32:hw:1x3", line, line, {1e-5});
    }
  }
  check_run("blur:sigma=0", "f32:hw:1x3", line, line);
  check_run("blur:sigma=0:radius=1", "f32:hw:1x3", line, line);
  check_run("blur_pass:radius=0", "f32:hw:1x3", line, line);
  check_run("blur:sigma=1e6:radius=1", "f32:hw:1x3", line, box_means(line, 1, "reflect101"), {1e-4});
}

TEST_CASE("a transparent pixel's colour does not bleed into a blur") {
  // Reflected, the two pixels alternate: each is averaged with the other twice.
  const Numbers red_beside_clear_green{255, 0, 0, 255, 0, 255, 0, 0};
  const Numbers expected{255, 0, 0, 85, 255, 0, 0, 170};
  check_run("box:radius=1:alpha=straight", "u8:hwc:1x2x4", red_beside_clear_green, expected);
  check_run("blur:sigma=1e6:radius=1:alpha=straight", "u8:hwc:2x1x4", red_beside_clear_green, expected);
}

}  // namespace
}  // namespace kerncat::conformance
