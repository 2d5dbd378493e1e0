#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "files/image.hpp"

namespace kerncat::files {

enum class Format : std::uint8_t { png, jpeg, npy };

inline constexpr std::size_t max_file_size = std::size_t{1} << 36;
inline constexpr int default_jpeg_quality = 95;

struct Loaded {
  Image image;
  Format format = Format::npy;
};

/// Reads a file in the format that its content shows. `layout` is that of a .npy array. Errors name the file.
[[nodiscard]] Loaded load(const std::filesystem::path& path, const std::optional<Layout>& layout = {});

/// The view that `load` would give a PNG or JPEG file, from its header. A PNG may still state an orientation later.
[[nodiscard]] View peek(const std::filesystem::path& path);

/// The format that a path's extension names, in any case. The second throws if there is none.
[[nodiscard]] std::optional<Format> format_in_name(const std::filesystem::path& path);
[[nodiscard]] Format format_named_by(const std::filesystem::path& path);

/// The dense array that `format` would store for `view`: for an image, interleaved and with white at the top of u8 or
/// u16. Throws, saying what to change, if the format cannot hold it.
[[nodiscard]] View stored_view(Format format, const View& view);

/// Whether `view` has the bytes and the white of its `stored_view`.
[[nodiscard]] bool is_stored_as_is(Format format, const View& view);

/// Writes a tensor that `is_stored_as_is` in the format that the path names. The file is replaced whole or not at all.
void save(const std::filesystem::path& path, const Image& image, int jpeg_quality = default_jpeg_quality);

}  // namespace kerncat::files
