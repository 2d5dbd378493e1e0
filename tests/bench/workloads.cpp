#include "workloads.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <random>
#include <ranges>

#include "kerncat/internal/integer.hpp"

namespace kerncat::bench {
namespace {

using Text = std::string_view;

constexpr std::int64_t longest_side = 8192;
constexpr std::int64_t largest_batch = 1024;
constexpr std::int64_t most_layers = 64;
constexpr double sector = 32;  ///< The fewest bytes that a GPU reads from its memory.

/// The standard's engines are the same everywhere, and its distributions are not.
class Dice {
 public:
  Dice(std::uint64_t seed, std::uint64_t index) : engine_(seed * 1'000'003 + index) {}

  double uniform() { return std::ldexp(static_cast<double>(engine_() >> 11), -53); }
  bool percent(double share) { return uniform() * 100 < share; }
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(uniform() * static_cast<double>(high - low + 1));
  }
  double logarithmic(double low, double high) { return low * std::pow(high / low, uniform()); }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return std::data(choices)[between(0, std::ssize(choices) - 1)];
  }

  /// The shares are percentages.
  template <class T>
  T weighted(std::initializer_list<std::pair<int, T>> choices) {
    std::int64_t left = between(0, 99);
    for (const auto& [share, choice] : choices) {
      if ((left -= share) < 0) return choice;
    }
    return std::rbegin(choices)->second;
  }

 private:
  std::mt19937_64 engine_;
};

/// One image of a workload, as far as its steps have been drawn.
struct Sketch {
  Workload work;
  View source;  ///< The part of the input that the steps use.
  Extents result{};
  int result_size = 0;  ///< Bytes for an element.

  [[nodiscard]] std::int64_t width() const { return source.extent(Axis::x); }
  [[nodiscard]] std::int64_t height() const { return source.extent(Axis::y); }
  [[nodiscard]] double elements() const { return static_cast<double>(source.element_count()); }

  template <class... Arguments>
  void step(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    work.steps.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
  }
};

std::int64_t scaled(std::int64_t length, double ratio) {
  return std::max<std::int64_t>(1, std::llround(static_cast<double>(length) * ratio));
}

/// Half are the sizes of cameras, screens and models, and half are any from 64² to 8K.
std::pair<std::int64_t, std::int64_t> draw_size(Dice& dice) {
  using Pair = std::pair<std::int64_t, std::int64_t>;
  if (dice.percent(50)) {
    // clang-format off
    return dice.one_of<Pair>({{64, 64}, {128, 128}, {224, 224}, {500, 375}, {512, 512}, {640, 480}, {1024, 1024},
                              {1280, 720}, {1366, 768}, {1080, 1920}, {1920, 1080}, {2560, 1440}, {3840, 2160},
                              {4032, 3024}, {6000, 4000}, {7680, 4320}});
    // clang-format on
  }
  const std::int64_t width = std::llround(dice.logarithmic(64, 7680));
  return {width, std::clamp<std::int64_t>(scaled(width, dice.logarithmic(0.5, 1.5)), 64, 4320)};
}

/// A picture of up to four channels, a network's feature map, or a volume.
View draw_image(Dice& dice) {
  using enum DType;
  const auto [width, height] = draw_size(dice);
  Extents extents{{1, 1, 1, height, width}};
  if (dice.percent(75)) {
    const auto dtype =
        dice.weighted<DType>({{50, u8}, {17, f32}, {12, f16}, {8, u16}, {4, u32}, {3, bf16}, {3, s8}, {3, s32}});
    if (dtype != u32) extents[Axis::c] = dice.weighted<int>({{22, 1}, {5, 2}, {50, 3}, {23, 4}});
    return View::with_extents(dtype, dice.percent(is_floating(dtype) ? 55 : 15) ? Layout::nchw : Layout::nhwc, extents);
  }
  const auto dtype = dice.weighted<DType>({{40, f16}, {30, f32}, {12, bf16}, {9, s8}, {9, u8}});
  if (dice.percent(12)) {
    const auto side = [&] { return dice.between(64, 256); };
    extents = {{1, dice.one_of({1, 1, 4, 8}), side() / 2, side(), side()}};
    return View::with_extents(dtype, dice.percent(70) ? Layout::ncdhw : Layout::ndhwc, extents);
  }
  extents[Axis::c] = dice.percent(70) ? dice.one_of({8, 16, 32, 48, 64}) : dice.between(5, 64);
  const Text layout =
      dice.weighted<Text>({{36, "nchw"}, {34, "nhwc"}, {10, "nchwc4"}, {10, "nchwc8"}, {10, "nchwc16"}});
  return View::with_extents(dtype, Layout::parse(layout), extents);
}

