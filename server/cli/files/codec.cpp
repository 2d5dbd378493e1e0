#include "files/codec.hpp"

#include <libexif/exif-data.h>

#include <cstdio>
#include <memory>

#include "kerncat/internal/fail.hpp"

namespace kerncat::files {
namespace {

int orientation_of(std::span<const unsigned char> exif) {
  if (exif.empty()) return 1;
  std::vector<unsigned char> segment(exif_signature.begin(), exif_signature.end());
  segment.insert(segment.end(), exif.begin(), exif.end());
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(segment.data(), static_cast<unsigned>(segment.size())), exif_data_unref);
  if (!data) throw std::bad_alloc();
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
}

/// Orientations 1 to 4 are upright, mirrored, turned half round and upside down. 5 to 8 are those after a transpose.
View oriented(View view, int orientation) {
  if (orientation < 1 || orientation > 8) return view;
  if (orientation > 4) view = view.transposed(Axis::x, Axis::y);
  const int flips = (orientation - 1) % 4;
  if (flips == 1 || flips == 2) view = view.flipped(Axis::x);
  if (flips == 2 || flips == 3) view = view.flipped(Axis::y);
  return view;
}

}  // namespace

void ErrorTrap::spring(const char* message) {
  std::snprintf(message_.data(), message_.size(), "%s", message);
  std::longjmp(resume_, 1);
}

void ErrorTrap::raise() const {
  if (decoding_) fail(ErrorCode::invalid_file, "cannot decode it as {}: {}", format_, message_.data());
  fail(ErrorCode::io, "cannot encode it as {}: {}", format_, message_.data());
}

void Raster::check_size(std::int64_t width, std::int64_t height) {
  if (width * height <= max_pixels && width <= max_width) return;
  fail(ErrorCode::invalid_file, "it claims {}x{} pixels, and the limit is {} in all and {} in a row", width, height,
       max_pixels, max_width);
}

Raster::Raster(DType dtype, std::int64_t width, std::int64_t height, int channels) {
  tensor_.view = View::with_extents(dtype, Layout::hw, {{1, channels, 1, height, width}});
  tensor_.view.straight_alpha = channels == 2 || channels == 4;
}

unsigned char* Raster::row(std::int64_t y) {
  const std::int64_t pitch = tensor_.view.stride(Axis::y);
  if (tensor_.bytes.empty()) tensor_.bytes.reserve(static_cast<std::size_t>(tensor_.view.bytes().end));
  if (y * pitch >= std::ssize(tensor_.bytes)) tensor_.bytes.resize(static_cast<std::size_t>((y + 1) * pitch));
  return reinterpret_cast<unsigned char*>(tensor_.bytes.data() + y * pitch);
}

Image Raster::finish(std::span<const unsigned char> exif, std::span<const unsigned char> icc_profile) && {
  tensor_.view = oriented(tensor_.view, orientation_of(exif));
  const auto profile = std::as_bytes(icc_profile);
  return {std::move(tensor_), {profile.begin(), profile.end()}};
}

const unsigned char* row_of(const HostTensor& tensor, std::int64_t y) {
  const View& view = tensor.view;
  return reinterpret_cast<const unsigned char*>(tensor.bytes.data() + view.offset + y * view.stride(Axis::y));
}

std::span<const unsigned char> fitting_profile(const Image& image) {
  constexpr std::size_t header_size = 128;
  constexpr std::size_t colour_space_at = 16;
  const Bytes& profile = image.icc_profile;
  if (profile.size() < header_size) return {};
  const std::string_view space(reinterpret_cast<const char*>(&profile[colour_space_at]), 4);
  if (space != (image.tensor.view.unpacked().extent(Axis::c) > 2 ? "RGB " : "GRAY")) return {};
  return {reinterpret_cast<const unsigned char*>(profile.data()), profile.size()};
}

}  // namespace kerncat::files
