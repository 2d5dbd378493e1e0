#include "device.hpp"

#include <algorithm>

#include "kerncat/internal/fail.hpp"
#include "result.hpp"

namespace kerncat::vulkan {

Device::Device(const DeviceOptions& options)
    : instance_(options.adopted != nullptr ? Instance(options.adopted->gpu) : Instance(options.on_validation_message)),
      physical_(options.adopted != nullptr ? adopted_device(instance_, *options.adopted)
                                           : choose_device(instance_, options.name)),
      is_borrowed_(options.adopted != nullptr),
      wait_limit_(options.wait_limit) {
  if (options.narrow_profile) options.narrow_profile(physical_.profile);
  if (is_borrowed_) {
    handle_ = options.adopted->device;
    queue_ = options.adopted->queue;
    lock_queue_ = options.adopted->lock_queue;
    unlock_queue_ = options.adopted->unlock_queue;
  } else {
    open();
  }
  vk_ = load_functions(instance_.vk().vkGetDeviceProcAddr, handle_);
  if (options.wrap_functions) options.wrap_functions(vk_);
  if (!is_borrowed_) vk_.vkGetDeviceQueue(handle_, physical_.queue_family, 0, &queue_);
}

Device::~Device() {
  if (!is_borrowed_) vk_.vkDestroyDevice(handle_, nullptr);
}

void Device::open() {
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = physical_.queue_family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  // One feature is stated nowhere but here.
  VkPhysicalDeviceVulkan12Features gathered{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  const DeviceRequest request({.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = &gathered,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue},
                              *physical_.features);
  check(instance_.vk().vkCreateDevice(physical_.handle, &request.info(), nullptr, &handle_),
        "open " + physical_.profile.name);
}

DeviceMemory Device::allocate(const VkMemoryAllocateInfo& info, std::string_view action) const {
  const std::uint32_t heap = physical_.memory.memoryTypes[info.memoryTypeIndex].heapIndex;
  const SizeLimit limit =
      std::ranges::min(physical_.largest_buffer, SizeLimit{physical_.memory.memoryHeaps[heap].size, "memory heap"}, {},
                       &SizeLimit::bytes);
  if (info.allocationSize > limit.bytes) {
    fail(ErrorCode::out_of_memory, "cannot {}: it does not fit the device's {} of {} bytes", action, limit.name,
         limit.bytes);
  }
  DeviceMemory made{census_};
  if (std::cmp_greater(census_.use_count() - 1, physical_.most_allocations)) {
    fail(ErrorCode::out_of_memory, "cannot {}: the device's maxMemoryAllocationCount is {}", action,
         physical_.most_allocations);
  }
  made.memory = make(vk_.vkAllocateMemory, vk_.vkFreeMemory, info, action);
  return made;
}

void Device::check(VkResult result, std::string_view action) const {
  if (result == VK_ERROR_DEVICE_LOST) lost_ = true;
  vulkan::check(lost_ ? VK_ERROR_DEVICE_LOST : result, action);
}

}  // namespace kerncat::vulkan
