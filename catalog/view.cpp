#include "kerncat/view.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <ranges>

#include "image_view.hpp"
#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/integer.hpp"
#include "kerncat/internal/text.hpp"

namespace kerncat {
namespace {

constexpr std::int64_t max_bytes = std::int64_t{1} << 62;

/// How many strides an axis spans: its extent, or its number of blocks.
std::int64_t steps_of(const View& view, Axis axis) {
  return axis == Axis::c ? ceil_div(view.extent(axis), view.layout.block()) : view.extent(axis);
}

/// The bytes that lie together whatever the strides: an element, or a block of channels.
std::int64_t cell_size(const View& view) { return std::int64_t{size_of(view.dtype)} * view.layout.block(); }

void check_extent(std::string_view name, Axis axis, std::int64_t extent) {
  if (extent >= 1 && extent <= max_extent) return;
  refuse("{}: extent {} must be from 1 to {}, got {}", name, letter_of(axis), max_extent, extent);
}

std::int64_t within_limit(std::optional<std::int64_t> bytes, std::string_view name) {
  if (!bytes || *bytes > max_bytes || *bytes < -max_bytes) refuse("{}: the array spans more than 2^62 bytes", name);
  return *bytes;
}

/// The largest power of two, up to `limit`, that divides the offset and the strides of the axes that `counts`.
int alignment_over(const View& view, int limit, auto counts) {
  auto bits = static_cast<std::uint64_t>(view.offset | limit);
  for (const Axis axis : all_axes) {
    if (steps_of(view, axis) > 1 && counts(axis)) bits |= static_cast<std::uint64_t>(view.stride(axis));
  }
  return 1 << std::countr_zero(bits);
}

/// Whether both views, folded onto one period of `pitch` bytes, stay in separate parts of it.
bool apart_modulo(const View& a, const View& b, std::int64_t pitch) {
  const auto folded = [&](View view) {
    for (Dimension& dim : view.dims.values) dim.stride = dim.stride % pitch == 0 ? 0 : dim.stride;
    return view.bytes();
  };
  const ByteRange first = folded(a);
  const ByteRange second = folded(b);
  const std::int64_t gap = ((second.begin - first.begin) % pitch + pitch) % pitch;
  return first.end - first.begin <= gap && gap + (second.end - second.begin) <= pitch;
}

}  // namespace

View View::with_extents(DType dtype, Layout layout, const Extents& extents) {
  for (const Axis axis : all_axes) {
    check_extent("shape", axis, extents[axis]);
    if (extents[axis] > 1) layout = layout.with(axis);
  }
  View view{.dtype = dtype, .layout = layout};
  std::int64_t stride = cell_size(view);
  for (const Axis axis : layout.axes() | std::views::reverse) {
    view.dims[axis] = {.extent = extents[axis], .stride = stride};
    stride = within_limit(checked_multiply(stride, steps_of(view, axis)), "shape");
  }
  return view;
}

View View::dense(DType dtype, Layout layout, std::span<const std::int64_t> shape) {
  if (shape.size() != layout.axes().size()) {
    refuse("layout {} takes {} extents, got {}", layout.name(), layout.axes().size(), shape.size());
  }
  Extents extents{{1, 1, 1, 1, 1}};
  for (std::size_t i = 0; i < shape.size(); ++i) extents[layout.axes()[i]] = shape[i];
  return with_extents(dtype, layout, extents);
}

View View::dense(DType dtype, Layout layout, std::initializer_list<std::int64_t> shape) {
  return dense(dtype, layout, std::span(shape.begin(), shape.size()));
}

View View::parse(std::string_view text) {
  const auto malformed = [&] {
    refuse("'{}' is not DTYPE:LAYOUT:SHAPE, such as u8:hwc:1080x1920x3, or image:FORMAT:[LAYERSx]HEIGHTxWIDTH",
           printable(text));
  };
  const std::size_t first = text.find(':');
  const std::size_t last = text.rfind(':');
  if (first == last) malformed();
  std::vector<std::int64_t> shape;
  for (const auto part : text.substr(last + 1) | std::views::split('x')) {
    const std::string_view digits(part.begin(), part.end());
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), shape.emplace_back());
    if (error != std::errc{} || end != digits.data() + digits.size()) malformed();
  }
  const std::string_view head = text.substr(0, first);
  const std::string_view middle = text.substr(first + 1, last - first - 1);
  if (head != "image") return dense(parse_dtype(head), Layout::parse(middle), shape);
  if (shape.size() == 2) shape.insert(shape.begin(), 1);
  if (shape.size() != 3) malformed();
  return of_image(middle, shape[2], shape[1], shape[0]);
}

