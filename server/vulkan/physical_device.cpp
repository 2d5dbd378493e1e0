#include "physical_device.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>

#include "image.hpp"
#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/text.hpp"
#include "result.hpp"

namespace kerncat::vulkan {
namespace {

struct DeviceType {
  VkPhysicalDeviceType type;
  std::string_view name;
};

/// Best first.
constexpr std::array device_types{
    DeviceType{VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, "discrete"},
    DeviceType{VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU, "integrated"},
    DeviceType{VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU, "virtual"},
    DeviceType{VK_PHYSICAL_DEVICE_TYPE_OTHER, "other"},
    DeviceType{VK_PHYSICAL_DEVICE_TYPE_CPU, "software"},
};

struct Properties {
  VkPhysicalDeviceProperties core{};
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceMaintenance4Properties maintenance{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES, .maxBufferSize = VK_WHOLE_SIZE};
};

Properties properties_of(const InstanceFunctions& vk, VkPhysicalDevice handle, bool has_maintenance4) {
  Properties properties;
  VkPhysicalDeviceProperties2 head{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &properties.v11};
  properties.v11.pNext = &properties.v12;
  if (has_maintenance4) properties.v12.pNext = &properties.maintenance;
  vk.vkGetPhysicalDeviceProperties2(handle, &head);
  properties.core = head.properties;
  properties.v11.pNext = properties.v12.pNext = nullptr;
  return properties;
}

/// What shaders may use with no feature to enable. A profile lists these beside the features.
void add_shader_properties(DeviceProfile& profile, const Properties& properties) {
  const auto add = [&](const char* name, VkFlags present) {
    if (present != 0) profile.features.insert(name);
  };
#define KERNCAT_ADD(control)                                \
  add(#control "Float16", properties.v12.control##Float16); \
  add(#control "Float32", properties.v12.control##Float32); \
  add(#control "Float64", properties.v12.control##Float64)
  KERNCAT_ADD(shaderSignedZeroInfNanPreserve);
  KERNCAT_ADD(shaderDenormPreserve);
  KERNCAT_ADD(shaderDenormFlushToZero);
  KERNCAT_ADD(shaderRoundingModeRTE);
  KERNCAT_ADD(shaderRoundingModeRTZ);
#undef KERNCAT_ADD

  if ((properties.v11.subgroupSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0) return;
  const VkSubgroupFeatureFlags operations = properties.v11.subgroupSupportedOperations;
  add("subgroupBasic", operations & VK_SUBGROUP_FEATURE_BASIC_BIT);
  add("subgroupVote", operations & VK_SUBGROUP_FEATURE_VOTE_BIT);
  add("subgroupArithmetic", operations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT);
  add("subgroupBallot", operations & VK_SUBGROUP_FEATURE_BALLOT_BIT);
  add("subgroupShuffle", operations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT);
  add("subgroupShuffleRelative", operations & VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT);
  add("subgroupClustered", operations & VK_SUBGROUP_FEATURE_CLUSTERED_BIT);
  add("subgroupQuad", operations & VK_SUBGROUP_FEATURE_QUAD_BIT);
}

BindingLimits binding_limits_of(const VkPhysicalDeviceLimits& limits) {
  return {.max_sets = limits.maxBoundDescriptorSets,
          .max_storage_buffers = limits.maxPerStageDescriptorStorageBuffers,
          .max_uniform_buffers = limits.maxPerStageDescriptorUniformBuffers,
          .max_storage_images = limits.maxPerStageDescriptorStorageImages,
          .max_sampled_images = limits.maxPerStageDescriptorSampledImages,
          .max_samplers = limits.maxPerStageDescriptorSamplers,
          .max_storage_range = limits.maxStorageBufferRange,
          .max_uniform_range = limits.maxUniformBufferRange,
          .offset_alignment = static_cast<std::uint32_t>(
              std::max(limits.minStorageBufferOffsetAlignment, limits.minUniformBufferOffsetAlignment)),
          .max_image_extent = limits.maxImageDimension2D,
          .max_volume_extent = limits.maxImageDimension3D,
          .max_image_layers = limits.maxImageArrayLayers};
}

void add_image_uses(const InstanceFunctions& vk, PhysicalDevice& device, bool has_1_3) {
  constexpr VkFormatFeatureFlags copied = VK_FORMAT_FEATURE_TRANSFER_SRC_BIT | VK_FORMAT_FEATURE_TRANSFER_DST_BIT;
  constexpr std::array<VkFormatFeatureFlags, all_image_uses.size()> needs{
      VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT, VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT,
      VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT};
  for (const TexelFormat& format : texel_formats) {
    VkFormatProperties3 more{.sType = VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3};
    VkFormatProperties2 properties{.sType = VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_2, .pNext = has_1_3 ? &more : nullptr};
    vk.vkGetPhysicalDeviceFormatProperties2(device.handle, vulkan_format(format), &properties);
    VkFormatFeatureFlags has = properties.formatProperties.optimalTilingFeatures;
    // SPIR-V has no name for BGRA, and the feature to write without a format does not promise to cover it.
    const bool writes_unnamed =
        (more.optimalTilingFeatures & VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT) != 0;
    if (has_1_3 && has_blue_first(format) && !writes_unnamed) has &= ~needs[0];
    for (const ImageUse use : all_image_uses) {
      const VkFormatFeatureFlags flags = copied | needs.at(static_cast<std::size_t>(use));
      if ((has & flags) == flags) device.profile.features.insert(feature_for(use, format));
    }
  }
}

DeviceProfile profile_of(const Properties& properties, const Features& features) {
  const VkPhysicalDeviceLimits& limits = properties.core.limits;
  const auto type = std::ranges::find(device_types, properties.core.deviceType, &DeviceType::type);
  DeviceProfile profile{
      .name = properties.core.deviceName,
      .type = std::string(type != device_types.end() ? type->name : "other"),
      .driver = fmt::format("{} {}", properties.v12.driverName, properties.v12.driverInfo),
      .vendor_id = properties.core.vendorID,
      .device_id = properties.core.deviceID,
      .max_invocations = limits.maxComputeWorkGroupInvocations,
      .max_threadgroup = std::to_array(limits.maxComputeWorkGroupSize),
      .max_grid = std::to_array(limits.maxComputeWorkGroupCount),
      .max_shared_memory = limits.maxComputeSharedMemorySize,
      .max_push_constants = std::min(limits.maxPushConstantsSize, push_constant_capacity),
      .subgroup_size = properties.v11.subgroupSize,
      .bindings = binding_limits_of(limits),
  };
  for (const std::string_view name : features.present()) profile.features.emplace(name);
  add_shader_properties(profile, properties);
  return profile;
}

/// The heap of the first device-local memory type, which is the type that buffers take.
std::uint64_t local_memory_of(const VkPhysicalDeviceMemoryProperties& memory) {
  for (const VkMemoryType& type : std::span(memory.memoryTypes, memory.memoryTypeCount)) {
    if ((type.propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) != 0) return memory.memoryHeaps[type.heapIndex].size;
  }
  return 0;
}

/// Unless the caller has chosen, a family without graphics is best: its submissions come back sooner.
void choose_queue_family(const InstanceFunctions& vk, PhysicalDevice& device, std::optional<std::uint32_t> chosen) {
  const auto families = enumerate<VkQueueFamilyProperties>("list a device's queues", [&](auto... list) {
    vk.vkGetPhysicalDeviceQueueFamilyProperties(device.handle, list...);
    return VK_SUCCESS;
  });
  const auto merit = [](const VkQueueFamilyProperties& family) {
    return std::tuple((family.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0, family.timestampValidBits != 0,
                      (family.queueFlags & VK_QUEUE_GRAPHICS_BIT) == 0);
  };
  const std::uint32_t index =
      chosen.value_or(static_cast<std::uint32_t>(std::ranges::max_element(families, {}, merit) - families.begin()));
  if (index >= families.size() || (families[index].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) {
    fail(ErrorCode::no_device, "lacks a compute queue{}", chosen ? fmt::format(" in family {}", index) : "");
  }
  device.queue_family = index;
  device.timestamp_bits = families[index].timestampValidBits;
}

void add_sharing(const InstanceFunctions& vk, PhysicalDevice& device, const Properties& properties) {
  device.sharing.id = {std::to_array(properties.v11.deviceUUID), std::to_array(properties.v11.driverUUID)};
  if (device.features->has(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME)) {
    const VkPhysicalDeviceExternalBufferInfo buffer{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO,
                                                    .usage = full_usage,
                                                    .handleType = memory_file_type};
    VkExternalBufferProperties answer{.sType = VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
    vk.vkGetPhysicalDeviceExternalBufferProperties(device.handle, &buffer, &answer);
    constexpr VkFlags both = VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT;
    const VkFlags flags = answer.externalMemoryProperties.externalMemoryFeatures;
    device.sharing.has_memory_files = (flags & both) == both;
    device.shares_dedicated_only = (flags & VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT) != 0;
  }
  if (device.features->has(VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME)) {
    const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                         .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkPhysicalDeviceExternalSemaphoreInfo semaphore{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_SEMAPHORE_INFO,
        .pNext = &type,
        .handleType = semaphore_file_type};
    VkExternalSemaphoreProperties answer{.sType = VK_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_PROPERTIES};
    vk.vkGetPhysicalDeviceExternalSemaphoreProperties(device.handle, &semaphore, &answer);
    constexpr VkFlags both =
        VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_SEMAPHORE_FEATURE_IMPORTABLE_BIT;
    device.sharing.has_semaphore_files = (answer.externalSemaphoreFeatures & both) == both;
  }
}

/// A device, and the version of Vulkan that both it and its instance have. What it lacks is thrown without its name.
struct Candidate {
  Candidate(const InstanceFunctions& functions, VkPhysicalDevice device, std::uint32_t instance_version)
      : vk(functions), handle(device) {
    VkPhysicalDeviceProperties properties{};
    vk.vkGetPhysicalDeviceProperties(handle, &properties);
    name = properties.deviceName;
    version = std::min(properties.apiVersion, instance_version);
  }

  /// Those that `enabled` turns on, or else those that the device offers.
  [[nodiscard]] Features features(const VkDeviceCreateInfo* enabled, Wants wants = Wants::everything) const {
    if (version < VK_API_VERSION_1_2) fail(ErrorCode::no_device, "lacks Vulkan 1.2");
    Features found = enabled != nullptr ? Features(*enabled) : Features(vk, handle, version, wants);
    if (found.missing().empty()) return found;
    fail(ErrorCode::no_device, "{} {}", enabled != nullptr ? "was created without" : "lacks",
         fmt::join(found.missing(), ", "));
  }

  [[nodiscard]] PhysicalDevice inspect(const VkDeviceCreateInfo* enabled, std::optional<std::uint32_t> family) const {
    const auto present = std::make_shared<const Features>(features(enabled));
    const Properties properties =
        properties_of(vk, handle, version >= VK_API_VERSION_1_3 || present->has("maintenance4"));
    PhysicalDevice device{.handle = handle,
                          .profile = profile_of(properties, *present),
                          .features = present,
                          .most_allocations = properties.core.limits.maxMemoryAllocationCount,
                          .timestamp_period = properties.core.limits.timestampPeriod};
    vk.vkGetPhysicalDeviceMemoryProperties(handle, &device.memory);
    device.local_memory = local_memory_of(device.memory);
    // Past the stated size an allocation may only fail, but some drivers mishandle it. NVIDIA's state 4 GiB and take
    // more.
    const bool takes_more = properties.v12.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY;
    device.largest_buffer = std::ranges::min(
        {SizeLimit{takes_more ? VK_WHOLE_SIZE : properties.v11.maxMemoryAllocationSize, "maxMemoryAllocationSize"},
         SizeLimit{properties.maintenance.maxBufferSize, "maxBufferSize"},
         SizeLimit{device.local_memory, "memory heap"}},
        {}, &SizeLimit::bytes);
    choose_queue_family(vk, device, family);
    add_image_uses(vk, device, version >= VK_API_VERSION_1_3);
    add_sharing(vk, device, properties);
    return device;
  }

  const InstanceFunctions& vk;
  VkPhysicalDevice handle;
  std::string name;
  std::uint32_t version;
};

/// Asks something of the caller's GPU, and names it in any error.
auto ask(const Instance& instance, const VulkanGpu& gpu, auto question) {
  const Candidate candidate(instance.vk(), gpu.physical_device, gpu.api_version);
  try {
    return question(candidate);
  } catch (const Error& flaw) {
    fail(flaw.code(), "{}: {}", candidate.name, flaw.what());
  }
}

/// Lower is better. Devices of one rank keep the loader's order.
std::ptrdiff_t rank_of(const PhysicalDevice& device) {
  return std::ranges::find(device_types, device.profile.type, &DeviceType::name) - device_types.begin();
}

struct Survey {
  std::vector<PhysicalDevice> usable;  ///< Best first.
  std::string report;                  ///< A line for every device, with what it lacks.
};

Survey survey(const Instance& instance) {
  const InstanceFunctions& vk = instance.vk();
  const auto handles = enumerate<VkPhysicalDevice>("list the Vulkan devices", [&](auto... list) {
    // The loader answers so when drivers are installed but none of them finds its hardware.
    const VkResult result = vk.vkEnumeratePhysicalDevices(instance.handle(), list...);
    return result == VK_ERROR_INITIALIZATION_FAILED ? VK_ERROR_INCOMPATIBLE_DRIVER : result;
  });
  if (handles.empty()) check(VK_ERROR_INCOMPATIBLE_DRIVER, "find a device");

  Survey found;
  for (VkPhysicalDevice handle : handles) {
    const Candidate candidate(vk, handle, own_api_version);
    found.report += "\n  " + candidate.name;
    try {
      PhysicalDevice device = candidate.inspect(nullptr, std::nullopt);
      const auto place = std::ranges::upper_bound(found.usable, rank_of(device), {}, rank_of);
      found.usable.insert(place, std::move(device));
    } catch (const Error& flaw) {
      found.report += fmt::format(": {}", flaw.what());
    }
  }
  if (found.usable.empty()) fail(ErrorCode::no_device, "no Vulkan device has what kerncat needs:{}", found.report);
  return found;
}

}  // namespace

std::vector<PhysicalDevice> usable_devices(const Instance& instance) { return survey(instance).usable; }

PhysicalDevice choose_device(const Instance& instance, std::string_view name) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  Survey found = survey(instance);
  for (PhysicalDevice& device : found.usable) {
    const bool named = !std::ranges::search(device.profile.name, name, {}, lower, lower).empty();
    if (named || name.empty()) return std::move(device);
  }
  fail(ErrorCode::no_device, "no usable device has '{}' in its name; the devices are:{}", printable(name),
       found.report);
}

Features offered_features(const VulkanGpu& gpu, Wants wants) {
  return ask(Instance(gpu), gpu, [&](const Candidate& candidate) { return candidate.features(nullptr, wants); });
}

PhysicalDevice adopted_device(const Instance& instance, const VulkanDevice& adopted) {
  if (adopted.device == VK_NULL_HANDLE || adopted.create_info == nullptr || adopted.queue == VK_NULL_HANDLE) {
    refuse("a VulkanDevice needs device, create_info and queue");
  }
  if (!adopted.lock_queue != !adopted.unlock_queue) refuse("give both lock_queue and unlock_queue, or neither");
  return ask(instance, adopted.gpu,
             [&](const Candidate& candidate) { return candidate.inspect(adopted.create_info, adopted.queue_family); });
}

}  // namespace kerncat::vulkan
