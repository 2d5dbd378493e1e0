#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace kerncat::vulkan {

/// The format and its version, the owner's key, the payload's size and its checksum, in the host's byte order.
using CacheHeader = std::array<std::uint64_t, 4>;

[[nodiscard]] CacheHeader cache_header(std::uint64_t key, std::span<const std::byte> payload);

/// What follows the header, if the file is whole and was written with `key`. Drivers trust what they are given.
[[nodiscard]] std::optional<std::span<const std::byte>> cache_payload(std::uint64_t key,
                                                                      std::span<const std::byte> file);

struct CacheLimits {
  std::size_t payload = std::size_t{32} << 20;
  std::size_t folder = std::size_t{128} << 20;  ///< For the files of all owners together.
};

/// One owner's files in a folder that any number of processes share. Use it from one thread at a time.
///
/// A writer adds a file with a new name, and then removes only files whose contents are in that one. So there is no
/// lock, and two writers never lose each other's work: the next reader finds both files.
class CacheFiles {
 public:
  /// `owner` is all that a payload depends on.
  CacheFiles(std::filesystem::path folder, std::string_view owner, CacheLimits limits = {});

  /// Gives `take` each sound payload, and removes the owner's other files. Returns how many it gave.
  std::size_t read(const std::function<void(std::span<const std::byte>)>& take);

  /// Replaces all that this object has read or written. A payload over the limit leaves nothing in their place, since
  /// no part of it can be dropped, and the next process starts afresh. Throws `io` if it cannot write.
  void replace(std::span<const std::byte> payload);

 private:
  void trim() const;

  std::filesystem::path folder_;
  std::uint64_t key_;
  CacheLimits limits_;
  std::vector<std::filesystem::path> absorbed_;
};

}  // namespace kerncat::vulkan
