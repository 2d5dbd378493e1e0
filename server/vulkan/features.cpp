#include "features.hpp"

#include <algorithm>
#include <utility>

#include "result.hpp"

namespace kerncat::vulkan {

Features::Features(const InstanceFunctions& vk, VkPhysicalDevice device, std::uint32_t api_version) {
  const auto available = enumerate<VkExtensionProperties>("list a device's extensions", [&](auto... list) {
    return vk.vkEnumerateDeviceExtensionProperties(device, nullptr, list...);
  });
  const auto use_extension = [&](const char* name) {
    const bool found = std::ranges::any_of(available, [&](const VkExtensionProperties& extension) {
      return std::string_view(extension.extensionName) == name;
    });
    if (found) extensions_.push_back(name);
    return found;
  };

  Chain offered;
  const auto link = [&](auto member) {
    for (Chain* chain : {&offered, &chain_}) {
      (chain->*member).pNext = std::exchange(chain->core.pNext, &(chain->*member));
    }
  };
  const bool has_1_3 = api_version >= VK_API_VERSION_1_3;
  link(&Chain::v11);
  link(&Chain::v12);
  if (has_1_3 || use_extension(VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME)) link(&Chain::dot_product);
  if (has_1_3 || use_extension(VK_KHR_MAINTENANCE_4_EXTENSION_NAME)) link(&Chain::maintenance);
  if (use_extension(VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME)) link(&Chain::shared_layout);
  if (use_extension(VK_NV_COOPERATIVE_MATRIX_EXTENSION_NAME)) link(&Chain::matrices);
  if (use_extension(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME)) link(&Chain::statistics);
  if (use_extension(VK_EXT_ROBUSTNESS_2_EXTENSION_NAME)) link(&Chain::robustness);
  if (has_1_3 || use_extension(VK_EXT_IMAGE_ROBUSTNESS_EXTENSION_NAME)) link(&Chain::image_robustness);
  vk.vkGetPhysicalDeviceFeatures2(device, &offered.core);
  take_wanted(offered);
}

void Features::take_wanted(const Chain& offered) {
  const auto take = [&](std::string_view name, VkBool32 has, VkBool32& enabled, bool required) {
    enabled = has;
    if (has != VK_FALSE) present_.push_back(name);
    if (has == VK_FALSE && required) missing_.push_back(name);
  };
#define KERNCAT_REQUIRE(group, name) take(#name, offered.group.name, chain_.group.name, true)
#define KERNCAT_WANT(group, name) take(#name, offered.group.name, chain_.group.name, false)
  KERNCAT_REQUIRE(core.features, shaderInt64);
  KERNCAT_REQUIRE(v11, storageBuffer16BitAccess);
  KERNCAT_REQUIRE(v12, storageBuffer8BitAccess);
  KERNCAT_REQUIRE(v12, bufferDeviceAddress);
  KERNCAT_REQUIRE(v12, timelineSemaphore);
  KERNCAT_WANT(core.features, shaderInt16);
  KERNCAT_WANT(core.features, shaderFloat64);
  KERNCAT_WANT(v11, uniformAndStorageBuffer16BitAccess);
  KERNCAT_WANT(v11, storagePushConstant16);
  KERNCAT_WANT(v11, variablePointers);
  KERNCAT_WANT(v11, variablePointersStorageBuffer);
  KERNCAT_WANT(v12, shaderBufferInt64Atomics);
  KERNCAT_WANT(v12, uniformAndStorageBuffer8BitAccess);
  KERNCAT_WANT(v12, storagePushConstant8);
  KERNCAT_WANT(v12, shaderInt8);
  KERNCAT_WANT(v12, shaderFloat16);
  KERNCAT_WANT(v12, shaderSubgroupExtendedTypes);
  KERNCAT_WANT(v12, scalarBlockLayout);
  KERNCAT_WANT(v12, vulkanMemoryModel);
  KERNCAT_WANT(v12, vulkanMemoryModelDeviceScope);
  KERNCAT_WANT(dot_product, shaderIntegerDotProduct);
  KERNCAT_WANT(maintenance, maintenance4);
  KERNCAT_WANT(shared_layout, workgroupMemoryExplicitLayout);
  KERNCAT_WANT(matrices, cooperativeMatrix);
  KERNCAT_WANT(statistics, pipelineExecutableInfo);
  KERNCAT_WANT(core.features, samplerAnisotropy);
  KERNCAT_WANT(core.features, shaderImageGatherExtended);
  KERNCAT_WANT(core.features, shaderStorageImageExtendedFormats);
  KERNCAT_WANT(core.features, shaderStorageImageReadWithoutFormat);
  KERNCAT_WANT(core.features, shaderStorageImageWriteWithoutFormat);
  KERNCAT_WANT(v12, samplerMirrorClampToEdge);
  KERNCAT_WANT(v12, uniformBufferStandardLayout);
  // These govern accesses through descriptors alone, which the built-in kernels do not make. The second form keeps an
  // access within the bound range; the first lets it land anywhere in a buffer's block.
  KERNCAT_WANT(core.features, robustBufferAccess);
  KERNCAT_WANT(robustness, robustBufferAccess2);
  KERNCAT_WANT(robustness, robustImageAccess2);
  KERNCAT_WANT(image_robustness, robustImageAccess);
#undef KERNCAT_REQUIRE
#undef KERNCAT_WANT
}

}  // namespace kerncat::vulkan
