#include "allocation.hpp"

#include <vector>

#include "kerncat/internal/fail.hpp"

namespace kerncat::vulkan {
namespace {

/// Best first. Vulkan guarantees the last of each list for any buffer that is not shared.
std::vector<VkMemoryPropertyFlags> wanted_flags(Residence residence) {
  constexpr VkMemoryPropertyFlags coherent = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  constexpr VkMemoryPropertyFlags cached = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  switch (residence) {
    case Residence::host: return {cached | coherent, coherent};
    case Residence::upload: return {coherent};
    case Residence::download: return {cached | coherent, cached, coherent};
    default: return {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
  }
}

bool is_staging(Residence residence) { return residence >= Residence::upload; }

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

Allocation::Allocation(const Device& device, std::int64_t size, Residence residence)
    : device_(device.shared_from_this()),
      residence_(residence),
      size_(size),
      usage_(is_staging(residence) ? copy_usage : full_usage) {
  const PhysicalDevice& physical = device.physical();
  const bool is_shared = residence == Residence::shared;
  const std::string action = fmt::format("allocate {} bytes", size);
  const VkMemoryRequirements needs = make_buffer(action);
  const MemoryFile file{.size = static_cast<std::int64_t>(needs.size),
                        .is_dedicated = is_shared && physical.shares_dedicated_only,
                        .memory_type = choose_type(physical.memory, needs.memoryTypeBits, residence),
                        .device = physical.sharing.id};
  const VkExportMemoryAllocateInfo exported{.sType = VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
                                            .handleTypes = memory_file_type};
  make_memory(file, is_shared ? &exported : nullptr, action);
  bind_memory(action);
  if (is_shared) file_ = file;
  if (residence < Residence::host) return;
  coherent_ =
      (physical.memory.memoryTypes[*file.memory_type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) != 0;
  device.check(device.vk().vkMapMemory(device.handle(), memory_.get(), 0, VK_WHOLE_SIZE, 0, &mapped_), "map memory");
}

Allocation::Allocation(const Device& device, MemoryFile& file)
    : device_(device.shared_from_this()), residence_(Residence::shared), size_(file.size), usage_(full_usage) {
  const PhysicalDevice& physical = device.physical();
  constexpr std::string_view action = "import memory";
  const VkMemoryRequirements needs = make_buffer(action);
  if (needs.size > static_cast<VkDeviceSize>(file.size)) {
    refuse("cannot import {} bytes: a buffer of that size takes {} on this device", file.size, needs.size);
  }
  MemoryFile typed = file;
  if (!typed.memory_type) typed.memory_type = choose_type(physical.memory, needs.memoryTypeBits, Residence::shared);
  if (*typed.memory_type >= physical.memory.memoryTypeCount || (needs.memoryTypeBits >> *typed.memory_type & 1) == 0) {
    refuse("cannot import memory of type {}: no buffer can lie in it", *typed.memory_type);
  }
  const VkImportMemoryFdInfoKHR imported{
      .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR, .handleType = memory_file_type, .fd = file.fd};
  make_memory(typed, &imported, action);
  file.fd = -1;
  bind_memory(action);
}

Allocation::Allocation(const Device& device, const VulkanBuffer& borrowed)
    : device_(device.shared_from_this()),
      residence_(Residence::borrowed),
      usage_(borrowed.usage),
      owner_(borrowed.owner),
      buffer_(borrowed.buffer) {
  VkMemoryRequirements needs{};
  device.vk().vkGetBufferMemoryRequirements(device.handle(), buffer_, &needs);
  size_ = static_cast<std::int64_t>(needs.size);
  find_address();
}

VkMemoryRequirements Allocation::make_buffer(std::string_view action) {
  const DeviceFunctions& vk = device_->vk();
  const VkExternalMemoryBufferCreateInfo external{.sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                  .handleTypes = memory_file_type};
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .pNext = residence_ == Residence::shared ? &external : nullptr,
                                .size = static_cast<VkDeviceSize>(size_),
                                .usage = usage_};
  own_buffer_ = device_->make(vk.vkCreateBuffer, vk.vkDestroyBuffer, info, action);
  buffer_ = own_buffer_.get();
  VkMemoryRequirements needs{};
  vk.vkGetBufferMemoryRequirements(device_->handle(), buffer_, &needs);
  return needs;
}

/// `external` is the structure that exports or imports the memory, if any.
void Allocation::make_memory(const MemoryFile& file, const void* external, std::string_view action) {
  const VkMemoryDedicatedAllocateInfo dedicated{
      .sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, .pNext = external, .buffer = buffer_};
  const VkMemoryAllocateFlagsInfo addressed{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                            .pNext = file.is_dedicated ? &dedicated : external,
                                            .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                  .pNext = is_staging(residence_) ? nullptr : &addressed,
                                  .allocationSize = static_cast<VkDeviceSize>(file.size),
                                  .memoryTypeIndex = *file.memory_type};
  memory_ = device_->allocate(info, action);
}

void Allocation::bind_memory(std::string_view action) {
  device_->check(device_->vk().vkBindBufferMemory(device_->handle(), buffer_, memory_.get(), 0), action);
  if (!is_staging(residence_)) find_address();
}

void Allocation::find_address() {
  const VkBufferDeviceAddressInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer_};
  address_ = device_->vk().vkGetBufferDeviceAddress(device_->handle(), &info);
}

void Allocation::invalidate() const {
  if (coherent_) return;
  const VkMappedMemoryRange all{
      .sType = VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, .memory = memory_.get(), .size = VK_WHOLE_SIZE};
  device_->check(device_->vk().vkInvalidateMappedMemoryRanges(device_->handle(), 1, &all), "read staging memory");
}

MemoryFile Allocation::export_file() const {
  const VkMemoryGetFdInfoKHR info{
      .sType = VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, .memory = memory_.get(), .handleType = memory_file_type};
  MemoryFile file = file_;
  device_->check_alive("export memory");
  device_->check(device_->vk().vkGetMemoryFdKHR(device_->handle(), &info, &file.fd), "export memory");
  return file;
}

}  // namespace kerncat::vulkan
