#include "kernel.hpp"

#include <algorithm>

#include "tables.hpp"

namespace kerncat {
namespace {

/// Cuts a view to the part of `count` indices from `start` that it has, or to its nearest index. Returns where the
/// cut starts.
std::int64_t cut(View& view, Axis axis, std::int64_t start, std::int64_t count) {
  const std::int64_t low = std::clamp<std::int64_t>(start, 0, view.extent(axis) - 1);
  const std::int64_t high = std::clamp(start + count, low + 1, view.extent(axis));
  view = view.cropped(axis, view.dims[axis].min + low, high - low);
  return low;
}

}  // namespace

bool Resize::keeps_range() const {
  return rounds_to_bytes(arithmetic) ||
         (takes_means(tables[Axis::z]) && takes_means(tables[Axis::y]) && takes_means(tables[Axis::x]));
}

bool Decoding::has_pairs() const {
  const View& u = chroma[0].view;
  const View& v = chroma[1].view;
  const int size = size_of(u.dtype);
  const int pair = u.is_image() ? u.image_format->size() : 2 * size;
  const auto step_alike = [&](Axis axis) {
    return axis == Axis::c || (u.stride(axis) == v.stride(axis) && u.stride(axis) % pair == 0);
  };
  return chroma[0].buffer == chroma[1].buffer && std::ranges::all_of(all_axes, step_alike) && pair > size &&
         u.offset % pair == 0 && v.offset == u.offset + size;
}

bool Kernel::only_moves() const {
  const auto* resize = std::get_if<Resize>(&core);
  return is<Copy>() || is<Shuffle>() || (resize != nullptr && resize->arithmetic == Arithmetic::copy);
}

bool Kernel::copies_all() const {
  const auto keeps = [&](Axis axis) { return axis == Axis::c || result.extent(axis) == source.view.extent(axis); };
  return is<Copy>() && origin == Extents{} && std::ranges::all_of(all_axes, keeps);
}

bool Kernel::can_fold(const Resize& next) const {
  const auto* window = std::get_if<Resize>(&core);
  if (window == nullptr || !window->is_window || !chain.empty()) return false;
  // OpenCV's windows may pass the top or bottom, and count on a clamp to the edge, which must then be the source's.
  const AxisTable& rows = next.tables[Axis::y];
  const auto [top, bottom] = std::minmax(rows.first.front(), rows.first.back());
  const std::int64_t height = result.extent(Axis::y);
  return height == source.view.extent(Axis::y) || (top >= 0 && bottom + rows.taps <= height);
}

Resize Kernel::folded(Resize next) const {
  for (const Axis axis : {Axis::y, Axis::x}) {
    const std::vector<std::int32_t>& picks = std::get<Resize>(core).tables[axis].first;
    AxisTable& table = next.tables[axis];
    if (picks.back() < picks.front()) table = for_flipped_source(std::move(table), std::ssize(picks));
    for (std::int32_t& first : table.first) first += std::min(picks.front(), picks.back());
  }
  next.is_bilinear = false;
  if (next.arithmetic == Arithmetic::copy) next.arithmetic = Arithmetic::real;
  return next;
}

bool Kernel::can_flip() const { return (is<Copy>() || is<Resize>()) && chain.tensor_count() == 0; }
bool Kernel::can_slice() const { return can_flip() || (is<Shuffle>() && chain.tensor_count() == 0); }
bool Kernel::can_pick_channels() const { return can_slice() && !premultiplies && !restores && !chain.sets_alpha(); }

void Kernel::slice(Axis axis, std::int64_t start, std::int64_t count) {
  if (start == 0 && count == result.extent(axis)) return;
  if (auto* resize = std::get_if<Resize>(&core); resize != nullptr) {
    resize->tables[axis] = sliced(std::move(resize->tables[axis]), start, count);
    resize->is_bilinear = false;
  } else {
    origin[axis] += start;
    if (!is<Shuffle>()) origin[axis] -= cut(source.view, axis, origin[axis], count);
  }
  chain.shift(axis, start);
  set_extent(axis, count);
}

void Kernel::flip(Axis axis) {
  const std::int64_t length = source.view.extent(axis);
  chain.flip(axis, result.extent(axis));
  if (auto* resize = std::get_if<Resize>(&core); resize != nullptr) {
    AxisTable& table = resize->tables[axis];
    table = reversed(std::move(table));
    resize->is_bilinear = false;
    // Tuned kernels read rows forwards but take any row stride, so x turns in the table and the others in the view.
    if (axis == Axis::x || decoding) return;
    table = for_flipped_source(std::move(table), length);
  } else {
    origin[axis] = length - origin[axis] - result.extent(axis);
  }
  source.view = source.view.flipped(axis);
}

void Kernel::pick_channels(const std::vector<int>& picks) {
  std::vector<int> picked;
  for (const int pick : picks) picked.push_back(channels.empty() ? pick : channels.at(pick));
  channels = std::move(picked);
  chain.pick_channels(picks);
  set_extent(Axis::c, std::ssize(picks));
}

void Kernel::set_extent(Axis axis, std::int64_t extent) {
  Extents extents = result.extents();
  extents[axis] = extent;
  result = View::with_extents(result.dtype, result.layout, extents);
}

Kernel kernel_after(const Kernel& previous, std::string split) {
  return {.source = {.view = previous.result, .buffer = scratch_buffer},
          .result = previous.result,
          .split = std::move(split)};
}

}  // namespace kerncat
