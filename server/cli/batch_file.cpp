#include "batch_file.hpp"

#include <nlohmann/json.hpp>

#include "files/npy.hpp"
#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/json.hpp"

namespace kerncat::cli {
namespace {

void write_text(files::Replacement& file, std::string_view text) { file.write(std::as_bytes(std::span(text))); }

std::string line_of(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace); }

Json json_of(const Row& row) {
  Json json{{"file", row.file.generic_string()}};
  if (!row.error.empty()) json["error"] = row.error;
  for (const Letterbox& box : row.letterboxes) {
    json["letterboxes"].push_back({{"source_width", box.source_width},
                                   {"source_height", box.source_height},
                                   {"width", box.width},
                                   {"height", box.height},
                                   {"left", box.left},
                                   {"top", box.top},
                                   {"scale_x", box.scale_x()},
                                   {"scale_y", box.scale_y()}});
  }
  return json;
}

}  // namespace

BatchFile::BatchFile(const std::filesystem::path& path, const View& row, std::size_t count)
    : array_(path), order_(order_path(path)), row_size_(row.bytes().end) {
  if (row.layout.axes().front() != Axis::n) refuse("a batch's layout must start with n, got {}", row.layout.name());
  Extents extents = row.extents();
  extents[Axis::n] = static_cast<std::int64_t>(count);
  const View all = View::with_extents(row.dtype, row.layout, extents);
  const std::string header = files::npy_header(all);
  header_size_ = std::ssize(header);
  write_text(array_, header);
  // The file has its whole length even if the last rows fail.
  array_.seek(header_size_ + all.bytes().end - 1);
  write_text(array_, {"\0", 1});
}

std::filesystem::path BatchFile::order_path(std::filesystem::path path) { return path.replace_extension("files.json"); }

void BatchFile::write(std::size_t row, std::span<const std::byte> bytes) {
  const std::scoped_lock lock(mutex_);
  array_.seek(header_size_ + static_cast<std::int64_t>(row) * row_size_);
  array_.write(bytes);
}

void BatchFile::commit(const std::string& folder, std::span<const Row> rows) {
  write_text(order_, fmt::format(R"({{"format": 1, "folder": {}, "rows": [)", line_of(Json(folder))));
  for (const Row& row : rows) write_text(order_, (&row == rows.data() ? "\n  " : ",\n  ") + line_of(json_of(row)));
  write_text(order_, "\n]}\n");
  // Both are whole before either is renamed, so that a full disk cannot pair a new batch with an old order.
  order_.close();
  array_.commit();
  order_.commit();
}

}  // namespace kerncat::cli
