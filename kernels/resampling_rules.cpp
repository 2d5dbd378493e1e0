#include "resampling_rules.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <span>
#include <string_view>

#include "kerncat/internal/fail.hpp"

namespace kerncat {
namespace {

using Names = std::initializer_list<std::string_view>;

// In the order of their enumerations.
constexpr std::array<std::string_view, 7> tool_names{"", "pillow", "pillow12", "opencv", "torch", "onnx", "onednn"};
constexpr std::array<std::string_view, 4> rounding_names{"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"};
constexpr std::array<std::string_view, 7> coordinates_names{
    "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
    "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"};

template <class Choice>
Choice choice_of(const Arguments& arguments, std::string_view key, std::span<const std::string_view> names,
                 Choice absent) {
  if (!arguments.has(key)) return absent;
  return static_cast<Choice>(std::ranges::find(names, arguments.text(key)) - names.begin());
}

/// The defaults of a tool. Some depend on the filter, and PyTorch's on whether it antialiases.
ResizeRules preset_of(Tool tool, Filter filter, bool asks_antialias) {
  ResizeRules rules{.tool = tool, .filter = filter};
  const bool truncates = filter == Filter::nearest && (tool == Tool::opencv || tool == Tool::torch);
  if (truncates) {
    rules.coordinates = Coordinates::asymmetric;
    rules.rounding = Rounding::floor;
  }
  if (tool == Tool::none || rules.like_pillow() || (tool == Tool::torch && asks_antialias)) {
    rules.antialias = filter != Filter::nearest;
    rules.exclude_outside = true;
    rules.cubic_a = -0.5;
  }
  if (tool == Tool::opencv) rules.lanczos_lobes = 4;
  if (tool == Tool::onnx) rules.rounding = Rounding::round_prefer_floor;
  rules.keeps_scale = tool == Tool::opencv || tool == Tool::torch || tool == Tool::onnx;
  return rules;
}

ResizeRules overridden(ResizeRules rules, const Arguments& arguments) {
  rules.coordinates = choice_of(arguments, "coordinates", coordinates_names, rules.coordinates);
  rules.rounding = choice_of(arguments, "nearest", rounding_names, rules.rounding);
  if (arguments.has("antialias")) rules.antialias = arguments.flag("antialias");
  if (arguments.has("exclude_outside")) rules.exclude_outside = arguments.flag("exclude_outside");
  if (arguments.has("cubic_a")) rules.cubic_a = arguments.real("cubic_a");
  if (arguments.has("recompute_scale") && arguments.flag("recompute_scale")) rules.keeps_scale = false;
  return rules;
}

void check_filter_keys(const ResizeRules& rules, const Arguments& arguments) {
  const auto only_with = [&](std::string_view key, bool holds, std::string_view condition) {
    if (arguments.has(key) && !holds) refuse("resize: {} is accepted only with {}", key, condition);
  };
  only_with("nearest", rules.filter == Filter::nearest, "filter=nearest");
  only_with("cubic_a", rules.filter == Filter::cubic, "filter=cubic");
  only_with("roi", rules.coordinates == Coordinates::tf_crop_and_resize, "coordinates=tf_crop_and_resize");
  if (rules.filter == Filter::nearest && rules.antialias) {
    refuse("resize: with filter=nearest, antialias accepts only 0; filter=box is its antialiased form");
  }
  if (rules.filter == Filter::area && rules.coordinates != Coordinates::half_pixel) {
    refuse("resize: with filter=area, coordinates accepts only half_pixel, got {}", arguments.text("coordinates"));
  }
}

void check_tool_filter(Tool tool, const Arguments& arguments) {
  const auto among = [&](Names filters) {
    const std::string& filter = arguments.text("filter");
    if (std::ranges::find(filters, filter) != filters.end()) return;
    refuse("resize: with like={}, filter accepts {}; got {}", arguments.text("like"), fmt::join(filters, ", "), filter);
  };
  switch (tool) {
    case Tool::none: break;
    case Tool::pillow:
    case Tool::pillow12: among({"nearest", "linear", "cubic", "lanczos", "box", "hamming"}); break;
    case Tool::opencv: among({"nearest", "linear", "cubic", "lanczos", "area"}); break;
    case Tool::torch: among({"nearest", "linear", "cubic", "area"}); break;
    case Tool::onnx: among({"nearest", "linear", "cubic"}); break;
    case Tool::onednn: among({"nearest", "linear"}); break;
  }
}

/// Only ONNX has a setting for every rule. With another tool, a key may do no more than repeat what the tool does.
void check_tool_keys(const ResizeRules& rules, const ResizeRules& preset, const Arguments& arguments) {
  if (rules.tool == Tool::none || rules.tool == Tool::onnx) return;
  const auto require = [&](bool holds, std::string_view key, const auto& accepted) {
    if (holds) return;
    refuse("resize: with like={} and filter={}, {} accepts only {}; leave out like to choose freely",
           arguments.text("like"), arguments.text("filter"), key, accepted);
  };
  if (rules.tool == Tool::torch) {
    const bool nearest = rules.filter == Filter::nearest;
    const Coordinates other = nearest ? Coordinates::half_pixel : Coordinates::align_corners;
    require(rules.coordinates == preset.coordinates || rules.coordinates == other, "coordinates",
            nearest ? "asymmetric (nearest) or half_pixel (nearest-exact)" : "half_pixel or align_corners");
  } else {
    require(rules.coordinates == preset.coordinates, "coordinates",
            coordinates_names.at(static_cast<std::size_t>(preset.coordinates)));
  }
  // An area is an average whatever the flag says.
  require(rules.antialias == preset.antialias || rules.filter == Filter::area, "antialias", preset.antialias ? 1 : 0);
  require(rules.rounding == preset.rounding, "nearest", rounding_names.at(static_cast<std::size_t>(preset.rounding)));
  require(rules.exclude_outside == preset.exclude_outside, "exclude_outside", preset.exclude_outside ? 1 : 0);
  require(rules.cubic_a == preset.cubic_a, "cubic_a", preset.cubic_a);
}

}  // namespace

ResizeRules resize_rules_of(const Arguments& arguments) {
  if (arguments.operation() == "resize_bilinear") return {};

  const Tool tool = choice_of(arguments, "like", tool_names, Tool::none);
  const Filter filter = choice_of(arguments, "filter", filter_names, Filter::linear);
  check_tool_filter(tool, arguments);
  const ResizeRules preset = preset_of(tool, filter, arguments.has("antialias") && arguments.flag("antialias"));
  const ResizeRules rules = overridden(preset, arguments);
  check_filter_keys(rules, arguments);
  check_tool_keys(rules, preset, arguments);
  return rules;
}

}  // namespace kerncat
