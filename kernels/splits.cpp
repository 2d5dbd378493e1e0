#include "splits.hpp"

#include <algorithm>
#include <utility>

#include "kerncat/internal/integer.hpp"
#include "tables.hpp"

namespace kerncat {
namespace {

/// The most that a tuned kernel takes along z.
constexpr std::int64_t max_taps_in_depth = 8;

/// A layout with the channels where `view`'s strides put them.
Layout layout_like(const View& view) {
  if (view.lanes() > 1 && view.layout.block() == 1) return Layout::ndhwc;
  return Layout::ncdhw.blocked_by(view.layout.block());
}

/// A planar array whose rows start at multiples of 16 bytes.
View with_aligned_rows(DType dtype, Extents extents) {
  const std::int64_t width = extents[Axis::x];
  extents[Axis::x] = round_up(width, 16 / size_of(dtype));
  return View::with_extents(dtype, Layout::ncdhw, extents).cropped(Axis::x, 0, width);
}

/// Moves the post-ops to a new last kernel.
void hand_on(Parts& parts, DType dtype, Layout layout) {
  Kernel& last = parts.back();
  const View result = last.result;
  last.result = View::with_extents(dtype, layout, result.extents());
  Kernel next = kernel_after(last, {});
  next.result = result;
  next.steps = last.steps;
  std::swap(next.chain, last.chain);
  parts.push_back(std::move(next));
}

/// Runs the passes in order. Colour stays premultiplied between them.
Parts in_passes(const Kernel& kernel, const std::vector<std::pair<Core, Extents>>& passes, DType between) {
  Parts parts{kernel};
  const Layout layout = layout_like(kernel.source.view.unpacked());
  for (const auto& [core, extents] : passes) {
    parts.back().core = core;
    parts.back().result = View::with_extents(between, layout, extents);
    parts.back().restores = false;
    if (parts.size() < passes.size()) hand_on(parts, between, layout);
  }
  parts.back().result = kernel.result;
  parts.back().restores = kernel.restores;
  return parts;
}

Parts split_blur(const Kernel& kernel, Blur blur) {
  if (blur.axis != "xy") return {kernel};
  std::vector<std::pair<Core, Extents>> passes;
  for (const char* axis : {"y", "x"}) {
    blur.axis = axis;
    passes.emplace_back(blur, kernel.result.extents());
  }
  return in_passes(kernel, passes, DType::f32);
}

/// Leaves out the source that no window reaches, so that the passes before this axis's own do not compute it.
void trim_source(View& source, Axis axis, AxisTable& table) {
  const auto [lowest, highest] = std::ranges::minmax(table.first);
  const std::int32_t start = axis == Axis::x ? lowest & -16 : lowest;  // Rows keep their alignment.
  source = source.cropped(axis, source.dims[axis].min + start, highest + table.taps - start);
  for (std::int32_t& first : table.first) first -= start;
}

/// A resize of a volume as one kernel for its depth and one for its slices. Where depth goes first, it is the y of a
/// transposed view, which takes any taps.
Parts split_off_depth(const Kernel& kernel) {
  if (!kernel.is<Resize>()) return {kernel};
  const auto& resize = std::get<Resize>(kernel.core);
  if (resize.arithmetic != Arithmetic::real || resize.tables[Axis::z].taps == 1) return {kernel};
  const Extents from = kernel.source.view.extents();
  const Extents to = kernel.result.extents();
  const auto keeping = [&](Resize pass, const Extents& extents, std::initializer_list<Axis> axes) {
    for (const Axis axis : axes) pass.tables[axis] = AxisTable::identity(extents[axis], resize.arithmetic);
    return pass;
  };
  // The bytes that a first pass along these axes moves, for each source element, until the second has read them.
  const auto traffic = [&](std::initializer_list<Axis> axes) {
    double read = size_of(kernel.source.view.unpacked().dtype);
    double written = 4;
    for (const Axis axis : axes) {
      const double growth = static_cast<double>(to[axis]) / static_cast<double>(from[axis]);
      read *= std::min(growth * static_cast<double>(resize.tables[axis].taps), 1.0);
      written *= growth;
    }
    return read + 2 * written;
  };
  Extents between = to;
  if (resize.tables[Axis::z].taps <= max_taps_in_depth && traffic({Axis::y, Axis::x}) < traffic({Axis::z})) {
    between[Axis::z] = from[Axis::z];
    return in_passes(kernel,
                     {{keeping(resize, from, {Axis::z}), between}, {keeping(resize, to, {Axis::y, Axis::x}), to}},
                     DType::f32);
  }

  between[Axis::x] = from[Axis::x];
  between[Axis::z] = from[Axis::y];
  between[Axis::y] = to[Axis::z];
  Resize deep = keeping(resize, from, {Axis::y, Axis::x});
  std::swap(deep.tables[Axis::y], deep.tables[Axis::z]);
  Parts parts = in_passes(kernel, {{deep, between}, {keeping(resize, to, {Axis::z}), to}}, DType::f32);
  for (Kernel& part : parts) part.source.view = part.source.view.unpacked().transposed(Axis::y, Axis::z);
  return parts;
}

Parts split_resize(Kernel kernel, Resize resize) {
  if (resize.arithmetic != Arithmetic::real && resize.arithmetic != Arithmetic::pillow) return {kernel};
  std::vector<Axis> axes;
  for (const Axis axis : {Axis::z, Axis::y, Axis::x}) {
    if (resize.tables[axis].taps == 1 && axis == Axis::z && resize.arithmetic == Arithmetic::pillow) continue;
    if (!is_identity(resize.tables[axis], kernel.source.view.extent(axis), resize.arithmetic)) axes.push_back(axis);
  }
  if (axes.size() < 2) return {kernel};
  for (const Axis axis : axes) trim_source(kernel.source.view, axis, resize.tables[axis]);

  Extents extents = kernel.source.view.extents();
  extents[Axis::c] = kernel.result.extent(Axis::c);
  if (resize.arithmetic == Arithmetic::real) {
    const auto growth = [&](Axis axis) {
      return static_cast<double>(resize.tables[axis].size()) / static_cast<double>(extents[axis]);
    };
    // Rows shrink at memory speed whatever the ratio, so they go first where they shrink at all.
    std::ranges::sort(
        axes, {}, [&](Axis axis) { return std::pair(axis == Axis::y && growth(axis) < 0.5 ? 0 : growth(axis), axis); });
  } else if (!resize.vertical_first) {
    std::ranges::reverse(axes);
  }

  std::vector<std::pair<Core, Extents>> passes;
  for (const Axis axis : axes) {
    Resize pass{.arithmetic = resize.arithmetic};
    for (const Axis other : {Axis::z, Axis::y, Axis::x}) {
      const bool is_its_turn = other == axis || (axis == axes.back() && std::ranges::count(axes, other) == 0);
      pass.tables[other] = is_its_turn ? resize.tables[other] : AxisTable::identity(extents[other], resize.arithmetic);
      extents[other] = pass.tables[other].size();
    }
    passes.emplace_back(std::move(pass), extents);
  }
  return in_passes(kernel, passes, resize.arithmetic == Arithmetic::pillow ? DType::u8 : DType::f32);
}

/// A blur as two passes along x that each turn the image, which suits any radius.
Parts split_by_turning(const Kernel& kernel, const View& dst) {
  const auto* blur = std::get_if<Blur>(&kernel.core);
  // The second pass cannot tell colour from alpha, as a border that is premultiplied would need.
  if (blur == nullptr || (kernel.premultiplies && blur->border == "constant" && blur->fill != 0)) return {kernel};
  const auto pass_along = [&](char axis) {
    const bool is_blurred = blur->axis.find(axis) != std::string::npos;
    return Blur{.weights = is_blurred ? blur->weights : std::vector{1.0},
                .axis = "x",
                .border = blur->border,
                .fill = blur->fill};
  };

  Parts parts{kernel};
  const View source = kernel.source.view.unpacked();
  if (source.lanes() == 0 || (kernel.premultiplies && source.lanes() != source.extent(Axis::c))) {
    parts = with_plain_rows(parts, View::with_extents(dst.dtype, Layout::ndhwc, dst.extents()));
  }
  Kernel& first = parts.back();
  first.source.view = first.source.view.unpacked().transposed(Axis::x, Axis::y);
  first.core = pass_along('y');
  first.restores = false;
  first.chain = {};
  first.result = with_aligned_rows(DType::f32, first.source.view.extents());

  Kernel second = kernel_after(first, {});
  second.source.view = second.source.view.transposed(Axis::x, Axis::y);
  second.core = pass_along('x');
  second.chain = kernel.chain;
  second.result = kernel.result;
  second.steps = kernel.steps;
  parts.push_back(std::move(second));
  if (dst.lanes() != 1 || dst.element_alignment() != size_of(dst.dtype) || kernel.restores) {
    const DType between = kernel.chain.empty() && !kernel.restores ? dst.dtype : DType::f32;
    hand_on(parts, between, Layout::ncdhw);
    parts.back().source.view = parts[parts.size() - 2].result = with_aligned_rows(between, dst.extents());
    parts.back().restores = kernel.restores;
  }
  return parts;
}

}  // namespace

Parts split_by_axis(const Kernel& kernel) {
  if (const auto* blur = std::get_if<Blur>(&kernel.core)) return split_blur(kernel, *blur);
  if (const auto* resize = std::get_if<Resize>(&kernel.core)) return split_resize(kernel, *resize);
  return {kernel};
}

Parts with_plain_rows(Parts parts, const View& dst) {
  const View source = parts.front().source.view.unpacked();
  const bool needs_pixels = parts.front().premultiplies && source.lanes() != source.extent(Axis::c);
  const bool is_plain = source.lanes() != 0 && source.element_alignment() == size_of(source.dtype) && !needs_pixels &&
                        parts.front().channels.empty();
  const Layout layout = is_plain                           ? layout_like(source)
                        : needs_pixels || dst.lanes() == 0 ? Layout::ndhwc
                                                           : layout_like(dst);
  if (!is_plain) {
    Extents extents = source.extents();
    if (!parts.front().channels.empty()) extents[Axis::c] = std::ssize(parts.front().channels);
    Kernel copy{.source = parts.front().source,
                .channels = std::exchange(parts.front().channels, {}),
                .result = View::with_extents(source.dtype, layout, extents),
                .steps = parts.front().steps};
    parts.insert(parts.begin(), std::move(copy));
    for (std::size_t i = 1; i < parts.size(); ++i) {
      parts[i].source = kernel_after(parts[i - 1], {}).source;
      if (i + 1 == parts.size()) break;  // The next kernel reads the last result in the layout that it has.
      parts[i].result = View::with_extents(parts[i].result.dtype, layout, parts[i].result.extents());
    }
  }

  const View like_source = View::with_extents(dst.dtype, layout, dst.extents());
  if (dst.lanes() != like_source.lanes() || dst.layout.block() != layout.block() ||
      dst.element_alignment() != size_of(dst.dtype)) {
    PostOpChain chain = parts.back().chain;
    chain.leave_rounding_to_store(dst.dtype);
    hand_on(parts, chain.empty() ? dst.dtype : DType::f32, layout);
  }
  return parts;
}

std::vector<Parts> ways_to_split(const Kernel& kernel, const View& dst, bool only_by_axis) {
  const Parts passes = split_by_axis(kernel);
  std::vector<Parts> ways;
  if (!only_by_axis) ways = {with_plain_rows({kernel}, dst), split_off_depth(kernel)};
  const std::int64_t before_passes = std::ssize(ways);
  if (passes.size() > 1) ways.insert(ways.end(), {passes, with_plain_rows(passes, dst)});

  // Long pixels need no turning, which would cost them a third dispatch.
  ways.insert(kernel.source.view.lanes() < long_pixel ? ways.begin() + before_passes : ways.end(),
              split_by_turning(kernel, dst));
  std::erase_if(ways, [](const Parts& parts) { return parts.size() == 1; });
  return ways;
}

double window_of(const Kernel& kernel) {
  double taps = 1;
  if (const auto* blur = std::get_if<Blur>(&kernel.core)) {
    for (std::size_t i = 0; i < blur->axis.size(); ++i) taps *= static_cast<double>(blur->weights.size());
  } else if (const auto* resize = std::get_if<Resize>(&kernel.core)) {
    for (const Axis axis : {Axis::z, Axis::y, Axis::x}) taps *= static_cast<double>(resize->tables[axis].taps);
  }
  return taps;
}

}  // namespace kerncat
