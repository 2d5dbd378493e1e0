#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kerncat::vulkan {

/// The format and its version, the file's key, the payload's size and its checksum, in the host's byte order.
using CacheHeader = std::array<std::uint64_t, 4>;

[[nodiscard]] CacheHeader cache_header(std::uint64_t key, std::span<const std::byte> payload);

/// What follows the header, if the file is whole and was written with `key`. Drivers trust what they are given.
[[nodiscard]] std::optional<std::span<const std::byte>> cache_payload(std::uint64_t key,
                                                                      std::span<const std::byte> file);

struct CacheLimits {
  std::size_t payload = std::size_t{32} << 20;
  std::size_t folder = std::size_t{128} << 20;  ///< For the files of all owners together.
};

/// A file for each name, in a folder that any number of processes share. Safe from many threads.
///
/// A file appears by renaming, and any writer of a name has an equally good payload, so there is no lock.
class CacheFiles {
 public:
  /// `owner` is all that payloads depend on, besides their names.
  CacheFiles(std::filesystem::path folder, std::string owner, CacheLimits limits = {});

  /// Empty if there is none. A damaged file is removed.
  [[nodiscard]] std::vector<std::byte> read(std::string_view name) const;

  /// A payload over the limit is not kept. Throws `io` if it cannot write.
  void write(std::string_view name, std::span<const std::byte> payload);

 private:
  [[nodiscard]] std::uint64_t key_of(std::string_view name) const;
  [[nodiscard]] std::filesystem::path path_of(std::uint64_t key) const;
  void trim() const;

  std::filesystem::path folder_;
  std::string owner_;
  CacheLimits limits_;
  std::atomic<std::size_t> written_ = 0;  ///< Bytes.
};

}  // namespace kerncat::vulkan
