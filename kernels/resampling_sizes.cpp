#include "resampling_sizes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "kerncat/internal/fail.hpp"

namespace kerncat {
namespace {

constexpr std::array resized_axes{Axis::x, Axis::y, Axis::z};

/// `output` is whole, and `key` is where it came from.
AxisResize resized(const View& source, Axis axis, double output, std::string_view key) {
  const std::int64_t input = source.extent(axis);
  if (output < 1 || output > static_cast<double>(max_extent)) {
    refuse("resize: {} takes axis {} from {} to {}, but accepts only results from 1 to {}", key, letter_of(axis), input,
           output, max_extent);
  }
  return {.axis = axis,
          .input = input,
          .output = static_cast<std::int64_t>(output),
          .from = static_cast<double>(input),
          .to = output};
}

/// Gives every axis the scale of the one that `aspect` picks.
void keep_proportions(std::vector<AxisResize>& axes, std::string_view aspect, const ResizeRules& rules,
                      const View& source) {
  const auto [least, greatest] = std::ranges::minmax(axes, {}, &AxisResize::scale);
  const AxisResize& common = aspect == "not_larger" ? least : greatest;
  for (AxisResize& axis : axes) {
    const double length = std::floor(common.scale() * static_cast<double>(axis.input) + 0.5);
    axis = resized(source, axis.axis, std::max(length, 1.0), "aspect");
    if (rules.tool == Tool::onnx && rules.keeps_scale && length >= 1) {
      axis.from = common.from;
      axis.to = common.to;
    }
  }
}

std::vector<AxisResize> by_size(const std::vector<double>& size, const View& source) {
  std::vector<AxisResize> axes;
  axes.reserve(size.size());
  for (const double length : size) axes.push_back(resized(source, resized_axes.at(axes.size()), length, "size"));
  return axes;
}

std::vector<AxisResize> by_scale(const std::vector<double>& scale, const ResizeRules& rules, const View& source) {
  if (scale.empty() || scale.size() > resized_axes.size()) {
    refuse("resize: scale accepts one to three factors, got {}", scale.size());
  }
  const bool truncates = rules.tool == Tool::torch || rules.tool == Tool::onnx || rules.tool == Tool::onednn;
  const bool uniform = scale.size() == 1;
  std::vector<AxisResize> axes;
  for (const Axis axis : resized_axes) {
    if (uniform ? !source.layout.has(axis) : axes.size() == scale.size()) continue;
    const double factor = scale[uniform ? 0 : axes.size()];
    const double length = factor * static_cast<double>(source.extent(axis));
    axes.push_back(resized(source, axis, truncates ? std::floor(length) : std::nearbyint(length), "scale"));
    if (rules.keeps_scale) {
      axes.back().from = 1;
      axes.back().to = factor;
      axes.back().by_factor = true;
    }
  }
  return axes;
}

/// The longer side is truncated, as in torchvision.
std::vector<AxisResize> by_short_side(std::int64_t side, const View& source) {
  if (!source.layout.has(Axis::x) || !source.layout.has(Axis::y)) {
    refuse("resize: short accepts only an input with a width and a height, got layout {}", source.layout.name());
  }
  const std::int64_t shorter = std::min(source.extent(Axis::x), source.extent(Axis::y));
  const auto scaled = [&](Axis axis) {
    const std::int64_t length = side * source.extent(axis) / shorter;
    return resized(source, axis, static_cast<double>(length), "short");
  };
  return {scaled(Axis::x), scaled(Axis::y)};
}

void take_roi(std::vector<AxisResize>& axes, const std::vector<double>& roi) {
  if (roi.size() != 2 * axes.size()) {
    refuse("resize: roi accepts a start for each resized axis and then an end for each, {} numbers here; got {}",
           2 * axes.size(), roi.size());
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    axes[i].roi_start = roi[i];
    axes[i].roi_end = roi[axes.size() + i];
  }
}

void check_size_keys(const Arguments& arguments) {
  constexpr std::array<std::string_view, 3> keys{"size", "scale", "short"};
  if (std::ranges::count_if(keys, [&](std::string_view key) { return arguments.has(key); }) != 1) {
    refuse("resize: give exactly one of size (such as 640x360), scale (such as 0.5) and short (such as 256)");
  }
  if (arguments.operation() == "resize_bilinear" && arguments.list("size").size() != 2) {
    refuse("resize_bilinear: size accepts width x height, such as 640x360");
  }
}

}  // namespace

std::vector<AxisResize> resized_axes(const Arguments& arguments, const ResizeRules& rules, const View& source) {
  check_size_keys(arguments);
  std::vector<AxisResize> axes;
  if (arguments.has("size")) axes = by_size(arguments.list("size"), source);
  if (arguments.has("scale")) axes = by_scale(arguments.list("scale"), rules, source);
  if (arguments.has("short")) axes = by_short_side(arguments.integer("short"), source);

  if (arguments.has("aspect") && arguments.text("aspect") != "stretch") {
    if (!arguments.has("size")) refuse("resize: without size, aspect accepts only stretch");
    keep_proportions(axes, arguments.text("aspect"), rules, source);
  }
  if (arguments.has("roi")) take_roi(axes, arguments.list("roi"));

  // No device holds such a result, and trying each way to make it would first take gigabytes of tables.
  double pixels = 1;
  for (const AxisResize& axis : axes) pixels *= static_cast<double>(axis.output);
  if (pixels > 0x1p40) refuse("resize: the result would have {} pixels, but at most 2^40 are accepted", pixels);

  if (rules.like_pillow() || rules.tool == Tool::opencv) {
    std::erase_if(axes, [&](const AxisResize& axis) {
      if (axis.axis == Axis::z && axis.output != axis.input) {
        refuse("resize: with like={}, size and scale accept a width and a height, but no new depth",
               arguments.text("like"));
      }
      return axis.axis == Axis::z;
    });
  }
  return axes;
}

}  // namespace kerncat
