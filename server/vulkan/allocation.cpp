#include "allocation.hpp"

#include <vector>

#include "kerncat/internal/fail.hpp"

namespace kerncat::vulkan {
namespace {

/// Best first. Vulkan guarantees the last of each list for any buffer.
std::vector<VkMemoryPropertyFlags> wanted_flags(Residence residence) {
  constexpr VkMemoryPropertyFlags coherent = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  constexpr VkMemoryPropertyFlags cached = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  if (residence == Residence::device) return {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
  if (residence == Residence::upload) return {coherent};
  return {cached | coherent, cached, coherent};
}

}  // namespace

/// Drivers list a type before those that add flags to it, so the first that fits is the plainest.
std::uint32_t choose_type(const VkPhysicalDeviceMemoryProperties& memory, std::uint32_t allowed, Residence residence) {
  for (const VkMemoryPropertyFlags flags : wanted_flags(residence)) {
    for (std::uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      if ((allowed >> type & 1) != 0 && (memory.memoryTypes[type].propertyFlags & flags) == flags) return type;
    }
  }
  fail(ErrorCode::driver, "the device has no memory type for a buffer or an image");
}

Allocation::Allocation(const Device& device, std::int64_t size, Residence residence) : device_(&device), size_(size) {
  const DeviceFunctions& vk = device.vk();
  const bool on_device = residence == Residence::device;
  const std::string action = fmt::format("allocate {} bytes", size);

  VkBufferCreateInfo buffer{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                            .size = static_cast<VkDeviceSize>(size),
                            .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  if (on_device) {
    buffer.usage |= VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                    VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  }
  buffer_ = device.make(vk.vkCreateBuffer, vk.vkDestroyBuffer, buffer, action);

  VkMemoryRequirements needs{};
  vk.vkGetBufferMemoryRequirements(device.handle(), buffer_.get(), &needs);
  const VkPhysicalDeviceMemoryProperties& types = device.physical().memory;
  const VkMemoryAllocateFlagsInfo addressed{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                            .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo memory{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                    .pNext = on_device ? &addressed : nullptr,
                                    .allocationSize = needs.size,
                                    .memoryTypeIndex = choose_type(types, needs.memoryTypeBits, residence)};
  coherent_ = (types.memoryTypes[memory.memoryTypeIndex].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) != 0;
  memory_ = device.make(vk.vkAllocateMemory, vk.vkFreeMemory, memory, action);
  device.check(vk.vkBindBufferMemory(device.handle(), buffer_.get(), memory_.get(), 0), action);

  if (on_device) {
    const VkBufferDeviceAddressInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                         .buffer = buffer_.get()};
    address_ = vk.vkGetBufferDeviceAddress(device.handle(), &info);
  } else {
    device.check(vk.vkMapMemory(device.handle(), memory_.get(), 0, VK_WHOLE_SIZE, 0, &mapped_), "map staging memory");
  }
}

void Allocation::invalidate() const {
  if (coherent_) return;
  const VkMappedMemoryRange all{
      .sType = VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, .memory = memory_.get(), .size = VK_WHOLE_SIZE};
  device_->check(device_->vk().vkInvalidateMappedMemoryRanges(device_->handle(), 1, &all), "read staging memory");
}

}  // namespace kerncat::vulkan
