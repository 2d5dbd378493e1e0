#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

namespace kerncat::files {

/// Sees the start of a file, and throws to save reading the rest.
using StartCheck = std::function<void(std::span<const std::byte>)>;

/// All of a file or a pipe. Throws if it is longer than `limit` bytes.
[[nodiscard]] std::vector<std::byte> read_bytes(const std::filesystem::path& path, std::size_t limit,
                                                const StartCheck& check = {});
[[nodiscard]] std::string read_text(const std::filesystem::path& path, std::size_t limit);

/// Up to the first 64 KiB of a file.
[[nodiscard]] std::vector<std::byte> read_start(const std::filesystem::path& path);

/// Throws if `path` is a folder, or lies in one that does not exist.
void check_destination(const std::filesystem::path& path);

/// Makes `folder`, and those above it that are missing. Throws if it cannot.
void make_folder(const std::filesystem::path& folder);

/// A file that is written beside `path` and then renamed onto it, so that `path` holds either what it did or all of
/// the new bytes. A symbolic link is followed, and a file that is replaced keeps its permissions.
class Replacement {
 public:
  explicit Replacement(std::filesystem::path path);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  /// Removes what was not committed.
  ~Replacement();

  /// The writes that follow go from here. Bytes that are skipped read as zero.
  void seek(std::int64_t offset);
  void write(std::span<const std::byte> bytes);

  /// Ends the writing, after which a full disk can no longer fail `commit`.
  void close();
  void commit();

 private:
  void check() const;

  std::filesystem::path path_, target_, partial_;
  std::ofstream file_;
};

/// Replaces `path` with the parts, as a `Replacement` does.
void write_bytes(const std::filesystem::path& path, std::initializer_list<std::span<const std::byte>> parts);

}  // namespace kerncat::files
