#pragma once

#include <filesystem>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "kerncat/internal/disk.hpp"
#include "kerncat/letterbox.hpp"
#include "kerncat/view.hpp"

namespace kerncat::cli {

/// What the order file says of one row.
struct Row {
  std::filesystem::path file;  ///< Relative to the input folder.
  std::string error;           ///< Why the row is zeros; empty if it is not.
  std::vector<Letterbox> letterboxes;
};

/// A .npy batch whose rows arrive in any order and from any thread, and the file beside it that names them.
/// Neither path changes before `commit`.
class BatchFile {
 public:
  /// `row` is a batch of one. Throws if its rows would not each be one run of bytes.
  BatchFile(const std::filesystem::path& path, const View& row, std::size_t count);

  /// batch.files.json for batch.npy.
  [[nodiscard]] static std::filesystem::path order_path(std::filesystem::path path);

  [[nodiscard]] std::int64_t row_size() const { return row_size_; }
  void write(std::size_t row, std::span<const std::byte> bytes);
  void commit(const std::string& folder, std::span<const Row> rows);

 private:
  std::mutex mutex_;
  files::Replacement array_, order_;
  std::int64_t header_size_ = 0, row_size_;
};

}  // namespace kerncat::cli
