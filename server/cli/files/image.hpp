#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kerncat/tensor.hpp"

namespace kerncat::files {

/// The most pixels that a PNG or JPEG file may claim: in all, and in a row, which libpng clears before it has any data.
inline constexpr std::int64_t max_pixels = std::int64_t{1} << 30;
inline constexpr std::int64_t max_width = std::int64_t{1} << 24;

/// What a file holds.
struct Image {
  HostTensor tensor;
  Bytes icc_profile;
};

/// With `header`, a decoder stops before the pixels, and gives their view with no bytes.
enum class Reading : std::uint8_t { header, all };

/// Grey is `hw`, and the rest is `hwc` with two to four channels: u16 from a 16-bit PNG, else u8.
/// Palettes, transparent colours and CMYK are expanded. The view applies the EXIF orientation.
[[nodiscard]] Image decode_png(std::span<const std::byte> file, Reading reading = Reading::all);
[[nodiscard]] Image decode_jpeg(std::span<const std::byte> file, Reading reading = Reading::all);

/// Each takes one picture with gapless, interleaved rows: u8 or u16 with one to four channels for PNG, and u8 with one
/// or three for JPEG. A profile of another colour space than the picture's is left out.
[[nodiscard]] Bytes encode_png(const Image& image);
[[nodiscard]] Bytes encode_jpeg(const Image& image, int quality);

}  // namespace kerncat::files
