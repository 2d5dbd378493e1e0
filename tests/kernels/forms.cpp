#include "kernels/forms.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "kerncat/internal/integer.hpp"

namespace kerncat::test {
namespace {

/// Strides from the innermost axis out, with gaps that keep the form's alignment.
void spread(View& view, const Form& form, Random& random) {
  std::vector<Axis> axes(view.layout.axes().rbegin(), view.layout.axes().rend());
  if (form.strides == Strides::transposed) {
    std::iter_swap(std::ranges::find(axes, Axis::x), std::ranges::find(axes, Axis::y));
  }
  const int size = size_of(view.dtype);
  std::int64_t stride = std::int64_t{size} * view.layout.block();
  bool is_past_row = false;
  for (const Axis axis : axes) {
    if (is_past_row) stride = round_up(stride, form.alignment) + form.alignment * random.between(0, 3);
    if (axis == Axis::x && form.strides == Strides::sparse) stride += size;
    view.dims[axis].stride = stride;
    stride *= axis == Axis::c ? ceil_div(view.extent(axis), view.layout.block()) : view.extent(axis);
    is_past_row = is_past_row || axis != Axis::c;
  }
}

}  // namespace

Form random_form(DType dtype, Random& random, bool is_input) {
  Form form{dtype, Layout::parse(random.one_in(4) ? random.pick(layout_names) : random.pick({"ndhwc", "ncdhw"}))};
  form.strides = random.pick({Strides::dense, Strides::padded, Strides::padded, Strides::bottom_up});
  if (random.one_in(4)) form.strides = is_input && random.one_in(4) ? Strides::broadcast : random.pick(output_strides);
  form.alignment = random.one_in(2) ? 16 : std::max(random.pick({1, 2, 4, 8}), random.one_in(4) ? 1 : size_of(dtype));
  return form;
}

View view_of(const Form& form, Extents extents, Random& random) {
  const bool is_packed = form.dtype == DType::u32;
  if (is_packed) extents[Axis::c] /= 4;
  View view = View::with_extents(form.dtype, is_packed ? form.layout.blocked_by(1) : form.layout, extents);
  if (form.strides != Strides::dense) spread(view, form, random);
  if (form.strides == Strides::broadcast) view.dims[random.pick({Axis::c, Axis::y, Axis::x})].stride = 0;
  for (const Axis axis : all_axes) {
    const bool runs_back = form.strides == Strides::mirrored || (form.strides == Strides::bottom_up && axis == Axis::y);
    if (runs_back) view.dims[axis].stride *= -1;
  }
  view.offset = round_up(-view.bytes().begin, 16) + form.alignment % 16;
  return view;
}

View in_some_image(const View& view, Random& random, bool is_input) {
  const std::int64_t channels = view.extent(Axis::c);
  const bool is_turned = view.extent(Axis::y) > 1 && std::abs(view.stride(Axis::x)) > std::abs(view.stride(Axis::y));
  std::vector<std::string_view> formats;
  for (const TexelFormat& format : texel_formats) {
    const bool holds = format.channels == (is_input && channels == 3 ? 4 : channels) && format.dtype == view.dtype;
    const bool is_common = format.kind == TexelFormat::Kind::real && format.dtype != DType::s8 && !format.is_srgb();
    if (holds && is_common) formats.push_back(format.name);
  }
  if (formats.empty() || view.extent(Axis::z) > 1 || std::ranges::max(view.shape()) > 4000) return view;

  const std::int64_t margin = random.pick({0, 1, 4});
  const Extents extents = (is_turned ? view.transposed(Axis::x, Axis::y) : view).extents();
  View placed =
      View::of_image(random.pick(formats), extents[Axis::x] + margin, extents[Axis::y] + margin, extents[Axis::n])
          .cropped(Axis::x, margin, extents[Axis::x])
          .cropped(Axis::y, margin, extents[Axis::y])
          .cropped(Axis::c, 0, channels);
  if (is_turned) placed = placed.transposed(Axis::x, Axis::y);
  for (const Axis axis : all_axes) {
    if (view.stride(axis) < 0 && (is_input || axis != Axis::c)) placed = placed.flipped(axis);
    placed.dims[axis].min = view.dims[axis].min;
  }
  placed.straight_alpha = view.straight_alpha;
  return placed;
}

View whole_image_of(const View& view) {
  const TexelBox box = view.texels();
  return View::of_image(view.image_format->name, box.x + box.width + 1, box.y + box.height + 1, box.layer + box.layers);
}

View on_host(const View& view) {
  if (!view.is_image()) return view;
  const View whole = whole_image_of(view);
  const View copy = View::with_extents(view.dtype, Layout::nhwc, whole.extents());
  const auto move = [&](std::int64_t& bytes) {
    bytes = bytes % image_row_stride + bytes % image_layer_stride / image_row_stride * copy.stride(Axis::y) +
            bytes / image_layer_stride * copy.stride(Axis::n);
  };
  View moved = view;
  moved.image_format = nullptr;
  move(moved.offset);
  for (Dimension& dim : moved.dims.values) move(dim.stride);
  return moved;
}

std::string describe(const View& view) {
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> mins;
  for (const Axis axis : view.layout.axes()) {
    strides.push_back(view.stride(axis));
    mins.push_back(view.dims[axis].min);
  }
  return fmt::format("{} strides {} mins {} offset {}{}", view.text(), strides, mins, view.offset,
                     view.straight_alpha ? " with alpha" : "");
}

}  // namespace kerncat::test