std::string View::text() const {
  if (is_image() && extent(Axis::c) == image_format->channels && extent(Axis::z) == 1) {
    const std::string layers = extent(Axis::n) > 1 ? fmt::format("{}x", extent(Axis::n)) : "";
    return fmt::format("image:{}:{}{}x{}", image_format->name, layers, extent(Axis::y), extent(Axis::x));
  }
  return fmt::format("{}:{}:{}", name_of(dtype), layout.name(), fmt::join(shape(), "x"));
}

Extents View::extents() const {
  Extents result;
  for (const Axis axis : all_axes) result[axis] = extent(axis);
  return result;
}

std::vector<std::int64_t> View::shape() const {
  std::vector<std::int64_t> result;
  for (const Axis axis : layout.axes()) result.push_back(extent(axis));
  return result;
}

std::int64_t View::element_count() const {
  std::int64_t count = 1;
  for (const Dimension& dim : dims.values) count *= dim.extent;
  return count;
}

std::int64_t View::offset_of(const Extents& index) const {
  std::int64_t at = offset + index[Axis::c] % layout.block() * size_of(dtype);
  for (const Axis axis : all_axes) at += (axis == Axis::c ? index[axis] / layout.block() : index[axis]) * stride(axis);
  return at;
}

ByteRange View::bytes() const {
  ByteRange range{offset, offset + cell_size(*this)};
  for (const Axis axis : all_axes) {
    const std::int64_t reach = (steps_of(*this, axis) - 1) * stride(axis);
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

bool View::is_dense() const {
  View gapless = with_extents(dtype, layout, extents());
  gapless.offset = offset;
  return same_elements(*this, gapless);
}

std::int64_t View::lanes() const {
  const std::int64_t size = size_of(dtype);
  const auto pixels_take = [&](std::int64_t count) { return extent(Axis::x) == 1 || stride(Axis::x) == count * size; };
  if (layout.block() > 1) return pixels_take(layout.block()) ? layout.block() : 0;
  if (stride(Axis::c) == size && pixels_take(extent(Axis::c))) return extent(Axis::c);
  return pixels_take(1) ? 1 : 0;
}

int View::row_alignment() const {
  const std::int64_t row_lanes = lanes();
  const bool interleaved = row_lanes > 1 && layout.block() == 1;
  return alignment_over(*this, 16,
                        [&](Axis axis) { return axis == Axis::x ? row_lanes == 0 : axis != Axis::c || !interleaved; });
}

int View::element_alignment() const {
  return alignment_over(*this, size_of(dtype), [](Axis) { return true; });
}

View View::cropped(Axis axis, std::int64_t min, std::int64_t extent) const {
  const Dimension& whole = dims[axis];
  if (extent < 1 || extent > whole.extent || min < whole.min || min > whole.min + (whole.extent - extent)) {
    refuse("a crop of {} from {} leaves axis {}, which has {} from {}", extent, min, letter_of(axis), whole.extent,
           whole.min);
  }
  Extents index{};
  index[axis] = min - whole.min;
  const bool to_the_end = index[axis] + extent == whole.extent;
  if (axis == Axis::c && index[axis] % layout.block() != 0) {
    refuse("a crop of blocked channels must start at a multiple of {}, got {}", layout.block(), index[axis]);
  }
  View part = *this;
  part.offset = offset_of(index);
  part.dims[axis] = {min, extent, whole.stride};
  if (axis == Axis::c) part.straight_alpha = straight_alpha && to_the_end && (extent == 2 || extent == 4);
  return part;
}

View View::flipped(Axis axis) const {
  if (axis == Axis::c && layout.block() > 1) refuse("blocked channels cannot be flipped as a view");
  View result = *this;
  result.offset += (extent(axis) - 1) * stride(axis);
  result.dims[axis].stride = -stride(axis);
  if (axis == Axis::c) result.straight_alpha = false;
  return result;
}

View View::transposed(Axis a, Axis b) const {
  const bool moves_channels = a != b && (a == Axis::c || b == Axis::c);
  if (moves_channels && layout.block() > 1) refuse("blocked channels cannot be transposed as a view");
  View result = *this;
  result.layout = layout.with(a).with(b);
  std::swap(result.dims[a], result.dims[b]);
  if (moves_channels) result.straight_alpha = false;
  return result;
}

View View::unpacked() const {
  if (is_image() && image_format->is_srgb()) return widened();
  if (dtype != DType::u32) return *this;
  View result = *this;
  result.dtype = DType::u8;
  Dimension& channels = result.dims[Axis::c];
  const bool gapless = channels.extent == 1 || channels.stride == size_of(dtype);
  result.layout = layout.with(Axis::c).blocked_by(gapless ? 1 : 4);
  channels = {channels.min * 4, channels.extent * 4, gapless ? 1 : channels.stride};
  return result;
}

void View::validate(std::string_view name) const {
  std::int64_t count = 1;
  std::int64_t reach = within_limit(offset, name);
  for (const Axis axis : all_axes) {
    check_extent(name, axis, extent(axis));
    if (extent(axis) > 1 && !layout.has(axis)) {
      refuse("{}: layout {} has no axis {}, but its extent is {}", name, layout.name(), letter_of(axis), extent(axis));
    }
    if (dims[axis].min < -max_bytes || dims[axis].min > max_bytes) refuse("{}: a min is past ±2^62", name);
    count = within_limit(checked_multiply(count, extent(axis)), name);
    const std::int64_t span = within_limit(checked_multiply(steps_of(*this, axis) - 1, stride(axis)), name);
    within_limit(stride(axis), name);
    reach = within_limit(checked_add(std::abs(reach), std::abs(span)), name);
  }
  if (bytes().begin < 0) refuse("{}: the view starts {} bytes before its buffer", name, -bytes().begin);
  if (is_image()) check_image_view(*this, name);
  if (dtype == DType::u32 && layout.block() > 1) refuse("{}: packed RGBA8 cannot have a channel block", name);
  const std::int64_t channels = unpacked().extent(Axis::c);
  check_extent(name, Axis::c, channels);
  if (straight_alpha && channels != 2 && channels != 4) {
    refuse("{}: straight alpha needs 2 or 4 channels, got {}", name, channels);
  }
  if (!std::isfinite(full_scale) || full_scale < 0) refuse("{}: full scale must be positive, got {}", name, full_scale);
}

bool View::has_distinct_elements() const {
  auto axes = all_axes;
  std::ranges::sort(axes, {}, [&](Axis axis) { return std::abs(stride(axis)); });
  std::int64_t covered = cell_size(*this);
  for (const Axis axis : axes) {
    if (steps_of(*this, axis) == 1) continue;
    if (std::abs(stride(axis)) < covered) return false;
    covered += (steps_of(*this, axis) - 1) * std::abs(stride(axis));
  }
  return true;
}

bool same_elements(const View& a, const View& b) {
  const auto agree = [&](Axis axis) {
    return a.extent(axis) == b.extent(axis) && (steps_of(a, axis) == 1 || a.stride(axis) == b.stride(axis));
  };
  return a.offset == b.offset && size_of(a.dtype) == size_of(b.dtype) && a.layout.block() == b.layout.block() &&
         std::ranges::all_of(all_axes, agree);
}

bool may_overlap(const View& a, const View& b) {
  const auto apart_along = [&](Axis axis) {
    return a.stride(axis) != 0 && apart_modulo(a, b, std::abs(a.stride(axis)));
  };
  return a.bytes().intersects(b.bytes()) && std::ranges::none_of(all_axes, apart_along);
}

}  // namespace kerncat
