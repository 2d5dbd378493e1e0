#include "pipeline_cache.hpp"

#include <fmt/format.h>

#include "kerncat/error.hpp"
#include "kerncat/internal/checksum.hpp"
#include "result.hpp"

namespace kerncat::vulkan {

PipelineCache::PipelineCache(const Device& device, const std::filesystem::path& cache_folder) : device_(&device) {
  if (cache_folder.empty()) return;
  cache_ = create({});

  // The header of an empty cache names the device and the driver's format. Some drivers keep that name when they
  // change, and share it between their 32-bit and 64-bit builds.
  std::vector<std::byte> header = data();
  header.resize(sizeof(VkPipelineCacheHeaderVersionOne));
  const DeviceProfile& profile = device.physical().profile;
  files_.emplace(cache_folder / "pipelines",
                 fmt::format("{} {} {} {}", checksum(header), profile.name, profile.driver, sizeof(void*)));

  const std::size_t count = files_->read([&](std::span<const std::byte> payload) { merge(payload); });
  saved_size_ = size();
  if (count > 1) save_if_above(0);
}

PipelineCache::~PipelineCache() { save_if_above(saved_size_); }

void PipelineCache::checkpoint() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock) save_if_above(saved_size_ + saved_size_ / 4);
}

Owned<VkPipelineCache> PipelineCache::create(std::span<const std::byte> data) const {
  const VkPipelineCacheCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                       .initialDataSize = data.size(),
                                       .pInitialData = data.data()};
  const DeviceFunctions& vk = device_->vk();
  return device_->make(vk.vkCreatePipelineCache, vk.vkDestroyPipelineCache, info, "make a pipeline cache");
}

std::size_t PipelineCache::size() const {
  std::size_t size = 0;
  check(device_->vk().vkGetPipelineCacheData(device_->handle(), handle(), &size, nullptr), "measure a pipeline cache");
  return size;
}

std::vector<std::byte> PipelineCache::data() const {
  std::size_t length = size();
  std::vector<std::byte> bytes(length);
  const VkResult result = device_->vk().vkGetPipelineCacheData(device_->handle(), handle(), &length, bytes.data());
  // If another thread has compiled since, the part that fits is still a valid cache.
  if (result != VK_INCOMPLETE) check(result, "read a pipeline cache");
  bytes.resize(length);
  return bytes;
}

void PipelineCache::merge(std::span<const std::byte> data) {
  try {
    const Owned<VkPipelineCache> part = create(data);
    VkPipelineCache source = part.get();
    check(device_->vk().vkMergePipelineCaches(device_->handle(), handle(), 1, &source), "merge pipeline caches");
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): what the driver refuses is compiled again, and replaced.
  }
}

void PipelineCache::save_if_above(std::size_t threshold) noexcept {
  try {
    if (!files_ || size() <= threshold) return;
    const std::vector<std::byte> payload = data();
    saved_size_ = payload.size();
    files_->replace(payload);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next process compiles again.
  }
}

}  // namespace kerncat::vulkan
