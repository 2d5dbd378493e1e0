#include "files/format.hpp"

#include <algorithm>
#include <cctype>

#include "files/npy.hpp"
#include "kerncat/internal/disk.hpp"
#include "kerncat/internal/fail.hpp"

namespace kerncat::files {
namespace {

constexpr std::int64_t max_jpeg_side = 65500;

Format format_of(std::span<const std::byte> start) {
  const std::string_view text(reinterpret_cast<const char*>(start.data()), start.size());
  if (text.starts_with("\x89PNG")) return Format::png;
  if (text.starts_with("\xff\xd8\xff")) return Format::jpeg;
  if (text.starts_with(npy_signature)) return Format::npy;
  fail(ErrorCode::invalid_file, "it is {}", text.empty() ? "empty" : "not a PNG, JPEG or .npy file");
}

/// Starts the message of any error from `work` with the file's name.
auto about(const std::filesystem::path& path, auto work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", path.string(), error.what());
  }
}

void check_is_picture(Format format, const View& view) {
  const std::int64_t channels = view.extent(Axis::c);
  if (view.extent(Axis::n) > 1 || view.extent(Axis::z) > 1 || channels > 4) {
    refuse("an image file holds one picture of up to 4 channels, but the result is {}: write a .npy file", view.text());
  }
  if (format != Format::jpeg) return;
  if (channels % 2 == 0) {
    refuse("JPEG has no alpha, but the result has {} channels: write a PNG, or end the steps with convert:channels=rgb",
           channels);
  }
  if (std::max(view.extent(Axis::x), view.extent(Axis::y)) > max_jpeg_side) {
    refuse("JPEG holds up to {} pixels a side, but the result is {}: write a PNG", max_jpeg_side, view.text());
  }
}

}  // namespace

Loaded load(const std::filesystem::path& path, const std::optional<Layout>& layout) {
  Format format{};
  Bytes file = read_bytes(path, max_file_size, [&](std::span<const std::byte> start) {
    format = about(path, [&] { return format_of(start); });
  });
  const auto decode = [&]() -> Image {
    if (format == Format::npy) return {decode_npy(std::move(file), layout)};
    return format == Format::png ? decode_png(file) : decode_jpeg(file);
  };
  return {about(path, decode), format};
}

View peek(const std::filesystem::path& path) {
  const auto view_in = [](std::span<const std::byte> file) {
    const Format format = format_of(file);
    if (format == Format::npy) fail(ErrorCode::invalid_file, "it is a .npy array, not an image");
    return (format == Format::png ? decode_png : decode_jpeg)(file, Reading::header).tensor.view;
  };
  const Bytes start = read_start(path);
  about(path, [&] { return format_of(start); });
  try {
    return view_in(start);
  } catch (const Error&) {
    // A thumbnail or a profile can make a header of any length.
    const Bytes file = read_bytes(path, max_file_size);
    return about(path, [&] { return view_in(file); });
  }
}

std::optional<Format> format_in_name(const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (extension == ".png") return Format::png;
  if (extension == ".jpg" || extension == ".jpeg") return Format::jpeg;
  if (extension == ".npy") return Format::npy;
  return std::nullopt;
}

Format format_named_by(const std::filesystem::path& path) {
  if (const std::optional<Format> format = format_in_name(path)) return *format;
  refuse("{}: an output's name must end in .png, .jpg, .jpeg or .npy", path.string());
}

View stored_view(Format format, const View& view) {
  if (format == Format::npy) {
    std::ignore = npy_header(view);  // It refuses a dtype that NumPy lacks.
    View dense = View::with_extents(view.dtype, view.layout, view.extents());
    dense.full_scale = view.full_scale;
    return dense;
  }
  const View picture = view.unpacked();
  check_is_picture(format, picture);
  const bool deep = picture.dtype == DType::u16 || (size_of(picture.dtype) > 1 && picture.white() > 255);
  return View::with_extents(format == Format::png && deep ? DType::u16 : DType::u8, Layout::hwc, picture.extents());
}

bool is_stored_as_is(Format format, const View& view) {
  const View given = format == Format::npy ? view : view.unpacked();
  const View stored = stored_view(format, view);
  return given.dtype == stored.dtype && given.white() == stored.white() && same_elements(given, stored);
}

void save(const std::filesystem::path& path, const Image& image, int jpeg_quality) {
  const Format format = format_named_by(path);
  const View& view = image.tensor.view;
  if (!is_stored_as_is(format, view) || view.bytes().end > std::ssize(image.tensor.bytes)) {
    refuse("{}: the tensor must be a dense {}", path.string(), stored_view(format, view).text());
  }
  if (format == Format::npy) {
    const std::string header = npy_header(view);
    const auto elements = std::span(image.tensor.bytes).first(static_cast<std::size_t>(view.bytes().end));
    write_bytes(path, {std::as_bytes(std::span(header)), elements});
  } else {
    const auto encode = [&] { return format == Format::png ? encode_png(image) : encode_jpeg(image, jpeg_quality); };
    write_bytes(path, {about(path, encode)});
  }
}

}  // namespace kerncat::files
