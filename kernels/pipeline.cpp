#include "kerncat/pipeline.hpp"

#include <array>
#include <string>

#include "kerncat/internal/fail.hpp"
#include "resampling_rules.hpp"

namespace kerncat {
namespace {

using Text = std::optional<std::string>;

// Each `spelt` gives a value as a text step has it, or nothing for an option that is not set.
Text spelt(std::int64_t integer) { return text_of(integer); }
Text spelt(double real) { return text_of(real); }
Text spelt(bool flag) { return flag ? "true" : "false"; }
Text spelt(DType dtype) { return std::string(name_of(dtype)); }
Text spelt(const Layout& layout) { return layout.name(); }
Text spelt(const std::vector<double>& list) { return list.empty() ? Text() : text_of(list); }

Text spelt(const Size& size) {
  if (size.depth && !size.height) refuse("a size with a depth needs a height too");
  std::string text = std::to_string(size.width);
  for (const auto& length : {size.height, size.depth}) {
    if (length) text += fmt::format("x{}", *length);
  }
  return text;
}

Text named(auto value, const auto& names) { return std::string(names.at(static_cast<std::size_t>(value))); }

Text spelt(Axis axis) { return named(axis, std::array{"n", "c", "z", "y", "x"}); }
Text spelt(Like like) { return named(like, std::array{"pillow", "pillow12", "opencv", "torch", "onnx", "onednn"}); }
Text spelt(Border border) {
  return named(border, std::array{"reflect101", "reflect", "replicate", "wrap", "constant"});
}
Text spelt(Channels channels) { return named(channels, std::array{"rgb", "bgr", "rgba", "bgra"}); }
Text spelt(DepthOrder order) { return named(order, std::array{"dcr", "crd"}); }
Text spelt(Filter filter) { return named(filter, filter_names); }
Text spelt(YuvFormat format) { return named(format, std::array{"nv12", "i420", "p010"}); }
Text spelt(YuvMatrix matrix) { return named(matrix, std::array{"bt601", "bt709", "bt2020"}); }
Text spelt(YuvRange range) { return named(range, std::array{"limited", "full"}); }
Text spelt(YuvChroma chroma) { return named(chroma, std::array{"replicate", "left", "center", "top_left"}); }
Text spelt(YuvPlanes planes) { return named(planes, std::array{"stacked", "separate"}); }

template <class T>
Text spelt(const std::optional<T>& option) {
  return option ? spelt(*option) : Text();
}

struct Key {
  Key(const char* key, const auto& value) : name(key), text(spelt(value)) {}

  const char* name;
  Text text;
};

Step step_of(const char* operation, std::initializer_list<Key> keys, const Values& more = {}) {
  Step step{.operation = operation};
  for (const Key& key : keys) {
    if (key.text) step.keys.emplace(key.name, *key.text);
  }
  for (const auto& [name, value] : more) {
    if (!step.keys.emplace(name, text_of(value)).second) refuse("{}: the key {:?} is given twice", operation, name);
  }
  return step;
}

Step resize_step(const Key& target, const ResizeOptions& o) {
  return step_of("resize", {target, {"filter", o.filter}, {"antialias", o.antialias}, {"like", o.like}}, o.more);
}

Step placement_step(const char* operation, const Size& size, const PlacementOptions& o) {
  return step_of(operation, {{"size", size}, {"x", o.x}, {"y", o.y}, {"z", o.z}, {"fill", o.fill}});
}

}  // namespace

Pipeline& Pipeline::then(Step step) {
  steps_.push_back(std::move(step));
  return *this;
}

Pipeline& Pipeline::then(std::string_view step) { return then(Step::parse(step)); }

Pipeline& Pipeline::yuv(const YuvOptions& options) {
  const auto& [format, matrix, range, chroma, planes, size] = options;
  return then(step_of("yuv", {{"format", format},
                              {"matrix", matrix},
                              {"range", range},
                              {"chroma", chroma},
                              {"planes", planes},
                              {"size", size}}));
}

Pipeline& Pipeline::resize(const Size& size, const ResizeOptions& options) {
  return then(resize_step({"size", size}, options));
}

Pipeline& Pipeline::resize_by(double scale, const ResizeOptions& options) {
  return then(resize_step({"scale", scale}, options));
}

Pipeline& Pipeline::resize_short(std::int64_t length, const ResizeOptions& options) {
  return then(resize_step({"short", length}, options));
}

Pipeline& Pipeline::resize_bilinear(const Size& size) { return then(step_of("resize_bilinear", {{"size", size}})); }

Pipeline& Pipeline::letterbox(const Size& size, const LetterboxOptions& options) {
  const auto& [filter, antialias, like, fill, more] = options;
  return then(step_of("letterbox",
                      {{"size", size}, {"filter", filter}, {"antialias", antialias}, {"like", like}, {"fill", fill}},
                      more));
}

Pipeline& Pipeline::blur(const BlurOptions& options) {
  const auto& [sigma, radius, axis, border, fill, like, more] = options;
  return then(step_of(
      "blur",
      {{"sigma", sigma}, {"radius", radius}, {"axis", axis}, {"border", border}, {"fill", fill}, {"like", like}},
      more));
}

Pipeline& Pipeline::box(const BoxOptions& options) {
  const auto& [radius, axis, border, fill, like, more] = options;
  return then(
      step_of("box", {{"radius", radius}, {"axis", axis}, {"border", border}, {"fill", fill}, {"like", like}}, more));
}

Pipeline& Pipeline::blur_pass(const BlurPassOptions& options) {
  const auto& [radius, axis, taps] = options;
  return then(step_of("blur_pass", {{"radius", radius}, {"axis", axis}, {"taps", taps}}));
}

Pipeline& Pipeline::crop(const Size& size, const PlacementOptions& options) {
  return then(placement_step("crop", size, options));
}

Pipeline& Pipeline::pad(const Size& size, const PlacementOptions& options) {
  return then(placement_step("pad", size, options));
}

Pipeline& Pipeline::flip(Axis axis) { return then(step_of("flip", {{"axis", axis}})); }

Pipeline& Pipeline::depth_to_space(std::int64_t block, DepthOrder order) {
  return then(step_of("depth_to_space", {{"block", block}, {"order", order}}));
}

Pipeline& Pipeline::space_to_depth(std::int64_t block, DepthOrder order) {
  return then(step_of("space_to_depth", {{"block", block}, {"order", order}}));
}

Pipeline& Pipeline::normalize(const std::vector<double>& mean, const std::vector<double>& stddev) {
  return then(step_of("normalize", {{"mean", mean}, {"std", stddev}}));
}

Pipeline& Pipeline::convert(DType dtype, std::optional<Layout> layout) {
  return convert({.dtype = dtype, .layout = layout});
}

Pipeline& Pipeline::convert(const ConvertOptions& options) {
  const auto& [dtype, layout, channels, scale] = options;
  return then(step_of("convert", {{"dtype", dtype}, {"layout", layout}, {"channels", channels}, {"scale", scale}}));
}

}  // namespace kerncat
