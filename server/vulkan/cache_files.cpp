#include "cache_files.hpp"

#include <algorithm>
#include <cstring>
#include <random>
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

/// The format is part of the key, so that two versions of kerncat leave each other's files alone.
std::uint64_t key_of(std::string_view owner) {
  const std::string text = fmt::format("{} {}", cache_format, owner);
  return checksum(std::as_bytes(std::span(text)));
}

std::string name_prefix(std::uint64_t key) { return fmt::format("kerncat-{:016x}-", key); }

/// The ordinary files whose names start with one of `prefixes`, newest first. Any may vanish meanwhile.
std::vector<StoredFile> stored_files(const fs::path& folder, std::initializer_list<std::string_view> prefixes) {
  std::vector<StoredFile> found;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (std::ranges::none_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); })) continue;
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

CacheFiles::CacheFiles(fs::path folder, std::string_view owner, CacheLimits limits)
    : folder_(std::move(folder)), key_(key_of(owner)), limits_(limits) {}

std::size_t CacheFiles::read(const std::function<void(std::span<const std::byte>)>& take) {
  const std::size_t longest = sizeof(CacheHeader) + limits_.payload;
  for (const StoredFile& file : stored_files(folder_, {name_prefix(key_)})) {
    std::vector<std::byte> bytes;
    try {
      if (file.size <= longest) bytes = files::read_bytes(file.path, longest);
    } catch (const Error&) {
      continue;  // Another process has just replaced it, or it is another user's.
    }
    if (const auto payload = cache_payload(key_, bytes)) {
      absorbed_.push_back(file.path);
      take(*payload);
    } else {
      discard(file.path);
    }
  }
  return absorbed_.size();
}

void CacheFiles::replace(std::span<const std::byte> payload) {
  std::vector<fs::path> written;
  if (payload.size() <= limits_.payload) {
    std::random_device random;
    written.push_back(folder_ / fmt::format("{}{:08x}{:08x}", name_prefix(key_), random(), random()));
    const CacheHeader header = cache_header(key_, payload);
    files::make_folder(folder_);
    files::write_bytes(written[0], {std::as_bytes(std::span(header)), payload});
  }
  std::ranges::for_each(std::exchange(absorbed_, written), discard);
  trim();
}

/// The oldest go first: those of an earlier driver, and what a killed process left half written.
void CacheFiles::trim() const {
  std::uintmax_t total = 0;
  for (const StoredFile& file : stored_files(folder_, {"kerncat-", ".kerncat-"})) {
    total += file.size;
    if (total > limits_.folder) discard(file.path);
  }
}

}  // namespace kerncat::vulkan