View draw_texels(Dice& dice, const TexelFormat& format) {
  const auto [width, height] = draw_size(dice);
  return View::dense(format.dtype, Layout::nhwc, {1, height, width, format.channels});
}

/// Makes the input a Vulkan image with a layer for each picture, and the output too where it can be one.
void move_to_images(Workload& work, const TexelFormat& format) {
  const View& in = work.input;
  work.input = View::of_image(format.name, in.extent(Axis::x), in.extent(Axis::y), in.extent(Axis::n));
  work.writes_image = !work.steps.back().starts_with("convert") && !work.steps.back().starts_with("space_to_depth");
  work.input_rows = {};
  if (work.writes_image) work.output_rows = {};
}

Rows draw_rows(Dice& dice, double percent_padded) {
  if (!dice.percent(percent_padded)) return {};
  return dice.percent(60) ? Rows{.multiple = dice.one_of({4, 64, 256})} : Rows{.spare = dice.between(1, 13)};
}

void draw_crop(Dice& dice, Sketch& sketch) {
  const std::int64_t width = scaled(sketch.width(), dice.logarithmic(0.6, 0.99));
  const std::int64_t height = scaled(sketch.height(), dice.logarithmic(0.6, 0.99));
  const std::int64_t x = dice.between(0, sketch.width() - width);
  const std::int64_t y = dice.between(0, sketch.height() - height);
  sketch.step("crop:size={}x{}:x={}:y={}", width, height, x, y);
  sketch.source = sketch.source.cropped(Axis::x, x, width).cropped(Axis::y, y, height);
}

void draw_blur(Dice& dice, Sketch& sketch) {
  const auto radius = static_cast<int>(dice.logarithmic(1, 101));
  std::string step = fmt::format("{}:radius={}", dice.percent(80) ? "blur" : "box", radius);
  const bool one_axis = dice.percent(12);
  if (one_axis) step += dice.one_of({":axis=x", ":axis=y"});
  if (dice.percent(25)) step += ":like=opencv";
  if (dice.percent(30)) step += fmt::format(":border={}", dice.one_of({"replicate", "reflect", "constant", "wrap"}));
  sketch.step("{}", step);
  sketch.work.multiply_adds = sketch.elements() * (2 * radius + 1) * (one_axis ? 1 : 2);
}

struct Filter {
  Text name;
  double taps = 0;  ///< For an output, when it does not widen.
  bool widens = false;
};

