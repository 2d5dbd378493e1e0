#include "cache_files.hpp"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "kerncat/internal/checksum.hpp"
#include "kerncat/internal/disk.hpp"
#include "kerncat/internal/fail.hpp"

namespace kerncat::vulkan {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t cache_format = 0x31'30'30'30'43'50'43'4b;  // "KCPC0001"

struct StoredFile {
  fs::path path;
  std::uintmax_t size = 0;
  fs::file_time_type written;
};

/// The cache's own files, newest first. Any may vanish meanwhile.
std::vector<StoredFile> stored_files(const fs::path& folder) {
  std::vector<StoredFile> found;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (!name.starts_with("kerncat-") && !name.starts_with(".kerncat-")) continue;
    const fs::file_time_type written = entry->last_write_time(error);
    const std::uintmax_t size = entry->file_size(error);
    if (!error) found.push_back({entry->path(), size, written});
  }
  std::ranges::sort(found, std::greater(), &StoredFile::written);
  return found;
}

void discard(const fs::path& path) {
  std::error_code ignored;
  fs::remove(path, ignored);
}

}  // namespace

CacheHeader cache_header(std::uint64_t key, std::span<const std::byte> payload) {
  return {cache_format, key, payload.size(), checksum(payload)};
}

std::optional<std::span<const std::byte>> cache_payload(std::uint64_t key, std::span<const std::byte> file) {
  CacheHeader header{};
  if (file.size() < sizeof header) return std::nullopt;
  std::memcpy(header.data(), file.data(), sizeof header);
  const std::span<const std::byte> payload = file.subspan(sizeof header);
  return header == cache_header(key, payload) ? std::optional(payload) : std::nullopt;
}

CacheFiles::CacheFiles(fs::path folder, std::string owner, CacheLimits limits)
    : folder_(std::move(folder)), owner_(std::move(owner)), limits_(limits) {}

std::vector<std::byte> CacheFiles::read(std::string_view name) const {
  const std::uint64_t key = key_of(name);
  const fs::path path = path_of(key);
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return {};
  std::vector<std::byte> bytes;
  try {
    bytes = files::read_bytes(path, sizeof(CacheHeader) + limits_.payload);
  } catch (const Error&) {
    return {};  // Another process has just removed it, or it is another user's.
  }
  const auto payload = cache_payload(key, bytes);
  if (!payload) {
    discard(path);
    return {};
  }
  fs::last_write_time(path, fs::file_time_type::clock::now(), error);  // What is in use is trimmed last.
  return {payload->begin(), payload->end()};
}

void CacheFiles::write(std::string_view name, std::span<const std::byte> payload) {
  if (payload.size() > limits_.payload) return;
  const std::uint64_t key = key_of(name);
  const CacheHeader header = cache_header(key, payload);
  files::make_folder(folder_);
  files::write_bytes(path_of(key), {std::as_bytes(std::span(header)), payload});

  // Listing thousands of files takes as long as compiling, so only the first write does, and then each 64th of the
  // limit.
  const std::size_t step = limits_.folder / 64 + 1;
  const std::size_t before = written_.fetch_add(payload.size());
  if (before == 0 || before / step != (before + payload.size()) / step) trim();
}

/// The format is part of it, so that two versions of kerncat leave each other's files alone.
std::uint64_t CacheFiles::key_of(std::string_view name) const {
  const std::string text = fmt::format("{} {} {}", cache_format, owner_, name);
  return checksum(std::as_bytes(std::span(text)));
}

fs::path CacheFiles::path_of(std::uint64_t key) const { return folder_ / fmt::format("kerncat-{:016x}", key); }

/// The oldest go first: those of an earlier driver, and what a killed process left half written.
void CacheFiles::trim() const {
  std::uintmax_t total = 0;
  for (const StoredFile& file : stored_files(folder_)) {
    total += file.size;
    if (total > limits_.folder) discard(file.path);
  }
}

}  // namespace kerncat::vulkan
