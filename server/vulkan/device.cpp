#include "device.hpp"

#include "result.hpp"

namespace kerncat::vulkan {

Device::Device(const DeviceOptions& options)
    : instance_(options.on_validation_message), physical_(choose_device(instance_, options.name)) {
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = physical_.queue_family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const Features& features = *physical_.features;
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = features.chain(),
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = static_cast<std::uint32_t>(features.extensions().size()),
                                .ppEnabledExtensionNames = features.extensions().data()};
  check(instance_.vk().vkCreateDevice(physical_.handle, &info, nullptr, &handle_), "open " + physical_.profile.name);
  vk_ = load_functions(instance_.vk().vkGetDeviceProcAddr, handle_);
  if (options.wrap_functions) options.wrap_functions(vk_);
}

Device::~Device() { vk_.vkDestroyDevice(handle_, nullptr); }

void Device::check(VkResult result, std::string_view action) const {
  if (result == VK_ERROR_DEVICE_LOST) lost_ = true;
  vulkan::check(lost_ ? VK_ERROR_DEVICE_LOST : result, action);
}

}  // namespace kerncat::vulkan
