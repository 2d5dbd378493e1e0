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
