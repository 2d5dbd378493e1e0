#include <png.h>

#include <algorithm>
#include <bit>
#include <new>

#include "files/codec.hpp"

namespace kerncat::files {
namespace {

/// Owns libpng's state for one file.
struct Png {
  explicit Png(bool decodes) : decoding(decodes), trap(decodes, "PNG") {
    const auto on_error = [](png_structp self, png_const_charp message) {
      static_cast<ErrorTrap*>(png_get_error_ptr(self))->spring(message);
    };
    const auto on_warning = [](png_structp, png_const_charp) {};
    const auto create = decoding ? png_create_read_struct : png_create_write_struct;
    trap.run([&] { state = create(PNG_LIBPNG_VER_STRING, &trap, on_error, on_warning); });
    info = png_create_info_struct(state);
    if (info == nullptr) {
      destroy();
      throw std::bad_alloc();
    }
    png_set_user_limits(state, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    // A flawed profile or comment is no reason to refuse the pixels.
    png_set_benign_errors(state, 1);
    png_set_option(state, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
  }
  Png(const Png&) = delete;
  Png& operator=(const Png&) = delete;
  ~Png() { destroy(); }

  void destroy() {
    if (decoding) {
      png_destroy_read_struct(&state, &info, nullptr);
    } else {
      png_destroy_write_struct(&state, &info);
    }
  }

  /// PNG stores 16-bit samples high byte first.
  void use_native_order() const {
    if constexpr (std::endian::native == std::endian::little) png_set_swap(state);
  }

  bool decoding;
  ErrorTrap trap;
  png_structp state = nullptr;
  png_infop info = nullptr;
};

void read_from_span(png_structp state, png_bytep into, std::size_t count) {
  auto& rest = *static_cast<std::span<const std::byte>*>(png_get_io_ptr(state));
  if (count > rest.size()) png_error(state, "the file is truncated");
  std::ranges::copy(rest.first(count), reinterpret_cast<std::byte*>(into));
  rest = rest.subspan(count);
}

void append_to_bytes(png_structp state, png_bytep data, std::size_t count) {
  auto& file = *static_cast<Bytes*>(png_get_io_ptr(state));
  const auto added = std::as_bytes(std::span(data, count));
  try {
    file.insert(file.end(), added.begin(), added.end());
    return;
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): a long jump may not leave a handler.
  }
  png_error(state, "out of memory");
}

}  // namespace

Image decode_png(std::span<const std::byte> file, Reading reading) {
  Png png(true);
  png.trap.run([&] {
    png_set_read_fn(png.state, &file, read_from_span);
    // No text is kept, and a small file's comments can inflate to gigabytes.
    constexpr std::string_view texts{"tEXt\0zTXt\0iTXt\0", 15};
    png_set_keep_unknown_chunks(png.state, PNG_HANDLE_CHUNK_NEVER, reinterpret_cast<png_const_bytep>(texts.data()), 3);
    png_read_info(png.state, png.info);
  });
  const std::int64_t width = png_get_image_width(png.state, png.info);
  const std::int64_t height = png_get_image_height(png.state, png.info);
  Raster::check_size(width, height);

  int passes = 1;
  png.trap.run([&] {
    png_set_expand(png.state);
    png.use_native_order();
    passes = png_set_interlace_handling(png.state);
    png_read_update_info(png.state, png.info);
  });
  const DType dtype = png_get_bit_depth(png.state, png.info) == 16 ? DType::u16 : DType::u8;
  Raster raster(dtype, width, height, png_get_channels(png.state, png.info));
  png.trap.run([&] {
    if (reading == Reading::header) return;
    for (int pass = 0; pass < passes; ++pass) {
      for (std::int64_t y = 0; y < height; ++y) png_read_row(png.state, raster.row(y), nullptr);
    }
    png_read_end(png.state, png.info);
  });

  png_bytep exif = nullptr;
  png_uint_32 exif_size = 0;
  png_get_eXIf_1(png.state, png.info, &exif_size, &exif);
  png_charp name = nullptr;
  int compression = 0;
  png_bytep profile = nullptr;
  png_uint_32 profile_size = 0;
  png_get_iCCP(png.state, png.info, &name, &compression, &profile, &profile_size);
  return std::move(raster).finish({exif, exif_size}, {profile, profile_size});
}

Bytes encode_png(const Image& image) {
  constexpr std::array colour_types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                    PNG_COLOR_TYPE_RGB_ALPHA};
  const View view = image.tensor.view.unpacked();
  const int colour_type = colour_types.at(static_cast<std::size_t>(view.extent(Axis::c) - 1));
  const auto profile = fitting_profile(image);
  Bytes file;
  Png png(false);
  png.trap.run([&] {
    png_set_write_fn(png.state, &file, append_to_bytes, [](png_structp) {});
    png_set_IHDR(png.state, png.info, static_cast<png_uint_32>(view.extent(Axis::x)),
                 static_cast<png_uint_32>(view.extent(Axis::y)), 8 * size_of(view.dtype), colour_type,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (!profile.empty()) {
      png_set_iCCP(png.state, png.info, "ICC profile", PNG_COMPRESSION_TYPE_BASE, profile.data(),
                   static_cast<png_uint_32>(profile.size()));
    }
    png_write_info(png.state, png.info);
    png.use_native_order();
    for (std::int64_t y = 0; y < view.extent(Axis::y); ++y) png_write_row(png.state, row_of(image.tensor, y));
    png_write_end(png.state, nullptr);
  });
  return file;
}

}  // namespace kerncat::files
