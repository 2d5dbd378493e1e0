// Faults that resizers are known for. Each test has the smallest case that shows one, then the rest of its kind.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "differences.hpp"

namespace kerncat::conformance {
namespace {

constexpr std::array smooth_filters{"linear", "cubic", "lanczos", "area", "box", "hamming"};

std::string row(std::string_view dtype, std::int64_t width) { return fmt::format("{}:hw:1x{}", dtype, width); }

Numbers mapped(Numbers numbers, auto function) {
  std::ranges::transform(numbers, numbers.begin(), function);
  return numbers;
}

TEST_CASE("outputs sample pixel centres, not corners") {
  check_run("resize_bilinear:size=2x1", "f32:hw:1x4", {0, 10, 20, 30}, {5, 25}, {1e-4});

  // Interpolating a ramp gives back the position.
  for (const auto& [from, to] : {std::pair{5, 13}, {13, 5}, {7, 7}, {4096, 6000}}) {
    const double last = from - 1;
    const double step = static_cast<double>(from) / to;
    const Numbers centres = mapped(ramp(to), [&](double o) { return std::clamp((o + 0.5) * step - 0.5, 0.0, last); });
    const Bound bound{1e-6 * from};
    check_run(fmt::format("resize_bilinear:size={}x1", to), row("f32", from), ramp(from), centres, bound);
    check_run(fmt::format("resize_bilinear:size=1x{}", to), fmt::format("f32:hw:{}x1", from), ramp(from), centres,
              bound);
    check_run(fmt::format("resize:size=1x1x{}:antialias=0", to), fmt::format("f32:dhw:{}x1x1", from), ramp(from),
              centres, bound);
  }

  // A filter that is off centre treats a mirror image differently.
  const Numbers bumps{3, 9, 1, 7, 7, 0, 4, 8, 2, 6, 5};
  for (const char* filter : smooth_filters) {
    for (const int width : {3, 17}) {
      const std::string step = fmt::format("resize:size={}x1:filter={}", width, filter);
      const Numbers result = run(step, "f32:hw:1x11", bumps);
      check_run(step, "f32:hw:1x11", {bumps.rbegin(), bumps.rend()}, {result.rbegin(), result.rend()}, {1e-4});
    }
  }
}

TEST_CASE("shrinking filters out what the output cannot hold") {
  check_run("resize:size=2x1", "u8:hw:1x8", {255, 0, 0, 0, 255, 0, 0, 0}, {73, 46});

  // Sampling one bright pixel in every four gives black or white, at any ratio. Filtering gives their mean.
  for (const char* filter : smooth_filters) {
    for (const int ratio : {16, 100, 2000}) {
      const Numbers stripes = mapped(ramp(5 * ratio), [](double x) { return std::fmod(x, 4) == 0 ? 1 : 0; });
      check_run(fmt::format("resize:size=5x1:filter={}", filter), row("f32", 5 * ratio), stripes, Numbers(5, 0.25),
                {0.03});
    }
  }
}

TEST_CASE("100,000 pixels shrink to one on every axis") {
  constexpr int length = 100'000;
  for (const char* filter : {"area", "linear", "lanczos"}) {
    // The filters are symmetric, so a ramp gives its middle, unless the far end of the sum is lost.
    for (const char* view : {"f32:dhw:1x1x100000", "f32:dhw:1x100000x1", "f32:dhw:100000x1x1"}) {
      check_run(fmt::format("resize:size=1x1x1:filter={}", filter), view, ramp(length), {(length - 1) / 2.0},
                {1e-5 * length});
    }
  }
  const Numbers halves = mapped(ramp(length), [](double x) { return x < length / 2.0 ? 0 : 200; });
  check_run("resize:size=1x1:filter=area", row("u8", length), halves, {100});
  check_run("resize:size=100000x1:filter=cubic", "u8:hw:1x1", {77}, Numbers(length, 77));
}

/// The pixel that each of ONNX's roundings picks for the position numerator / denominator, which is above −1.
std::int64_t rounded(std::string_view mode, std::int64_t numerator, std::int64_t denominator) {
  const std::int64_t shifted = numerator + denominator;
  if (mode == "floor") return shifted / denominator - 1;
  if (mode == "ceil") return (shifted + denominator - 1) / denominator - 1;
  return (2 * shifted + denominator - (mode == "round_prefer_floor" ? 1 : 0)) / (2 * denominator) - 1;
}

void check_ties(std::int64_t from, std::int64_t to) {
  struct Line {
    const char* coordinates;
    std::int64_t slope, offset, denominator;
  };
  for (const Line& line : {Line{"half_pixel", 2 * from, from - to, 2 * to},
                           {"asymmetric", from, 0, to},
                           {"align_corners", from - 1, 0, to - 1},
                           {"tf_half_pixel_for_nn", 2 * from, from, 2 * to}}) {
    for (const char* mode : {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}) {
      const Numbers pixels = mapped(ramp(to), [&](double o) {
        const std::int64_t pixel =
            rounded(mode, static_cast<std::int64_t>(o) * line.slope + line.offset, line.denominator);
        return static_cast<double>(std::clamp<std::int64_t>(pixel, 0, from - 1));
      });
      check_run(fmt::format("resize:size={}x1:filter=nearest:like=onnx:coordinates={}:nearest={}", to, line.coordinates,
                            mode),
                row("f32", from), ramp(from), pixels);
    }
  }
  const Numbers pixels = mapped(ramp(to), [&](double o) {
    const std::int64_t pixel = (2 * static_cast<std::int64_t>(o) + 1) * from / (2 * to);
    return static_cast<double>(pixel);
  });
  check_run(fmt::format("resize:size={}x1:filter=nearest", to), row("f32", from), ramp(from), pixels);
}

TEST_CASE("nearest breaks exact ties as integers do") {
  // Output 11 lies exactly between pixels 6 and 7.
  const std::string step = "resize:size=23x1:filter=nearest:like=onnx:nearest=round_prefer_";
  check_run(step + "floor", "f32:hw:1x14", ramp(14),
            {0, 0, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6, 7, 8, 8, 9, 10, 10, 11, 11, 12, 13, 13});
  check_run(step + "ceil", "f32:hw:1x14", ramp(14),
            {0, 0, 1, 2, 2, 3, 3, 4, 5, 5, 6, 7, 7, 8, 8, 9, 10, 10, 11, 11, 12, 13, 13});

  for (const int from : {2, 6, 14, 26, 49}) {
    for (const int to : {3, 21, 23, 49, 98}) check_ties(from, to);
  }
  check_ties(8190, 6001);
}

TEST_CASE("no path breaks as the ratio grows") {
  check_run("resize:size=8x1:filter=nearest:like=opencv", "u8:hw:1x40", ramp(40), {0, 5, 10, 15, 20, 25, 30, 35});

  constexpr int width = 16;
  for (const int channels : {1, 3, 4}) {
    for (const int ratio : {1, 3, 5, 7, 9, 17, 33, 257}) {
      const auto level = [](double element) { return std::fmod(element, 251); };
      const auto from_pixel = [&](int offset) {
        return mapped(ramp(width * channels), [&](double element) {
          return level((std::floor(element / channels) * ratio + offset) * channels + std::fmod(element, channels));
        });
      };
      const std::string view = fmt::format("u8:hwc:1x{}x{}", width * ratio, channels);
      const Numbers input = mapped(ramp(width * ratio * channels), level);
      check_run("resize:size=16x1:filter=nearest:like=opencv", view, input, from_pixel(0));
      // At an odd ratio, two taps fall on the middle pixel alone.
      check_run("resize:size=16x1:like=opencv", view, input, from_pixel(ratio / 2));
      check_run("resize_bilinear:size=16x1", view, input, from_pixel(ratio / 2));
    }
  }
}

TEST_CASE("an axis can be one pixel long") {
  const Numbers line{0, 4, 8, 12};
  check_run("resize:size=1x1:like=torch", "f32:hw:1x4", line, {6}, {1e-5});

  const std::array<std::pair<std::string, double>, 10> singles{{
      {"filter=lanczos", 6},
      {"filter=nearest", 8},
      {"like=pillow:filter=cubic", 6},
      {"like=opencv:filter=area", 6},
      {"like=onednn", 6},
      {"like=torch:coordinates=align_corners", 0},
      {"like=onnx:coordinates=pytorch_half_pixel", 0},
      {"like=onnx:coordinates=asymmetric", 0},
      {"like=onnx:coordinates=half_pixel_symmetric", 6},
      {"like=onnx:coordinates=tf_crop_and_resize", 6},
  }};
  for (const auto& [keys, value] : singles) {
    for (const char* view : {"f32:hw:1x4", "f32:hw:4x1"})
      check_run("resize:size=1x1:" + keys, view, line, {value}, {1e-4});
    check_run("resize:size=3x2:" + keys, "f32:hw:1x1", {7}, Numbers(6, 7), {1e-4});
  }
}

TEST_CASE("overshoot saturates") {
  check_run("resize:size=8x1:filter=cubic:like=opencv", "u8:hw:1x4", {0, 0, 255, 255},
            {0, 0, 0, 58, 197, 255, 255, 255}, {1});

  struct Range {
    const char* dtype;
    double low, high;
  };
  for (const Range& range : {Range{"u8", 0, 255}, {"s8", -128, 127}, {"u16", 0, 65535}}) {
    const Numbers edge = mapped(ramp(8), [&](double x) { return x < 4 ? range.low : range.high; });
    for (const char* keys :
         {"filter=cubic", "filter=lanczos", "filter=cubic:like=pillow", "filter=lanczos:like=opencv"}) {
      const std::string step = fmt::format("resize:size=21x1:{}", keys);
      const Numbers unbounded = run(step, "f32:hw:1x8", edge);
      CHECK(std::ranges::min(unbounded) < range.low - 1);
      CHECK(std::ranges::max(unbounded) > range.high + 1);
      const Numbers saturated =
          mapped(unbounded, [&](double value) { return std::clamp(value, range.low, range.high); });
      check_run(step, row(range.dtype, 8), edge, saturated, {0.6, 1e-5});
    }
  }
}

TEST_CASE("a transparent pixel's colour does not bleed") {
  const Numbers red_beside_clear_green{255, 0, 0, 255, 0, 255, 0, 0};
  check_run("resize:size=1x1:alpha=straight", "u8:hwc:1x2x4", red_beside_clear_green, {255, 0, 0, 128}, {1});

  for (const char* filter : smooth_filters) {
    const std::string step = fmt::format("resize:size=1x1:filter={}:alpha=straight", filter);
    check_run(step, "u8:hwc:2x1x4", red_beside_clear_green, {255, 0, 0, 127.5}, {0.6});
    check_run(step, "f32:chw:2x1x2", {0.25, 1, 1, 0}, {0.25, 0.5}, {1e-5});
  }
  check_run("resize:size=1x1:alpha=straight", "u16:hwc:1x2x2", {1000, 60000, 65535, 0}, {1000, 30000}, {1});
  check_run("resize:size=1x1:alpha=straight", "u8:hwc:1x2x2", {90, 0, 200, 0}, {0, 0});
}

TEST_CASE("an image's own alpha weights only the steps that promise it") {
  HostTensor image = array("u8:hwc:1x2x2", {200, 254, 100, 0});
  image.view.straight_alpha = true;
  const auto check = [&](const std::string& step, const Numbers& expected) {
    check_close(step, numbers_of(run(step, image)), expected, {1});
  };
  for (const char* step : {"resize:size=1x1", "resize:size=1x1:like=pillow"}) check(step, {200, 127});
  for (const char* keys : {"alpha=none", "like=opencv", "like=torch", "like=onnx", "like=onednn"}) {
    check(fmt::format("resize:size=1x1:{}", keys), {150, 127});
  }
  check("resize_bilinear:size=1x1", {150, 127});
  check("blur_pass:taps=0,0.5,0.5", {150, 127, 100, 0});
  for (const char* step : {"resize:size=2x1", "resize:size=2x1:filter=nearest", "blur:sigma=0"})
    check(step, numbers_of(image));
}

TEST_CASE("each key and tool has its own rule for the size") {
  const auto shape_after = [](const std::string& keys, std::string_view view) {
    return server().prepare(pipeline_of("resize:" + keys), {.inputs = {View::parse(view)}}).program().output.text();
  };
  CHECK(shape_after("size=3", "f32:dhw:5x7x9") == "f32:dhw:5x7x3");
  CHECK(shape_after("scale=2,3", "f32:dhw:5x7x9") == "f32:dhw:5x21x18");
  CHECK(shape_after("scale=2", "f32:ncw:1x2x9") == "f32:ncw:1x2x18");
  CHECK(shape_after("scale=0.5", "f32:dhw:5x7x9") == "f32:dhw:2x4x4");
  CHECK(shape_after("scale=0.5:like=torch", "f32:dhw:5x7x9") == "f32:dhw:2x3x4");
  CHECK(shape_after("scale=0.5:like=onednn", "f32:dhw:5x7x9") == "f32:dhw:2x3x4");
  CHECK(shape_after("short=256", "f32:hw:375x500") == "f32:hw:256x341");
  CHECK(shape_after("size=64x64:aspect=not_larger", "f32:hw:1x1000") == "f32:hw:1x64");
  CHECK(shape_after("size=64x64:aspect=not_smaller", "f32:hw:30x40") == "f32:hw:64x85");
}

}  // namespace
}  // namespace kerncat::conformance
