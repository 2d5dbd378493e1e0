#include "files/disk.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>

#include "kerncat/internal/fail.hpp"

namespace kerncat::files {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t chunk_size = std::size_t{1} << 16;

std::error_code last_error() { return {errno != 0 ? errno : EIO, std::generic_category()}; }

[[noreturn]] void cannot(std::string_view verb, const fs::path& path, std::string_view why) {
  fail(ErrorCode::io, "cannot {} {}: {}", verb, path.string(), why);
}

std::error_code write_new(const fs::path& path, fs::file_status replaced,
                          std::initializer_list<std::span<const std::byte>> parts) {
  std::ofstream file(path, std::ios::binary);
  if (!file) return last_error();
  if (fs::exists(replaced)) {
    std::error_code unsupported;  // Some file systems have no permissions.
    fs::permissions(path, replaced.permissions(), unsupported);
  }
  for (const auto part : parts) {
    file.write(reinterpret_cast<const char*>(part.data()), static_cast<std::streamsize>(part.size()));
  }
  file.close();
  return file ? std::error_code{} : last_error();
}

}  // namespace

Bytes read_bytes(const fs::path& path, std::size_t limit, const StartCheck& check) {
  std::ifstream file(path, std::ios::binary);
  if (!file) cannot("read", path, last_error().message());
  std::error_code unknown;
  const std::uintmax_t size = fs::file_size(path, unknown);
  const std::uintmax_t expected = unknown ? 0 : size;

  Bytes bytes;
  while (file) {
    const std::size_t start = bytes.size();
    bytes.resize(start + chunk_size);
    file.read(reinterpret_cast<char*>(bytes.data() + start), chunk_size);
    if (file.bad()) cannot("read", path, last_error().message());
    bytes.resize(start + static_cast<std::size_t>(file.gcount()));
    if (start == 0 && check) check(bytes);
    if (std::max<std::uintmax_t>(bytes.size(), expected) > limit) {
      cannot("read", path, fmt::format("it is longer than the limit of {} bytes", limit));
    }
    bytes.reserve(expected + chunk_size);
  }
  return bytes;
}

std::string read_text(const fs::path& path, std::size_t limit) {
  const Bytes bytes = read_bytes(path, limit);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

void check_destination(const fs::path& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) cannot("write", path, "it is a folder");
  if (path.has_parent_path() && !fs::is_directory(path.parent_path(), error)) {
    cannot("write", path, fmt::format("there is no folder {}", path.parent_path().string()));
  }
}

void write_bytes(const fs::path& path, std::initializer_list<std::span<const std::byte>> parts) {
  check_destination(path);
  std::error_code error;
  const fs::path target = fs::weakly_canonical(path, error);
  if (error) cannot("write", path, error.message());
  const fs::file_status replaced = fs::status(target, error);
  if (fs::exists(replaced) && !fs::is_regular_file(replaced)) cannot("write", path, "it is not an ordinary file");

  std::random_device random;
  const fs::path partial = target.parent_path() / fmt::format(".kerncat-{:08x}{:08x}.tmp", random(), random());
  error = write_new(partial, replaced, parts);
  if (!error) fs::rename(partial, target, error);
  if (!error) return;
  std::error_code ignored;
  fs::remove(partial, ignored);
  cannot("write", path, error.message());
}

}  // namespace kerncat::files
