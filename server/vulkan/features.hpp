#pragma once

#include <string_view>
#include <vector>

#include "functions.hpp"

namespace kerncat::vulkan {

/// The features that kerncat uses and one device has, in the form that `vkCreateDevice` takes.
/// The structures point at each other, so they stay where they were made.
class Features {
 public:
  /// The device must have Vulkan 1.2.
  Features(const InstanceFunctions& vk, VkPhysicalDevice device, std::uint32_t api_version);
  Features(const Features&) = delete;
  Features& operator=(const Features&) = delete;
  ~Features() = default;

  [[nodiscard]] const void* chain() const { return &chain_.core; }
  [[nodiscard]] const std::vector<const char*>& extensions() const { return extensions_; }

  /// By their Vulkan names: those in the chain, and the required ones that the device lacks.
  [[nodiscard]] const std::vector<std::string_view>& present() const { return present_; }
  [[nodiscard]] const std::vector<std::string_view>& missing() const { return missing_; }

 private:
  struct Chain {
    VkPhysicalDeviceFeatures2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
    VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceShaderIntegerDotProductFeatures dot_product{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES};
    VkPhysicalDeviceMaintenance4Features maintenance{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_FEATURES};
    VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR shared_layout{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR};
    VkPhysicalDeviceCooperativeMatrixFeaturesNV matrices{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_NV};
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR};
    VkPhysicalDeviceRobustness2FeaturesEXT robustness{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT};
    VkPhysicalDeviceImageRobustnessFeatures image_robustness{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_ROBUSTNESS_FEATURES};
  };

  void take_wanted(const Chain& offered);

  Chain chain_;
  std::vector<const char*> extensions_;
  std::vector<std::string_view> present_, missing_;
};

}  // namespace kerncat::vulkan
