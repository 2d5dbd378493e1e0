#include "pipeline_cache.hpp"

#include <fmt/format.h>

#include "kerncat/error.hpp"
#include "kerncat/internal/checksum.hpp"
#include "result.hpp"

namespace kerncat::vulkan {

PipelineCache::PipelineCache(const Device& device, const std::filesystem::path& cache_folder) : device_(&device) {
  if (cache_folder.empty()) return;

  // The header of an empty cache names the device and the driver's format. Some drivers keep that name when they
  // change, and share it between their 32-bit and 64-bit builds.
  std::vector<std::byte> header = data_of(create({}).get());
  header.resize(sizeof(VkPipelineCacheHeaderVersionOne));
  const DeviceProfile& profile = device.physical().profile;
  files_.emplace(cache_folder / "pipelines",
                 fmt::format("{} {} {} {}", checksum(header), profile.name, profile.driver, sizeof(void*)));
}

void PipelineCache::use(std::string_view name, const std::function<void(VkPipelineCache)>& compile) {
  if (!files_) return compile(VK_NULL_HANDLE);
  std::vector<std::byte> stored = files_->read(name);
  Owned<VkPipelineCache> cache;
  try {
    cache = create(stored);
  } catch (const Error&) {
    stored.clear();  // What the driver refuses is compiled again, and replaced.
    cache = create(stored);
  }
  compile(cache.get());
  try {
    const std::vector<std::byte> now = data_of(cache.get());
    if (now.size() > sizeof(VkPipelineCacheHeaderVersionOne) && now.size() != stored.size()) files_->write(name, now);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next process compiles again.
  }
}

Owned<VkPipelineCache> PipelineCache::create(std::span<const std::byte> data) const {
  const VkPipelineCacheCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                       .initialDataSize = data.size(),
                                       .pInitialData = data.data()};
  const DeviceFunctions& vk = device_->vk();
  return device_->make(vk.vkCreatePipelineCache, vk.vkDestroyPipelineCache, info, "make a pipeline cache");
}

std::vector<std::byte> PipelineCache::data_of(VkPipelineCache cache) const {
  const auto get = [&](std::size_t& size, void* data) {
    check(device_->vk().vkGetPipelineCacheData(device_->handle(), cache, &size, data), "read a pipeline cache");
  };
  std::size_t size = 0;
  get(size, nullptr);
  std::vector<std::byte> bytes(size);
  get(size, bytes.data());
  bytes.resize(size);
  return bytes;
}

}  // namespace kerncat::vulkan
