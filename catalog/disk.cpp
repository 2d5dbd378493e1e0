#include "kerncat/internal/disk.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <random>
#include <system_error>

#include "kerncat/cache_folder.hpp"
#include "kerncat/internal/fail.hpp"

namespace kerncat::files {
namespace {

namespace fs = std::filesystem;
using Bytes = std::vector<std::byte>;

constexpr std::size_t chunk_size = std::size_t{1} << 16;

std::error_code last_error() { return {errno != 0 ? errno : EIO, std::generic_category()}; }

[[noreturn]] void cannot(std::string_view verb, const fs::path& path, std::string_view why) {
  fail(ErrorCode::io, "cannot {} {}: {}", verb, path.string(), why);
}

std::ifstream opened(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) cannot("read", path, last_error().message());
  return file;
}

void append_chunk(std::ifstream& file, const fs::path& path, Bytes& bytes) {
  const std::size_t start = bytes.size();
  bytes.resize(start + chunk_size);
  file.read(reinterpret_cast<char*>(bytes.data() + start), chunk_size);
  if (file.bad()) cannot("read", path, last_error().message());
  bytes.resize(start + static_cast<std::size_t>(file.gcount()));
}

}  // namespace

Bytes read_bytes(const fs::path& path, std::size_t limit, const StartCheck& check) {
  std::ifstream file = opened(path);
  std::error_code unknown;
  const std::uintmax_t size = fs::file_size(path, unknown);
  const std::uintmax_t expected = unknown ? 0 : size;

  Bytes bytes;
  while (file) {
    const bool is_start = bytes.empty();
    append_chunk(file, path, bytes);
    if (is_start && check) check(bytes);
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

Bytes read_start(const fs::path& path) {
  std::ifstream file = opened(path);
  Bytes bytes;
  append_chunk(file, path, bytes);
  return bytes;
}

void check_destination(const fs::path& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) cannot("write", path, "it is a folder");
  if (path.has_parent_path() && !fs::is_directory(path.parent_path(), error)) {
    cannot("write", path, fmt::format("there is no folder {}", path.parent_path().string()));
  }
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) cannot("make", folder, error.message());
}

Replacement::Replacement(fs::path path) : path_(std::move(path)) {
  check_destination(path_);
  std::error_code error;
  target_ = fs::weakly_canonical(path_, error);
  if (error) cannot("write", path_, error.message());
  const fs::file_status replaced = fs::status(target_, error);
  if (fs::exists(replaced) && !fs::is_regular_file(replaced)) cannot("write", path_, "it is not an ordinary file");

  std::random_device random;
  partial_ = target_.parent_path() / fmt::format(".kerncat-{:08x}{:08x}.tmp", random(), random());
  file_.open(partial_, std::ios::binary);
  check();
  std::error_code unsupported;  // Some file systems have no permissions.
  if (fs::exists(replaced)) fs::permissions(partial_, replaced.permissions(), unsupported);
}

Replacement::~Replacement() {
  file_.close();
  std::error_code ignored;
  fs::remove(partial_, ignored);
}

void Replacement::seek(std::int64_t offset) {
  file_.seekp(offset);
  check();
}

void Replacement::write(std::span<const std::byte> bytes) {
  file_.write(reinterpret_cast<const char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
  check();
}

void Replacement::close() {
  if (file_.is_open()) file_.close();
  check();
}

void Replacement::commit() {
  close();
  std::error_code error;
  fs::rename(partial_, target_, error);
  if (error) cannot("write", path_, error.message());
}

void Replacement::check() const {
  if (!file_) cannot("write", path_, last_error().message());
}

void write_bytes(const fs::path& path, std::initializer_list<std::span<const std::byte>> parts) {
  Replacement file(path);
  for (const auto part : parts) file.write(part);
  file.commit();
}

}  // namespace kerncat::files

std::filesystem::path kerncat::default_cache_folder() {
  constexpr std::pair<const char*, const char*> places[] = {
      {"XDG_CACHE_HOME", "kerncat"}, {"LOCALAPPDATA", "kerncat"}, {"HOME", ".cache/kerncat"}};
  for (const auto& [variable, below] : places) {
    const char* const value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): only read.
    // A relative path would put a cache in every folder that the program is run from.
    if (value != nullptr && std::filesystem::path(value).is_absolute()) return std::filesystem::path(value) / below;
  }
  return {};
}
