#pragma once

#include <vulkan/vulkan_core.h>

// Every Vulkan call goes through one of these tables, which belong to an instance or a device. So kerncat defines no
// vk* symbol and no global, and cannot clash with a program that links the loader or has a meta-loader of its own.

#define KERNCAT_INSTANCE_FUNCTIONS(X)               \
  X(vkCreateDebugUtilsMessengerEXT)                 \
  X(vkCreateDevice)                                 \
  X(vkDestroyDebugUtilsMessengerEXT)                \
  X(vkDestroyInstance)                              \
  X(vkEnumerateDeviceExtensionProperties)           \
  X(vkEnumeratePhysicalDevices)                     \
  X(vkGetDeviceProcAddr)                            \
  X(vkGetPhysicalDeviceExternalBufferProperties)    \
  X(vkGetPhysicalDeviceExternalSemaphoreProperties) \
  X(vkGetPhysicalDeviceFeatures2)                   \
  X(vkGetPhysicalDeviceFormatProperties2)           \
  X(vkGetPhysicalDeviceMemoryProperties)            \
  X(vkGetPhysicalDeviceProperties)                  \
  X(vkGetPhysicalDeviceProperties2)                 \
  X(vkGetPhysicalDeviceQueueFamilyProperties)

#define KERNCAT_DEVICE_FUNCTIONS(X)       \
  X(vkAllocateCommandBuffers)             \
  X(vkAllocateDescriptorSets)             \
  X(vkAllocateMemory)                     \
  X(vkBeginCommandBuffer)                 \
  X(vkBindBufferMemory)                   \
  X(vkBindImageMemory)                    \
  X(vkCmdBindDescriptorSets)              \
  X(vkCmdBindPipeline)                    \
  X(vkCmdCopyBuffer)                      \
  X(vkCmdCopyBufferToImage)               \
  X(vkCmdCopyImage)                       \
  X(vkCmdCopyImageToBuffer)               \
  X(vkCmdDispatch)                        \
  X(vkCmdPipelineBarrier)                 \
  X(vkCmdPushConstants)                   \
  X(vkCmdResetQueryPool)                  \
  X(vkCmdUpdateBuffer)                    \
  X(vkCmdWriteTimestamp)                  \
  X(vkCreateBuffer)                       \
  X(vkCreateCommandPool)                  \
  X(vkCreateComputePipelines)             \
  X(vkCreateDescriptorPool)               \
  X(vkCreateDescriptorSetLayout)          \
  X(vkCreateImage)                        \
  X(vkCreateImageView)                    \
  X(vkCreatePipelineCache)                \
  X(vkCreatePipelineLayout)               \
  X(vkCreateQueryPool)                    \
  X(vkCreateSampler)                      \
  X(vkCreateSemaphore)                    \
  X(vkCreateShaderModule)                 \
  X(vkDestroyBuffer)                      \
  X(vkDestroyCommandPool)                 \
  X(vkDestroyDescriptorPool)              \
  X(vkDestroyDescriptorSetLayout)         \
  X(vkDestroyDevice)                      \
  X(vkDestroyImage)                       \
  X(vkDestroyImageView)                   \
  X(vkDestroyPipeline)                    \
  X(vkDestroyPipelineCache)               \
  X(vkDestroyPipelineLayout)              \
  X(vkDestroyQueryPool)                   \
  X(vkDestroySampler)                     \
  X(vkDestroySemaphore)                   \
  X(vkDestroyShaderModule)                \
  X(vkEndCommandBuffer)                   \
  X(vkFreeMemory)                         \
  X(vkGetBufferDeviceAddress)             \
  X(vkGetBufferMemoryRequirements)        \
  X(vkGetDeviceQueue)                     \
  X(vkGetImageMemoryRequirements)         \
  X(vkGetMemoryFdKHR)                     \
  X(vkGetPipelineCacheData)               \
  X(vkGetPipelineExecutablePropertiesKHR) \
  X(vkGetPipelineExecutableStatisticsKHR) \
  X(vkGetQueryPoolResults)                \
  X(vkGetSemaphoreCounterValue)           \
  X(vkGetSemaphoreFdKHR)                  \
  X(vkImportSemaphoreFdKHR)               \
  X(vkInvalidateMappedMemoryRanges)       \
  X(vkMapMemory)                          \
  X(vkQueueSubmit)                        \
  X(vkQueueWaitIdle)                      \
  X(vkSignalSemaphore)                    \
  X(vkUpdateDescriptorSets)               \
  X(vkWaitSemaphores)

namespace kerncat::vulkan {

#define KERNCAT_DECLARE(name) PFN_##name name = nullptr;

/// The functions of an extension that is not enabled are null, in both tables.
struct InstanceFunctions {
  KERNCAT_INSTANCE_FUNCTIONS(KERNCAT_DECLARE)
};

struct DeviceFunctions {
  KERNCAT_DEVICE_FUNCTIONS(KERNCAT_DECLARE)
};

#undef KERNCAT_DECLARE

/// Opens the system's Vulkan loader, for the rest of the process. Throws `no_device` if there is none.
[[nodiscard]] PFN_vkGetInstanceProcAddr open_loader();

[[nodiscard]] InstanceFunctions load_functions(PFN_vkGetInstanceProcAddr find, VkInstance handle);
[[nodiscard]] DeviceFunctions load_functions(PFN_vkGetDeviceProcAddr find, VkDevice handle);

}  // namespace kerncat::vulkan