/// Counts the work of a resize to `sketch.result`.
void count_resize(Sketch& sketch, const Filter& filter) {
  struct Pass {
    double from = 1, to = 1, taps = 0;
    [[nodiscard]] double touched() const { return std::min(from, to * std::max(taps, 1.0)); }
  };
  std::array axes{Axis::z, Axis::y, Axis::x};
  PerAxis<Pass> passes;
  auto touched = static_cast<double>(sketch.source.extent(Axis::c));
  for (const Axis axis : axes) {
    const auto from = static_cast<double>(sketch.source.extent(axis));
    const auto to = static_cast<double>(sketch.result[axis]);
    passes[axis] = {from, to, from == to ? 0 : filter.taps * (filter.widens ? std::max(from / to, 1.0) : 1)};
    touched *= passes[axis].touched();
  }

  const Pass& across = passes[Axis::x];
  const double in_sectors = across.to * sector / static_cast<double>(sketch.source.stride(Axis::x));
  sketch.work.bytes_read =
      touched / across.touched() * std::clamp(in_sectors, across.touched(), across.from) * size_of(sketch.source.dtype);

  sketch.work.multiply_adds = std::numeric_limits<double>::infinity();
  for (bool more = true; more; more = std::ranges::next_permutation(axes).found) {
    double values = touched;
    double sum = 0;
    for (const Axis axis : axes) {
      values *= passes[axis].to / passes[axis].touched();
      sum += values * passes[axis].taps;
    }
    sketch.work.multiply_adds = std::min(sketch.work.multiply_adds, sum);
  }
}

/// Draws a tool and one of its filters, and gives their keys.
std::string draw_filter(Dice& dice, Sketch& sketch) {
  const bool is_volume = sketch.source.extent(Axis::z) > 1;
  const bool is_picture = !is_volume && sketch.source.extent(Axis::c) <= 4;
  const Text like =
      is_picture
          ? dice.weighted<Text>({{30, ""}, {23, "pillow"}, {23, "opencv"}, {16, "torch"}, {5, "onnx"}, {3, "onednn"}})
          : dice.weighted<Text>({{20, ""}, {35, "torch"}, {20, "onnx"}, {25, "onednn"}});
  auto filter = dice.weighted<Filter>(
      {{44, {"linear", 2}}, {24, {"cubic", 4}}, {10, {"lanczos", 6}}, {10, {"area", 1}}, {12, {"nearest", 0}}});
  const bool lacks = (filter.name == "cubic" && like == "onednn") ||
                     (filter.name == "lanczos" && !like.empty() && like != "pillow" && like != "opencv") ||
                     (filter.name == "area" && !like.empty() && like != "opencv" && like != "torch");
  if (lacks) filter = {"linear", 2};
  if (filter.name == "lanczos" && like == "opencv") filter.taps = 8;
  const bool asks = like == "torch" && !is_volume && filter.taps > 1 && dice.percent(35);
  filter.widens = asks || like.empty() || like == "pillow" || filter.name == "area";
  count_resize(sketch, filter);
  return fmt::format("filter={}{}{}{}", filter.name, like.empty() ? "" : ":like=", like, asks ? ":antialias=1" : "");
}

void draw_resize(Dice& dice, Sketch& sketch) {
  const double ratio = dice.percent(40) ? dice.one_of({0.125, 0.25, 1.0 / 3, 0.5, 0.5, 2.0 / 3, 1.5, 2.0, 2.0, 4.0})
                                        : dice.logarithmic(0.05, 8);
  const double stretch = dice.percent(20) ? dice.logarithmic(0.6, 1.7) : 1;
  sketch.result[Axis::x] = scaled(sketch.width(), ratio);
  sketch.result[Axis::y] = scaled(sketch.height(), std::clamp(ratio * stretch, 0.05, 8.0));
  std::string size = fmt::format("{}x{}", sketch.result[Axis::x], sketch.result[Axis::y]);
  if (const std::int64_t depth = sketch.source.extent(Axis::z); depth > 1) {
    size += fmt::format("x{}", sketch.result[Axis::z] = scaled(depth, ratio));
  }
  sketch.step("resize:size={}:{}", size, draw_filter(dice, sketch));
}

void draw_model_input(Dice& dice, Sketch& sketch) {
  const auto dtype = dice.weighted<DType>({{55, DType::f16}, {35, DType::f32}, {10, DType::bf16}});
  sketch.step("normalize:mean=0.45:std=0.225");
  sketch.step("convert:dtype={}:layout={}", name_of(dtype), dice.percent(80) ? "nchw" : "nhwc");
  sketch.result_size = size_of(dtype);
}

