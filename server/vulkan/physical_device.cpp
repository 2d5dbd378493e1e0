#include "physical_device.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <functional>
#include <span>
#include <string>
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

Properties properties_of(const InstanceFunctions& vk, VkPhysicalDevice handle, const Features& features) {
  Properties properties;
  VkPhysicalDeviceProperties2 head{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &properties.v11};
  properties.v11.pNext = &properties.v12;
  if (std::ranges::count(features.present(), "maintenance4") != 0) properties.v12.pNext = &properties.maintenance;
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

void add_image_uses(const InstanceFunctions& vk, PhysicalDevice& device) {
  constexpr VkFormatFeatureFlags copied = VK_FORMAT_FEATURE_TRANSFER_SRC_BIT | VK_FORMAT_FEATURE_TRANSFER_DST_BIT;
  constexpr std::array<VkFormatFeatureFlags, all_image_uses.size()> needs{
      VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT, VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT,
      VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT};
  for (const TexelFormat& format : texel_formats) {
    VkFormatProperties properties{};
    vk.vkGetPhysicalDeviceFormatProperties(device.handle, vulkan_format(format), &properties);
    for (const ImageUse use : all_image_uses) {
      const VkFormatFeatureFlags flags = copied | needs.at(static_cast<std::size_t>(use));
      if ((properties.optimalTilingFeatures & flags) == flags) device.profile.features.insert(feature_for(use, format));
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

void choose_queue_family(const InstanceFunctions& vk, PhysicalDevice& device) {
  const auto families = enumerate<VkQueueFamilyProperties>("list a device's queues", [&](auto... list) {
    vk.vkGetPhysicalDeviceQueueFamilyProperties(device.handle, list...);
    return VK_SUCCESS;
  });
  const auto family =
      std::ranges::find_if(families, [](const auto& each) { return (each.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0; });
  if (family == families.end()) fail(ErrorCode::no_device, "lacks a compute queue");
  device.queue_family = static_cast<std::uint32_t>(family - families.begin());
  device.timestamp_bits = family->timestampValidBits;
}

/// Throws what the device lacks.
PhysicalDevice inspect(const InstanceFunctions& vk, VkPhysicalDevice handle, std::uint32_t api_version) {
  if (api_version < VK_API_VERSION_1_2) fail(ErrorCode::no_device, "lacks Vulkan 1.2");
  const auto features = std::make_shared<const Features>(vk, handle, api_version);
  if (!features->missing().empty()) fail(ErrorCode::no_device, "lacks {}", fmt::join(features->missing(), ", "));

  const Properties properties = properties_of(vk, handle, *features);
  PhysicalDevice device{.handle = handle,
                        .profile = profile_of(properties, *features),
                        .features = features,
                        .timestamp_period = properties.core.limits.timestampPeriod};
  vk.vkGetPhysicalDeviceMemoryProperties(handle, &device.memory);
  device.local_memory = local_memory_of(device.memory);
  device.largest_buffer = std::ranges::min(
      {SizeLimit{properties.v11.maxMemoryAllocationSize, "maxMemoryAllocationSize"},
       SizeLimit{properties.maintenance.maxBufferSize, "maxBufferSize"}, SizeLimit{device.local_memory, "memory heap"}},
      {}, &SizeLimit::bytes);
  choose_queue_family(vk, device);
  add_image_uses(vk, device);
  return device;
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
    VkPhysicalDeviceProperties properties{};
    vk.vkGetPhysicalDeviceProperties(handle, &properties);
    found.report += fmt::format("\n  {}", properties.deviceName);
    try {
      PhysicalDevice device = inspect(vk, handle, properties.apiVersion);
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

}  // namespace kerncat::vulkan
