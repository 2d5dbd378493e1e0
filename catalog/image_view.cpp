// Views of Vulkan images, whose offsets and strides have a field of bits for the column, the row and the layer.
#include "image_view.hpp"

#include <algorithm>
#include <array>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/text.hpp"

namespace kerncat {
namespace {

/// Bytes into a texel, columns, rows and layers.
using Fields = std::array<std::int64_t, 4>;

std::int64_t texel_size(const View& view) { return std::int64_t{view.image_format->channels} * size_of(view.dtype); }

/// Each field has the sign of the whole.
Fields fields_of(const View& view, std::int64_t bytes) {
  return {bytes % texel_size(view), bytes % image_row_stride / texel_size(view),
          bytes % image_layer_stride / image_row_stride, bytes / image_layer_stride};
}

/// The least that each field is over the view's elements, and the most.
std::array<Fields, 2> ends_of(const View& view) {
  std::array ends{fields_of(view, view.offset), fields_of(view, view.offset)};
  for (const Axis axis : all_axes) {
    const Fields step = fields_of(view, view.stride(axis));
    for (std::size_t i = 0; i < step.size(); ++i) ends[step[i] < 0 ? 0 : 1][i] += (view.extent(axis) - 1) * step[i];
  }
  return ends;
}

bool can_be_viewed(const TexelFormat& format) {
  return format.kind == TexelFormat::Kind::real && format.dtype != DType::s8;
}

}  // namespace

const TexelFormat& texel_format(std::string_view name) {
  const auto format = std::ranges::find(texel_formats, name, &TexelFormat::name);
  if (format != texel_formats.end()) return *format;
  refuse("an image's format must be {}, got '{}'", in_words(texel_formats, "or", by_name), printable(name));
}

View View::of_image(std::string_view format, std::int64_t width, std::int64_t height, std::int64_t layers) {
  const TexelFormat& texel = texel_format(format);
  if (std::min({width, height, layers}) < 1 || std::max({width, height, layers}) > max_image_side) {
    refuse("an image has from 1 to {} columns, rows and layers, got {}, {} and {}", max_image_side, width, height,
           layers);
  }
  View view = dense(texel.dtype, Layout::nhwc, {layers, height, width, texel.channels});
  view.image_format = &texel;
  view.dims[Axis::y].stride = image_row_stride;
  view.dims[Axis::n].stride = layers > 1 ? image_layer_stride : 0;
  if (layers == 1) view.layout = Layout::hwc;
  view.validate("image");
  return view;
}

TexelBox View::texels() const {
  const auto [first, last] = ends_of(*this);
  return {first[1], first[2], first[3], last[1] - first[1] + 1, last[2] - first[2] + 1, last[3] - first[3] + 1};
}

View View::widened() const {
  if (!is_image()) return *this;
  const auto widen = [&](std::int64_t& bytes) { bytes += bytes % image_row_stride * (4 / size_of(dtype) - 1); };
  View wide = *this;
  wide.dtype = DType::f32;
  wide.full_scale = white();
  widen(wide.offset);
  for (Dimension& dim : wide.dims.values) widen(dim.stride);
  return wide;
}

void check_image_view(const View& view, std::string_view name) {
  const TexelFormat& format = *view.image_format;
  if (!can_be_viewed(format)) refuse("{}: an image must be UNORM, SFLOAT or SRGB, got {}", name, format.name);
  if ((view.dtype != format.dtype && view.dtype != DType::f32) || view.layout.block() != 1 ||
      view.element_alignment() != size_of(view.dtype)) {
    refuse("{}: a view of an {} image must be of whole {} elements, with no channel block", name, format.name,
           name_of(format.dtype));
  }
  for (const Axis axis : all_axes) {
    if (view.extent(axis) == 1 || std::ranges::count(fields_of(view, view.stride(axis)), 0) >= 3) continue;
    refuse("{}: axis {} must run along the image's channels, columns, rows or layers", name, letter_of(axis));
  }
  const auto [first, last] = ends_of(view);
  if (std::ranges::min(first) < 0 || last[0] >= texel_size(view) || std::ranges::max(last) >= max_image_side) {
    refuse("{}: the view leaves its image", name);
  }
}

}  // namespace kerncat
