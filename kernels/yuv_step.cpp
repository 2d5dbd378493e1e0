// The step that reads a pipeline's inputs as the planes of a 4:2:0 frame.
#include <array>
#include <cstdlib>

#include "fusion.hpp"
#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/integer.hpp"
#include "tables.hpp"

namespace kerncat {
namespace {

/// Luma, U and V, of one channel each.
using Planes = std::array<Operand, 3>;

bool is_planar(const Arguments& arguments) { return arguments.text("format") == "i420"; }

Operand first_of(Operand operand, Axis axis, std::int64_t count) {
  operand.view = operand.view.cropped(axis, operand.view.dims[axis].min, count);
  return operand;
}

Operand plane_input(const Fusion& fusion, const Arguments& arguments, std::int64_t index, std::int64_t channels) {
  Operand plane = fusion.input(index);
  const View& view = plane.view;
  const DType dtype = arguments.text("format") == "p010" ? DType::u16 : DType::u8;
  if (view.dtype != dtype || view.extent(Axis::c) != channels || view.extent(Axis::z) != 1 ||
      view.layout.block() != 1) {
    refuse("yuv: input {} of {} must be rows of {} with {}, got {}", index, arguments.text("format"), name_of(dtype),
           channels == 1 ? "one channel" : "two channels, U and V", view.text());
  }
  if (view.is_image() != fusion.input(0).view.is_image() || (view.is_image() && view.image_format->is_srgb())) {
    refuse("yuv: the planes must all be in buffers, or all be UNORM images, but input {} is {}", index, view.text());
  }
  if (std::abs(view.stride(Axis::x)) > max_extent) refuse("yuv: the pixels of input {} lie over 1 GiB apart", index);
  plane.view.straight_alpha = false;
  return plane;
}

Planes separate_planes(const Fusion& fusion, const Arguments& arguments) {
  const bool planar = is_planar(arguments);
  Planes planes{plane_input(fusion, arguments, 0, 1), plane_input(fusion, arguments, 1, planar ? 1 : 2),
                plane_input(fusion, arguments, planar ? 2 : 1, planar ? 1 : 2)};
  if (!planar) planes[2].view = planes[2].view.flipped(Axis::c);

  Extents halved = planes[0].view.extents();
  for (const Axis axis : {Axis::y, Axis::x}) halved[axis] = ceil_div(halved[axis], 2);
  for (Operand& chroma : std::span(planes).subspan(1)) {
    const View given = chroma.view;
    chroma = first_of(chroma, Axis::c, 1);
    if (chroma.view.extents() == halved) continue;
    refuse("yuv: the luma {} needs chroma of {} rows of {}, for as many frames, got {}", planes[0].view.text(),
           halved[Axis::y], halved[Axis::x], given.text());
  }
  return planes;
}

/// One array with the chroma below the luma, as OpenCV and FFmpeg hold a frame.
Planes stacked_planes(const Fusion& fusion, const Arguments& arguments) {
  const Operand whole = plane_input(fusion, arguments, 0, 1);
  const std::int64_t width = whole.view.extent(Axis::x);
  const std::int64_t height = whole.view.extent(Axis::y) / 3 * 2;
  if (width % 2 != 0 || whole.view.extent(Axis::y) % 3 != 0) {
    refuse(
        "yuv: stacked planes have an even width, and 3 rows for every 2 of the picture, got {}; "
        "for other sizes, give each plane as an input",
        whole.view.text());
  }
  const Operand luma = first_of(whole, Axis::y, height);
  Operand u = first_of(first_of(whole, Axis::y, height / 2), Axis::x, width / 2);
  u.view.offset += height * whole.view.stride(Axis::y);
  std::int64_t to_v = whole.view.stride(Axis::x);
  if (is_planar(arguments)) {
    if (whole.view.stride(Axis::y) != width * whole.view.stride(Axis::x)) {
      refuse("yuv: stacked i420 must have no gaps between its rows; give each plane as an input instead");
    }
    u.view.dims[Axis::y].stride /= 2;
    to_v = height / 2 * u.view.stride(Axis::y);
  } else {
    u.view.dims[Axis::x].stride *= 2;
  }
  Operand v = u;
  v.view.offset += to_v;
  return {luma, u, v};
}

void keep_visible(Planes& planes, const std::vector<double>& size) {
  const View coded = planes[0].view;
  const auto width = static_cast<std::int64_t>(size.front());
  const auto height = static_cast<std::int64_t>(size.back());
  if (size.size() != 2 || width > coded.extent(Axis::x) || height > coded.extent(Axis::y)) {
    refuse("yuv: size accepts width x height, up to the frame's {}x{}", coded.extent(Axis::x), coded.extent(Axis::y));
  }
  for (Operand& plane : planes) {
    const std::int64_t cell = &plane == planes.data() ? 1 : 2;
    plane = first_of(first_of(plane, Axis::x, ceil_div(width, cell)), Axis::y, ceil_div(height, cell));
  }
}

/// `ColourMatrix` in yuv.glsl.
Bytes colour_matrix_of(const Arguments& arguments, double white) {
  const std::string& matrix = arguments.text("matrix");
  const auto [red, blue] = matrix == "bt601"   ? std::pair(0.299, 0.114)
                           : matrix == "bt709" ? std::pair(0.2126, 0.0722)
                                               : std::pair(0.2627, 0.0593);
  const double green = 1 - red - blue;

  // As they are stored. The codes of P010 are 64 apart, and those of the limited range are 256 times those of 8 bits.
  const bool is_deep = arguments.text("format") == "p010";
  const bool is_full = arguments.text("range") == "full";
  const double level = is_deep ? 256 : 1;
  const double full_span = is_deep ? 1023 * 64 : 255;
  const double black = is_full ? 0 : 16 * level;
  const double luma = 1 / (is_full ? full_span : 219 * level);
  const double chroma = 1 / (is_full ? full_span : 224 * level);

  const double from_u = 2 * (1 - blue) * chroma;
  const double from_v = 2 * (1 - red) * chroma;
  Bytes words;
  for (const auto& [u, v] : {std::pair(0.0, from_v), {-from_u * blue / green, -from_v * red / green}, {from_u, 0.0}}) {
    for (const double term : {luma, u, v, -luma * black - (u + v) * 128 * level})
      append(words, static_cast<float>(term));
  }
  const std::string& siting = arguments.text("chroma");
  append(words, std::array{siting == "center" ? 0.5F : 0.0F, siting == "top_left" ? 0.0F : 0.5F,
                           static_cast<float>(white), 0.0F});
  return words;
}

}  // namespace

int yuv_input_count(const Arguments& arguments) {
  if (!arguments.has("planes") || arguments.text("planes") == "stacked") return 1;
  return is_planar(arguments) ? 3 : 2;
}

bool add_yuv_step(Fusion& fusion, const Arguments& arguments) {
  if (arguments.operation() != "yuv") return false;
  const bool is_stacked = arguments.has("planes") ? arguments.text("planes") == "stacked" : fusion.input_count() == 1;
  Planes planes = is_stacked ? stacked_planes(fusion, arguments) : separate_planes(fusion, arguments);
  if (arguments.has("size")) keep_visible(planes, arguments.list("size"));
  auto& [luma, u, v] = planes;
  u.name = "chroma_u";
  v.name = "chroma_v";
  Bytes matrix = colour_matrix_of(arguments, full_scale_of(luma.view.dtype));
  fusion.decode(luma, {.chroma = {u, v},
                       .colour_matrix = table_operand("colour_matrix", DType::f32, std::move(matrix)),
                       .interpolates = arguments.text("chroma") != "replicate"});
  return true;
}

}  // namespace kerncat
