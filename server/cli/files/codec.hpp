// What the PNG and JPEG codecs share.
#pragma once

#include <csetjmp>
#include <string>
#include <string_view>

#include "files/image.hpp"

namespace kerncat::files {

/// Carries an error out of a C library, whose frames an exception may not cross.
class ErrorTrap {
 public:
  ErrorTrap(bool decoding, std::string_view format) : decoding_(decoding), format_(format) {}

  /// `calls` must hold no object with a destructor while it is in the library.
  void run(auto calls) {
    if (setjmp(resume_) != 0) raise();
    calls();
  }

  /// For the library's error callback.
  [[noreturn]] void spring(const char* message);

 private:
  [[noreturn]] void raise() const;

  bool decoding_;
  std::string_view format_;
  std::jmp_buf resume_{};
  std::array<char, 256> message_{};
};

/// A picture that grows as its rows are decoded, so a small file that claims a large size touches little memory.
class Raster {
 public:
  /// Throws past `max_pixels` or `max_width`.
  static void check_size(std::int64_t width, std::int64_t height);

  Raster(DType dtype, std::int64_t width, std::int64_t height, int channels);

  [[nodiscard]] unsigned char* row(std::int64_t y);

  /// `exif` is a TIFF structure, or empty.
  [[nodiscard]] Image finish(std::span<const unsigned char> exif, std::span<const unsigned char> icc_profile) &&;

 private:
  HostTensor tensor_;
};

/// What precedes the TIFF structure in a JPEG's EXIF segment.
inline constexpr std::string_view exif_signature{"Exif\0\0", 6};

[[nodiscard]] const unsigned char* row_of(const HostTensor& tensor, std::int64_t y);

/// The image's profile, or nothing if that is for another colour space, as one from a CMYK file is.
[[nodiscard]] std::span<const unsigned char> fitting_profile(const Image& image);

}  // namespace kerncat::files
