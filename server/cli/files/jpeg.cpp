#include <cstdio>  // jpeglib.h uses FILE without declaring it.

#include <jpeglib.h>

#include <jerror.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <type_traits>

#include "files/codec.hpp"

namespace kerncat::files {
namespace {

constexpr int exif_marker = JPEG_APP0 + 1;
constexpr int icc_marker = JPEG_APP0 + 2;
constexpr unsigned whole_marker = 0xffff;

/// libjpeg only warns of these, and makes up the pixels that it lacks.
constexpr std::array lossy_warnings{JWRN_JPEG_EOF, JWRN_HIT_MARKER, JWRN_HUFF_BAD_CODE, JWRN_MUST_RESYNC,
                                    JWRN_ARITH_BAD_CODE};

/// Each scan of a progressive file can cost a pass over the whole picture for a few bytes. Encoders write about ten.
constexpr int max_scans = 500;

void on_error(j_common_ptr state) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  state->err->format_message(state, message.data());
  const bool truncated = state->err->msg_code == JWRN_JPEG_EOF;
  static_cast<ErrorTrap*>(state->client_data)->spring(truncated ? "the file is truncated" : message.data());
}

void on_message(j_common_ptr state, int /*level*/) {
  if (std::ranges::count(lossy_warnings, state->err->msg_code) != 0) on_error(state);
}

void on_progress(j_common_ptr state) {
  if (reinterpret_cast<j_decompress_ptr>(state)->input_scan_number <= max_scans) return;
  std::array<char, 64> message{};
  std::snprintf(message.data(), message.size(), "it has more than %d scans", max_scans);
  static_cast<ErrorTrap*>(state->client_data)->spring(message.data());
}

/// Owns libjpeg's state for one file.
template <class State>
struct Jpeg {
  Jpeg() {
    state.err = jpeg_std_error(&errors);
    errors.error_exit = on_error;
    errors.emit_message = on_message;
    state.client_data = &trap;
  }
  Jpeg(const Jpeg&) = delete;
  Jpeg& operator=(const Jpeg&) = delete;
  ~Jpeg() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&state)); }

  ErrorTrap trap{std::is_same_v<State, jpeg_decompress_struct>, "JPEG"};
  jpeg_error_mgr errors{};
  State state{};
};

std::span<const unsigned char> exif_of(const jpeg_decompress_struct& state) {
  for (jpeg_saved_marker_ptr marker = state.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view text(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (marker->marker != exif_marker || !text.starts_with(exif_signature)) continue;
    return std::span(marker->data, marker->data_length).subspan(exif_signature.size());
  }
  return {};
}

/// Samples are inverted, 255 for no ink, as Adobe's programs store them and as Pillow and OpenCV assume.
void cmyk_to_rgb(std::span<const unsigned char> cmyk, unsigned char* rgb) {
  for (std::size_t at = 0; at < cmyk.size(); at += 4) {
    for (std::size_t c = 0; c < 3; ++c) *rgb++ = static_cast<unsigned char>((cmyk[at + c] * cmyk[at + 3] + 127) / 255);
  }
}

/// Sends libjpeg's output to a vector that doubles whenever it is full.
struct Destination : jpeg_destination_mgr {
  Destination() : jpeg_destination_mgr{} {
    init_destination = [](j_compress_ptr state) { grow(state); };
    empty_output_buffer = grow;
    term_destination = [](j_compress_ptr) {};
  }

  static boolean grow(j_compress_ptr state) {
    auto& self = *static_cast<Destination*>(state->dest);
    const std::size_t used = self.file.size();
    try {
      self.file.resize(std::max<std::size_t>(2 * used, 1 << 16));
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): a long jump may not leave a handler.
    }
    if (self.file.size() == used) static_cast<ErrorTrap*>(state->client_data)->spring("out of memory");
    self.next_output_byte = reinterpret_cast<JOCTET*>(&self.file[used]);
    self.free_in_buffer = self.file.size() - used;
    return TRUE;
  }

  Bytes file;
};

}  // namespace

Image decode_jpeg(std::span<const std::byte> file, Reading reading) {
  Jpeg<jpeg_decompress_struct> jpeg;
  jpeg_decompress_struct& state = jpeg.state;
  jpeg_progress_mgr progress{.progress_monitor = on_progress};
  JOCTET* profile = nullptr;
  unsigned profile_size = 0;
  jpeg.trap.run([&] {
    jpeg_create_decompress(&state);
    state.progress = &progress;
    jpeg_mem_src(&state, reinterpret_cast<const unsigned char*>(file.data()), file.size());
    jpeg_save_markers(&state, exif_marker, whole_marker);
    jpeg_save_markers(&state, icc_marker, whole_marker);
    jpeg_read_header(&state, TRUE);
    jpeg_read_icc_profile(&state, &profile, &profile_size);
  });
  const std::unique_ptr<JOCTET, void (*)(void*)> profile_owner(profile, std::free);
  Raster::check_size(state.image_width, state.image_height);

  const bool is_cmyk = state.out_color_space == JCS_CMYK;
  if (!is_cmyk && state.out_color_space != JCS_GRAYSCALE) state.out_color_space = JCS_RGB;
  Raster raster(DType::u8, state.image_width, state.image_height, state.out_color_space == JCS_GRAYSCALE ? 1 : 3);
  if (reading == Reading::header) return std::move(raster).finish(exif_of(state), {});
  std::vector<unsigned char> cmyk(is_cmyk ? std::size_t{4} * state.image_width : 0);
  jpeg.trap.run([&] {
    jpeg_start_decompress(&state);
    while (state.output_scanline < state.output_height) {
      unsigned char* row = raster.row(state.output_scanline);
      unsigned char* samples = is_cmyk ? cmyk.data() : row;
      jpeg_read_scanlines(&state, &samples, 1);
      cmyk_to_rgb(cmyk, row);
    }
  });
  // Finishing frees the saved markers, so it comes last.
  Image image = std::move(raster).finish(exif_of(state), {profile, profile_size});
  jpeg.trap.run([&] { jpeg_finish_decompress(&state); });
  return image;
}

Bytes encode_jpeg(const Image& image, int quality) {
  const View& view = image.tensor.view;
  const auto profile = fitting_profile(image);
  Destination destination;
  Jpeg<jpeg_compress_struct> jpeg;
  jpeg_compress_struct& state = jpeg.state;
  jpeg.trap.run([&] {
    jpeg_create_compress(&state);
    state.dest = &destination;
    state.image_width = static_cast<JDIMENSION>(view.extent(Axis::x));
    state.image_height = static_cast<JDIMENSION>(view.extent(Axis::y));
    state.input_components = static_cast<int>(view.extent(Axis::c));
    state.in_color_space = state.input_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&state);
    jpeg_set_quality(&state, quality, TRUE);
    state.comp_info[0].h_samp_factor = state.comp_info[0].v_samp_factor = 1;  // Colour keeps its full resolution.
    jpeg_start_compress(&state, TRUE);
    if (!profile.empty()) jpeg_write_icc_profile(&state, profile.data(), static_cast<unsigned>(profile.size()));
    while (state.next_scanline < state.image_height) {
      auto* row = const_cast<JSAMPROW>(row_of(image.tensor, state.next_scanline));
      jpeg_write_scanlines(&state, &row, 1);
    }
    jpeg_finish_compress(&state);
  });
  destination.file.resize(destination.file.size() - destination.free_in_buffer);
  return std::move(destination.file);
}

}  // namespace kerncat::files
