// The steps that sum over neighbouring elements.
#include <algorithm>

#include "blur_taps.hpp"
#include "fusion.hpp"
#include "kerncat/internal/fail.hpp"

namespace kerncat {
namespace {

void add_blur(Fusion& fusion, const Arguments& arguments) {
  const View source = fusion.value();
  const bool is_pass = arguments.operation() == "blur_pass";
  BlurTaps taps = blur_taps_of(arguments, source.dtype);
  const auto is_zero = [](double weight) { return weight == 0; };
  const auto sides = static_cast<std::ptrdiff_t>(taps.weights.size() / 2);
  const bool is_identity = !is_pass && std::all_of(taps.weights.begin(), taps.weights.begin() + sides, is_zero);
  if (is_identity) return;
  const bool is_signal = !source.layout.has(Axis::y);
  if (taps.rounds_half_up) fusion.materialize();
  fusion.begin(Blur{.is_pass = is_pass,
                    .weights = std::move(taps.weights),
                    .axis = is_signal && arguments.text("axis") == "xy" ? "x" : arguments.text("axis"),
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

  fusion.begin(Resize{.is_bilinear = arguments.operation() == "resize_bilinear",
                      .tables = std::move(resampling.tables),
                      .arithmetic = resampling.arithmetic,
                      .vertical_first = resampling.vertical_first},
               extents, resampling.weights_by_alpha && resampling.arithmetic != Arithmetic::copy);
  if (leaves_source) fusion.append(std::move(pad));
}

/// The pad is there even for a picture that fills the canvas, so that one pipeline serves every shape.
void add_letterbox(Fusion& fusion, const Arguments& arguments) {
  const View source = fusion.value();
  const std::vector<double>& size = arguments.list("size");
  if (size.size() != 2) refuse("letterbox: size accepts width x height, such as 640x640");
  Extents canvas = source.extents();
  canvas[Axis::x] = static_cast<std::int64_t>(size[0]);
  canvas[Axis::y] = static_cast<std::int64_t>(size[1]);
  const auto box = Letterbox::fit(source.extent(Axis::x), source.extent(Axis::y), canvas[Axis::x], canvas[Axis::y]);
  fusion.note(box);
  std::vector<double> fill =
      arguments.has("fill") ? channel_values(fusion, arguments, "fill") : std::vector{114 * source.white() / 255};

  Values keys = arguments.values();
  keys.erase("fill");
  keys["size"] = std::vector{static_cast<double>(box.width), static_cast<double>(box.height)};
  if (!arguments.has("like")) keys.try_emplace("antialias", std::int64_t{0});
  add_resize(fusion, Arguments("letterbox", std::move(keys)));

  Extents start{};
  start[Axis::x] = -box.left;
  start[Axis::y] = -box.top;
  const Extents picture = fusion.value().extents();
  if (picture == canvas) fusion.append({.code = PostOpCode::pad, .values = fill, .window = {.high = canvas}});
  fusion.slice(start, canvas, std::move(fill));
}

}  // namespace

bool add_filter_step(Fusion& fusion, const Arguments& arguments) {
  const std::string& name = arguments.operation();
  if (name == "blur" || name == "box" || name == "blur_pass") {
    add_blur(fusion, arguments);
  } else if (name == "resize" || name == "resize_bilinear") {
    add_resize(fusion, arguments);
  } else if (name == "letterbox") {
    add_letterbox(fusion, arguments);
  } else {
    return false;
  }
  return true;
}

}  // namespace kerncat