void draw_letterbox(Dice& dice, Sketch& sketch) {
  const std::int64_t side = dice.one_of({320, 416, 640, 1024, 1280});
  const double ratio = static_cast<double>(side) / static_cast<double>(std::max(sketch.width(), sketch.height()));
  sketch.result[Axis::x] = scaled(sketch.width(), ratio);
  sketch.result[Axis::y] = scaled(sketch.height(), ratio);
  count_resize(sketch, {"linear", 2});
  sketch.step("letterbox:size={0}x{0}{1}", side, dice.percent(50) ? ":like=opencv" : "");
  sketch.result[Axis::x] = sketch.result[Axis::y] = side;
  draw_model_input(dice, sketch);
}

void draw_conversion(Dice& dice, Sketch& sketch) {
  const View& source = sketch.source;
  if (dice.percent(50) && source.extent(Axis::c) > 1) {
    sketch.step("convert:layout={}", source.layout == Layout::nchw ? "nhwc" : "nchw");
  } else if (is_floating(source.dtype)) {
    sketch.step("convert:dtype=u8:scale=255:layout=nhwc");
    sketch.result_size = 1;
  } else {
    draw_model_input(dice, sketch);
  }
}

void draw_rearrangement(Dice& dice, Sketch& sketch) {
  const std::int64_t channels = sketch.source.extent(Axis::c);
  const Text order = dice.one_of({"crd", "dcr"});
  if (channels > 4 && channels % 4 == 0) {
    sketch.step("depth_to_space:block={}:order={}", channels % 16 == 0 && dice.percent(30) ? 4 : 2, order);
  } else if (sketch.width() % 2 == 0 && sketch.height() % 2 == 0 && dice.percent(40)) {
    sketch.step("space_to_depth:block=2:order={}", order);
  } else if (dice.percent(60)) {
    sketch.step("flip:axis={}", dice.one_of({"x", "x", "y"}));
  } else {
    sketch.result[Axis::x] = round_up(sketch.width() + 1, 32);
    sketch.result[Axis::y] = round_up(sketch.height() + 1, 32);
    sketch.step("pad:size={}x{}", sketch.result[Axis::x], sketch.result[Axis::y]);
  }
}

Sketch draw_sketch(Dice& dice, const TexelFormat* format) {
  const View image = format != nullptr ? draw_texels(dice, *format) : draw_image(dice);
  Sketch sketch{.work = {.input = image, .input_rows = draw_rows(dice, 20), .output_rows = draw_rows(dice, 12)},
                .source = image.unpacked()};
  if (dice.percent(15)) draw_crop(dice, sketch);
  sketch.result = sketch.source.extents();
  sketch.result_size = size_of(sketch.source.dtype);
  sketch.work.bytes_read = sketch.elements() * sketch.result_size;

  const bool is_picture = image.layout.axes().size() == 4 && image.extent(Axis::c) <= 4;
  const std::int64_t kind = dice.between(0, 99);
  if (kind < 45 || image.extent(Axis::z) > 1) {
    draw_resize(dice, sketch);
    if (is_picture && !is_floating(image.dtype) && dice.percent(20)) draw_model_input(dice, sketch);
  } else if (kind < 72) {
    draw_blur(dice, sketch);
  } else if (kind < 79 && is_picture) {
    draw_letterbox(dice, sketch);
  } else if (kind < 86 && is_floating(image.dtype)) {
    sketch.step("{}", dice.one_of({"relu", "gelu", "swish", "logistic", "clip:min=0:max=1"}));
  } else if (kind < 91) {
    draw_conversion(dice, sketch);
  } else {
    draw_rearrangement(dice, sketch);
  }
  return sketch;
}

}  // namespace

