#include "resampling.hpp"

#include <algorithm>
#include <span>

#include "blur_taps.hpp"
#include "resampling_filters.hpp"
#include "resampling_positions.hpp"
#include "resampling_rules.hpp"
#include "resampling_sizes.hpp"
#include "resampling_table.hpp"
#include "resampling_tools.hpp"

namespace kerncat {
namespace {

Arithmetic arithmetic_of(const ResizeRules& rules, std::span<const AxisResize> axes, DType dtype) {
  if (rules.filter == Filter::nearest) return Arithmetic::copy;
  if (dtype != DType::u8) return Arithmetic::real;
  if (rules.like_pillow()) return Arithmetic::pillow;
  return rules.tool == Tool::opencv && opencv_takes_two_taps(rules.filter, axes) ? Arithmetic::opencv
                                                                                 : Arithmetic::real;
}

AxisTable nearest_table(const AxisResize& axis, const ResizeRules& rules, DType dtype) {
  switch (rules.tool) {
    case Tool::pillow:
    case Tool::pillow12: return pillow_nearest_table(axis, dtype);
    case Tool::opencv: return opencv_nearest_table(axis);
    case Tool::torch: return torch_nearest_table(axis, rules.coordinates == Coordinates::half_pixel);
    case Tool::onednn: return onednn_nearest_table(axis);
    case Tool::none:
    case Tool::onnx: break;
  }
  const Positions positions = positions_of(axis, rules);
  return one_tap_table(
      axis, [&](std::int64_t output) { return positions.nearest(output, rules.rounding); }, positions.rise < 0);
}

AxisTable weighted_table(const AxisResize& axis, std::span<const AxisResize> axes, const ResizeRules& rules,
                         Arithmetic arithmetic) {
  if (rules.tool == Tool::opencv && opencv_takes_two_taps(rules.filter, axes)) {
    return opencv_two_tap_table(axis, rules.filter, arithmetic);
  }
  if (rules.tool == Tool::torch)
    return rules.filter == Filter::area ? torch_area_table(axis) : torch_kernel_table(axis, rules);
  if (rules.filter == Filter::area) return rules.tool == Tool::opencv ? opencv_area_table(axis) : area_table(axis);
  return kernel_table(axis, rules, positions_of(axis, rules), axis.step(), arithmetic);
}

/// Leaves to the fill value the outputs that lie beyond the centres of the first and last pixels.
void mark_inside(AxisTable& table, const AxisResize& axis, const Positions& positions) {
  const auto outside = [&](std::int64_t output) {
    const double centre = positions.centre(output);
    return centre < 0.5 || centre > static_cast<double>(axis.input) - 0.5;
  };
  while (table.inside_end > 0 && outside(table.inside_end - 1)) --table.inside_end;
  while (table.inside_begin < table.inside_end && outside(table.inside_begin)) ++table.inside_begin;
}

bool keeps_length(const AxisResize& axis) { return axis.output == axis.input; }

/// Whether every output is its own source pixel and no other.
bool is_unchanged(const AxisResize& axis, const ResizeRules& rules) {
  // PyTorch's linear and antialiased filters pass over an axis whose length stays, even if the scale is not quite 1.
  if (rules.tool == Tool::torch && (rules.filter == Filter::linear || rules.antialias)) return keeps_length(axis);

  const Positions positions = positions_of(axis, rules);
  const bool in_step = axis.input == 1 || positions.rise == positions.run;
  const bool widens = rules.antialias && axis.step() > 1;
  return keeps_length(axis) && in_step && !widens && positions.centre(0) == 0.5;
}

}  // namespace

Resampling resampling_of(const Arguments& arguments, const View& source) {
  const ResizeRules rules = resize_rules_of(arguments);
  std::vector<AxisResize> axes = resized_axes(arguments, rules, source);
  const bool by_alpha = weights_by_alpha(arguments, source);

  // OpenCV copies an image whose size stays, even if the scale is not quite 1.
  if (rules.tool == Tool::opencv && std::ranges::all_of(axes, keeps_length)) axes.clear();
  std::erase_if(axes, [&](const AxisResize& axis) { return is_unchanged(axis, rules); });

  Resampling resampling;
  const bool copies = axes.empty() && arguments.operation() != "resize_bilinear";
  resampling.arithmetic = copies ? Arithmetic::copy : arithmetic_of(rules, axes, source.dtype);
  resampling.weights_by_alpha = by_alpha && resampling.arithmetic != Arithmetic::copy;
  resampling.vertical_first = resampling.arithmetic == Arithmetic::pillow && axes.size() == 2 &&
                              pillow_goes_vertical_first(rules.tool, axes[0], axes[1]);
  if (arguments.has("fill")) resampling.fill = arguments.real("fill");

  for (const AxisResize& axis : axes) {
    AxisTable& table = resampling.tables[axis.axis];
    table = rules.filter == Filter::nearest ? nearest_table(axis, rules, source.dtype)
                                            : weighted_table(axis, axes, rules, resampling.arithmetic);
    if (rules.coordinates == Coordinates::tf_crop_and_resize) mark_inside(table, axis, positions_of(axis, rules));
  }
  for (const Axis axis : {Axis::z, Axis::y, Axis::x}) {
    if (resampling.tables[axis].size() != 0) continue;
    resampling.tables[axis] =
        AxisTable::identity(source.extent(axis), axis == Axis::z ? Arithmetic::real : resampling.arithmetic);
  }
  return resampling;
}

}  // namespace kerncat
