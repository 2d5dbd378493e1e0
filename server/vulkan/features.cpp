#include "features.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "result.hpp"

namespace kerncat::vulkan {
namespace {

/// One of Vulkan's structures of features.
struct Structure {
  VkStructureType type;
  std::size_t size;
  const char* extension;  ///< What a device needs to have it, before the version that made it core.
  std::uint32_t core_since;
};

constexpr std::uint32_t never = ~std::uint32_t{0};

template <class T>
struct StructureOf : Structure {
  using Type = T;
  constexpr explicit StructureOf(VkStructureType tag, const char* from = nullptr, std::uint32_t since = 0)
      : Structure{tag, sizeof(T), from, since} {}
};

#define KERNCAT_STRUCTURE(name, type, ...) \
  constexpr StructureOf<VkPhysicalDevice##type> name(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##__VA_ARGS__)
KERNCAT_STRUCTURE(core, Features, FEATURES_2);
KERNCAT_STRUCTURE(v11, Vulkan11Features, VULKAN_1_1_FEATURES);
KERNCAT_STRUCTURE(v12, Vulkan12Features, VULKAN_1_2_FEATURES);
KERNCAT_STRUCTURE(v13, Vulkan13Features, VULKAN_1_3_FEATURES);
KERNCAT_STRUCTURE(storage16, 16BitStorageFeatures, 16BIT_STORAGE_FEATURES);
KERNCAT_STRUCTURE(storage8, 8BitStorageFeatures, 8BIT_STORAGE_FEATURES);
KERNCAT_STRUCTURE(addresses, BufferDeviceAddressFeatures, BUFFER_DEVICE_ADDRESS_FEATURES);
KERNCAT_STRUCTURE(timelines, TimelineSemaphoreFeatures, TIMELINE_SEMAPHORE_FEATURES);
KERNCAT_STRUCTURE(pointers, VariablePointersFeatures, VARIABLE_POINTERS_FEATURES);
KERNCAT_STRUCTURE(atomics, ShaderAtomicInt64Features, SHADER_ATOMIC_INT64_FEATURES);
KERNCAT_STRUCTURE(small_types, ShaderFloat16Int8Features, SHADER_FLOAT16_INT8_FEATURES);
KERNCAT_STRUCTURE(subgroup_types, ShaderSubgroupExtendedTypesFeatures, SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES);
KERNCAT_STRUCTURE(scalar_layout, ScalarBlockLayoutFeatures, SCALAR_BLOCK_LAYOUT_FEATURES);
KERNCAT_STRUCTURE(uniform_layout, UniformBufferStandardLayoutFeatures, UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES);
KERNCAT_STRUCTURE(memory_model, VulkanMemoryModelFeatures, VULKAN_MEMORY_MODEL_FEATURES);
KERNCAT_STRUCTURE(dot_product, ShaderIntegerDotProductFeatures, SHADER_INTEGER_DOT_PRODUCT_FEATURES,
                  VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME, VK_API_VERSION_1_3);
KERNCAT_STRUCTURE(maintenance, Maintenance4Features, MAINTENANCE_4_FEATURES, VK_KHR_MAINTENANCE_4_EXTENSION_NAME,
                  VK_API_VERSION_1_3);
KERNCAT_STRUCTURE(image_robustness, ImageRobustnessFeatures, IMAGE_ROBUSTNESS_FEATURES,
                  VK_EXT_IMAGE_ROBUSTNESS_EXTENSION_NAME, VK_API_VERSION_1_3);
KERNCAT_STRUCTURE(shared_layout, WorkgroupMemoryExplicitLayoutFeaturesKHR,
                  WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR, VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME,
                  never);
KERNCAT_STRUCTURE(matrices, CooperativeMatrixFeaturesNV, COOPERATIVE_MATRIX_FEATURES_NV,
                  VK_NV_COOPERATIVE_MATRIX_EXTENSION_NAME, never);
KERNCAT_STRUCTURE(statistics, PipelineExecutablePropertiesFeaturesKHR, PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
                  VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME, never);
KERNCAT_STRUCTURE(robustness, Robustness2FeaturesEXT, ROBUSTNESS_2_FEATURES_EXT, VK_EXT_ROBUSTNESS_2_EXTENSION_NAME,
                  never);
#undef KERNCAT_STRUCTURE

struct Place {
  const Structure* structure;
  std::size_t offset;
};

/// A chain may state a feature in a structure of its own, or in the one that gathers those of a Vulkan version.
struct Feature {
  Wants wants;
  std::string_view name;
  Place own, gathered;
};

#define KERNCAT_PLACE(structure, name) \
  Place { &(structure), offsetof(decltype(structure)::Type, name) }
#define KERNCAT_FEATURE(wants, name, own, gathered) \
  Feature { Wants::wants, #name, KERNCAT_PLACE(own, name), KERNCAT_PLACE(gathered, name) }
constexpr std::array all_features{
    KERNCAT_FEATURE(required, shaderInt64, core, core),
    KERNCAT_FEATURE(required, storageBuffer16BitAccess, storage16, v11),
    KERNCAT_FEATURE(required, storageBuffer8BitAccess, storage8, v12),
    KERNCAT_FEATURE(required, bufferDeviceAddress, addresses, v12),
    KERNCAT_FEATURE(required, timelineSemaphore, timelines, v12),
    KERNCAT_FEATURE(useful, shaderInt16, core, core),
    KERNCAT_FEATURE(useful, shaderFloat64, core, core),
    KERNCAT_FEATURE(useful, uniformAndStorageBuffer16BitAccess, storage16, v11),
    KERNCAT_FEATURE(useful, storagePushConstant16, storage16, v11),
    KERNCAT_FEATURE(useful, variablePointers, pointers, v11),
    KERNCAT_FEATURE(useful, variablePointersStorageBuffer, pointers, v11),
    KERNCAT_FEATURE(useful, shaderBufferInt64Atomics, atomics, v12),
    KERNCAT_FEATURE(useful, uniformAndStorageBuffer8BitAccess, storage8, v12),
    KERNCAT_FEATURE(useful, storagePushConstant8, storage8, v12),
    KERNCAT_FEATURE(useful, shaderInt8, small_types, v12),
    KERNCAT_FEATURE(useful, shaderFloat16, small_types, v12),
    KERNCAT_FEATURE(useful, shaderSubgroupExtendedTypes, subgroup_types, v12),
    KERNCAT_FEATURE(useful, scalarBlockLayout, scalar_layout, v12),
    KERNCAT_FEATURE(useful, vulkanMemoryModel, memory_model, v12),
    KERNCAT_FEATURE(useful, vulkanMemoryModelDeviceScope, memory_model, v12),
    KERNCAT_FEATURE(useful, shaderIntegerDotProduct, dot_product, v13),
    KERNCAT_FEATURE(useful, maintenance4, maintenance, v13),
    KERNCAT_FEATURE(useful, workgroupMemoryExplicitLayout, shared_layout, shared_layout),
    KERNCAT_FEATURE(useful, cooperativeMatrix, matrices, matrices),
    KERNCAT_FEATURE(useful, pipelineExecutableInfo, statistics, statistics),
    KERNCAT_FEATURE(useful, samplerAnisotropy, core, core),
    KERNCAT_FEATURE(useful, shaderImageGatherExtended, core, core),
    KERNCAT_FEATURE(useful, shaderStorageImageExtendedFormats, core, core),
    KERNCAT_FEATURE(useful, shaderStorageImageReadWithoutFormat, core, core),
    KERNCAT_FEATURE(useful, shaderStorageImageWriteWithoutFormat, core, core),
    KERNCAT_FEATURE(useful, samplerMirrorClampToEdge, v12, v12),
    KERNCAT_FEATURE(useful, uniformBufferStandardLayout, uniform_layout, v12),
    // These govern accesses through descriptors alone. The second form keeps an access within the bound range; the
    // first lets it land anywhere in a buffer's block.
    KERNCAT_FEATURE(everything, robustBufferAccess, core, core),
    KERNCAT_FEATURE(everything, robustBufferAccess2, robustness, robustness),
    KERNCAT_FEATURE(everything, robustImageAccess2, robustness, robustness),
    KERNCAT_FEATURE(everything, robustImageAccess, image_robustness, v13),
};
#undef KERNCAT_FEATURE
#undef KERNCAT_PLACE

/// Those with no feature of their own. They are all `useful`.
constexpr std::array plain_extensions{VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME,
                                      VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME};

bool lists(const auto& names, std::string_view name) { return std::ranges::find(names, name) != names.end(); }

std::span<const char* const> extensions_of(const VkDeviceCreateInfo& info) {
  return {info.ppEnabledExtensionNames, info.enabledExtensionCount};
}

/// Null if `info` lacks the structure.
const std::byte* find(const VkDeviceCreateInfo& info, const Structure& structure) {
  const bool is_core = &structure == &core;
  for (const auto* link = static_cast<const VkBaseInStructure*>(info.pNext); link != nullptr; link = link->pNext) {
    if (link->sType != structure.type) continue;
    return reinterpret_cast<const std::byte*>(link) + (is_core ? offsetof(VkPhysicalDeviceFeatures2, features) : 0);
  }
  return is_core ? reinterpret_cast<const std::byte*>(info.pEnabledFeatures) : nullptr;
}

const VkBool32* find(const VkDeviceCreateInfo& info, const Feature& feature) {
  for (const auto& [structure, offset] : {feature.gathered, feature.own}) {
    if (const std::byte* start = find(info, *structure)) return reinterpret_cast<const VkBool32*>(start + offset);
  }
  return nullptr;
}

/// Makes a structure with every feature off, in front of `next`.
void* link(std::list<std::vector<std::byte>>& storage, const Structure& structure, const void* next) {
  return new (storage.emplace_back(structure.size).data())
      VkBaseInStructure{structure.type, static_cast<const VkBaseInStructure*>(next)};
}

}  // namespace

Features::Features(const InstanceFunctions& vk, VkPhysicalDevice device, std::uint32_t api_version, Wants wants) {
  const auto properties = enumerate<VkExtensionProperties>("list a device's extensions", [&](auto... list) {
    return vk.vkEnumerateDeviceExtensionProperties(device, nullptr, list...);
  });
  std::vector<const char*> available;
  for (const VkExtensionProperties& extension : properties) available.push_back(extension.extensionName);

  std::list<std::vector<std::byte>> storage;
  VkPhysicalDeviceFeatures2 head{.sType = core.type};
  const VkDeviceCreateInfo offered{.pNext = &head,
                                   .enabledExtensionCount = static_cast<std::uint32_t>(available.size()),
                                   .ppEnabledExtensionNames = available.data()};
  for (const Feature& feature : all_features) {
    const Structure& own = *feature.own.structure;
    const bool exists = api_version >= own.core_since || lists(available, own.extension);
    if (exists && find(offered, own) == nullptr) head.pNext = link(storage, own, head.pNext);
  }
  vk.vkGetPhysicalDeviceFeatures2(device, &head);
  read(offered, wants);
  for (const Feature& feature : all_features) {
    const Structure& own = *feature.own.structure;
    if (api_version < own.core_since && has(feature.name) && !has(own.extension)) extensions_.push_back(own.extension);
  }
}

Features::Features(const VkDeviceCreateInfo& info) { read(info, Wants::everything); }

bool Features::has(std::string_view name) const { return lists(present_, name) || lists(extensions_, name); }

void Features::read(const VkDeviceCreateInfo& info, Wants wants) {
  for (const Feature& feature : all_features) {
    const VkBool32* flag = find(info, feature);
    const bool is_on = flag != nullptr && *flag != VK_FALSE;
    if (is_on && feature.wants <= wants) present_.push_back(feature.name);
    if (!is_on && feature.wants == Wants::required) missing_.push_back(feature.name);
  }
  for (const char* extension : plain_extensions) {
    if (wants >= Wants::useful && lists(extensions_of(info), extension)) extensions_.push_back(extension);
  }
}

DeviceRequest::DeviceRequest(const VkDeviceCreateInfo& info, const Features& features)
    : info_(info), extensions_(extensions_of(info).begin(), extensions_of(info).end()) {
  if (info.pEnabledFeatures != nullptr) core_ = *info.pEnabledFeatures;
  if (info.pEnabledFeatures != nullptr || find(info, core) == nullptr) info_.pEnabledFeatures = &core_;
  for (const Feature& feature : all_features) {
    if (!features.has(feature.name)) continue;
    // A gathering structure may not stand beside those that it gathers, so none is added.
    if (find(info_, feature) == nullptr && feature.own.structure != &v12) {
      info_.pNext = link(structures_, *feature.own.structure, info_.pNext);
    }
    if (const VkBool32* flag = find(info_, feature)) *const_cast<VkBool32*>(flag) = VK_TRUE;
  }
  for (const char* extension : features.extensions()) {
    if (!lists(extensions_, extension)) extensions_.push_back(extension);
  }
  info_.enabledExtensionCount = static_cast<std::uint32_t>(extensions_.size());
  info_.ppEnabledExtensionNames = extensions_.data();
}

}  // namespace kerncat::vulkan
