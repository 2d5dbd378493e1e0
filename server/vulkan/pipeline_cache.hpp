#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "cache_files.hpp"
#include "device.hpp"

namespace kerncat::vulkan {

/// The driver's compiled code, kept on disk between processes. No trouble with the disk is an error, since it only
/// costs time. Safe from many threads.
///
/// Each pipeline has a `VkPipelineCache` and a file of its own. A driver takes tens of milliseconds to load hundreds of
/// pipelines, which a program that needs one must not pay.
class PipelineCache {
 public:
  /// With an empty path there is no cache.
  PipelineCache(const Device& device, const std::filesystem::path& cache_folder);

  /// Calls `compile` with what is stored under `name`, and stores what that adds.
  void use(std::string_view name, const std::function<void(VkPipelineCache)>& compile);

 private:
  [[nodiscard]] Owned<VkPipelineCache> create(std::span<const std::byte> data) const;
  [[nodiscard]] std::vector<std::byte> data_of(VkPipelineCache cache) const;

  const Device* device_;
  std::optional<CacheFiles> files_;
};

}  // namespace kerncat::vulkan