View Rows::applied_to(View dense) const {
  std::int64_t pitch = 0;
  for (const Axis axis : dense.layout.axes() | std::views::reverse) {
    std::int64_t& stride = dense.dims[axis].stride;
    if (axis == Axis::y) pitch = round_up(stride, multiple) + spare * size_of(dense.dtype);
    if (pitch == 0) continue;
    stride = pitch;
    pitch *= axis == Axis::c ? ceil_div(dense.extent(axis), dense.layout.block()) : dense.extent(axis);
  }
  return dense;
}

Workload draw_workload(std::uint64_t seed, std::uint64_t index) {
  Dice dice(seed, index);
  const TexelFormat* format = nullptr;
  if (index % 10 == 9) {
    format = &texel_format(dice.weighted<Text>(
        {{25, "rgba8"}, {15, "bgra8"}, {12, "rgba8_srgb"}, {25, "rgba16f"}, {8, "rgba32f"}, {8, "r8"}, {7, "r32f"}}));
  }
  while (true) {
    Sketch sketch = draw_sketch(dice, format);
    Workload& work = sketch.work;
    const auto [shortest, longest] = std::minmax(sketch.result[Axis::x], sketch.result[Axis::y]);
    View result = View::with_extents(DType::u8, sketch.source.layout, sketch.result);
    result.dims[Axis::y].stride *= sketch.result_size;
    const std::int64_t read = work.input_rows.applied_to(work.input).stride(Axis::n);
    const std::int64_t written = work.output_rows.applied_to(result).stride(Axis::n);
    const std::int64_t most =
        std::min(operand_limit / std::max(read, written), format != nullptr ? most_layers : largest_batch);
    if (most == 0 || shortest < 16 || longest > longest_side) continue;

    // Most come in batches that are meant to fill the card, and the others alone or by a few.
    const auto wanted = std::llround(dice.logarithmic(200e6, 600e6));
    Extents extents = work.input.extents();
    extents[Axis::n] =
        std::min(most, dice.percent(65) ? ceil_div(wanted, read + written) : dice.one_of({1, 1, 1, 4, 8}));
    work.input = View::with_extents(work.input.dtype, work.input.layout, extents);
    work.bytes_read *= static_cast<double>(extents[Axis::n]);
    work.multiply_adds *= static_cast<double>(extents[Axis::n]);
    if (format != nullptr) move_to_images(work, *format);
    return work;
  }
}

std::vector<Workload> workloads_of_width(std::int64_t width) {
  const auto of = [&](Text input, std::vector<std::string> steps) {
    for (std::string& step : steps) step = fmt::format(fmt::runtime(step), width);
    return Workload{View::parse(fmt::format(fmt::runtime(input), width)), std::move(steps)};
  };
  const std::string to_model = "convert:dtype=f16:layout=nchw";
  return {
      of("u8:nhwc:16x1080x{}x3", {"blur:radius=2"}),
      of("u8:nhwc:16x1080x{}x3", {"blur:radius=7"}),
      of("u8:nhwc:48x1080x{}x1", {"blur:radius=3"}),
      of("f32:nchw:4x3x1080x{}", {"blur:radius=4"}),
      of("u8:nhwc:32x1080x{}x3", {"resize:size=1280x720:like=opencv"}),
      of("u8:nhwc:32x1080x{}x3", {"resize:size=480x270:filter=cubic"}),
      of("u8:nhwc:32x540x960x3", {"resize:size={}x1080"}),
      of("u8:nhwc:8x2160x3840x3", {"resize:size={}x1080:filter=lanczos:like=pillow"}),
      of("f16:nchw:16x3x540x960", {"resize:size={}x1080:filter=cubic:like=torch"}),
      of("u8:nhwc:48x1080x{}x3", {"letterbox:size=640x640", "normalize", to_model}),
      of("u8:nhwc:16x1080x{}x3", {"normalize", to_model}),
      of("u8:nhwc:16x1080x{}x3", {"flip:axis=x"}),
      of("f16:nchw:2x12x1080x{}", {"depth_to_space:block=2:order=crd"}),
  };
}

}  // namespace kerncat::bench
