#pragma once

#include <cstddef>
#include <filesystem>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "cache_files.hpp"
#include "device.hpp"

namespace kerncat::vulkan {

/// The driver's compiled code, kept on disk between processes. No trouble with the disk is an error, since it only
/// costs time. Safe from many threads.
class PipelineCache {
 public:
  /// Reads what earlier processes left in `cache_folder`. With an empty path there is no cache.
  PipelineCache(const Device& device, const std::filesystem::path& cache_folder);
  PipelineCache(const PipelineCache&) = delete;
  PipelineCache& operator=(const PipelineCache&) = delete;

  /// Saves what is new.
  ~PipelineCache();

  [[nodiscard]] VkPipelineCache handle() const { return cache_.get(); }

  /// Call it after compiling. It saves once the cache has grown by a quarter, so a process that is killed loses little,
  /// and one that compiles much writes only a few times the final size.
  void checkpoint();

 private:
  [[nodiscard]] Owned<VkPipelineCache> create(std::span<const std::byte> data) const;
  [[nodiscard]] std::vector<std::byte> data() const;
  [[nodiscard]] std::size_t size() const;
  void merge(std::span<const std::byte> data);
  void save_if_above(std::size_t threshold) noexcept;

  const Device* device_;
  Owned<VkPipelineCache> cache_;
  std::mutex mutex_;  ///< For the members below.
  std::optional<CacheFiles> files_;
  std::size_t saved_size_ = 0;
};

}  // namespace kerncat::vulkan
