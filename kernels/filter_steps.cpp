// The steps that sum over neighbouring elements.
#include "blur_taps.hpp"
#include "fusion.hpp"

namespace kerncat {
namespace {

void add_blur(Fusion& fusion, const Arguments& arguments) {
  const View source = fusion.value();
  const bool is_pass = arguments.operation() == "blur_pass";
  BlurTaps taps = blur_taps_of(arguments, source.dtype);
  if (taps.rounds_half_up) fusion.materialize();
  fusion.begin(Blur{.is_pass = is_pass,
                    .weights = std::move(taps.weights),
                    .axis = arguments.text("axis"),
                    .border = is_pass ? "replicate" : arguments.text("border"),
                    .fill = is_pass ? 0 : arguments.real("fill")},
               source.extents(), weights_by_alpha(arguments, source));
  if (!taps.rounds_half_up) return;
  fusion.append({.code = PostOpCode::round_half_up});
  fusion.round();
}

void add_resize(Fusion& fusion, const Arguments& arguments) {
  const View source = fusion.value();
  Resampling resampling = resampling_of(arguments, source);
  PostOp pad{.code = PostOpCode::pad, .values = {resampling.fill}};
  bool leaves_source = false;
  Extents extents = source.extents();
  for (const Axis axis : {Axis::z, Axis::y, Axis::x}) {
    const AxisTable& table = resampling.tables[axis];
    extents[axis] = table.size();
    pad.window.low[axis] = table.inside_begin;
    pad.window.high[axis] = table.inside_end;
    leaves_source = leaves_source || table.inside_end - table.inside_begin < table.size();
  }

  const bool promises_bits = resampling.arithmetic == Arithmetic::pillow || resampling.arithmetic == Arithmetic::opencv;
  if (promises_bits) fusion.materialize();
  fusion.begin(Resize{.is_bilinear = arguments.operation() == "resize_bilinear",
                      .tables = std::move(resampling.tables),
                      .arithmetic = resampling.arithmetic,
                      .vertical_first = resampling.vertical_first},
               extents, resampling.weights_by_alpha && resampling.arithmetic != Arithmetic::copy);
  if (promises_bits) fusion.round();
  if (leaves_source) fusion.append(std::move(pad));
}

}  // namespace

bool add_filter_step(Fusion& fusion, const Arguments& arguments) {
  const std::string& name = arguments.operation();
  if (name == "blur" || name == "box" || name == "blur_pass") {
    add_blur(fusion, arguments);
  } else if (name == "resize" || name == "resize_bilinear") {
    add_resize(fusion, arguments);
  } else {
    return false;
  }
  return true;
}

}  // namespace kerncat
