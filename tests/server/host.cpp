#include "host.hpp"

#include <ranges>

#include "support/environment.hpp"
#include "vulkan/allocation.hpp"
#include "vulkan/result.hpp"

namespace kerncat::test {
namespace {

void require(VkResult result) { vulkan::check(result, "run the host program"); }

}  // namespace

Host::Host(Wants wants, const void* chain, const VkPhysicalDeviceFeatures* core)
    : physical(vulkan::choose_device(instance, device_name())),
      device{.gpu = {vulkan::open_loader(), instance.handle(), vulkan::own_api_version, physical.handle},
             .create_info = &info_,
             .queue_family = physical.queue_family},
      wishes_(device.gpu, wants) {
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, device.queue_family, 1, &priority};
  info_ = wishes_.added_to({.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                            .pNext = chain,
                            .queueCreateInfoCount = 1,
                            .pQueueCreateInfos = &queue,
                            .pEnabledFeatures = core});
  require(instance.vk().vkCreateDevice(physical.handle, &info_, nullptr, &device.device));
  vk = vulkan::load_functions(instance.vk().vkGetDeviceProcAddr, device.device);
  vk.vkGetDeviceQueue(device.device, device.queue_family, 0, &device.queue);
}

Host::~Host() {
  vk.vkQueueWaitIdle(device.queue);
  for (const auto& cleanup : cleanups_ | std::views::reverse) cleanup();
  vk.vkDestroyDevice(device.device, nullptr);
}

VkDeviceMemory Host::allocate(const VkMemoryRequirements& needs, bool is_mapped) {
  const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                        VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const auto residence = is_mapped ? vulkan::Residence::host : vulkan::Residence::device;
  const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size,
                                  vulkan::choose_type(physical.memory, needs.memoryTypeBits, residence)};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  require(vk.vkAllocateMemory(device.device, &info, nullptr, &memory));
  cleanups_.emplace_back([=, this] { vk.vkFreeMemory(device.device, memory, nullptr); });
  return memory;
}

Host::Mapped Host::make_buffer(std::int64_t size, VkBufferUsageFlags usage) {
  const VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, static_cast<VkDeviceSize>(size),
                                usage};
  VkBuffer buffer = VK_NULL_HANDLE;
  require(vk.vkCreateBuffer(device.device, &info, nullptr, &buffer));
  VkMemoryRequirements needs{};
  vk.vkGetBufferMemoryRequirements(device.device, buffer, &needs);
  VkDeviceMemory memory = allocate(needs, true);
  cleanups_.emplace_back([=, this] { vk.vkDestroyBuffer(device.device, buffer, nullptr); });
  require(vk.vkBindBufferMemory(device.device, buffer, memory, 0));
  void* mapped = nullptr;
  require(vk.vkMapMemory(device.device, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
  return {{.buffer = buffer, .usage = usage, .size = size},
          {static_cast<std::byte*>(mapped), static_cast<std::size_t>(size)}};
}

VulkanImage Host::make_image(VulkanImage description) {
  const auto [width, height] = description.extent;
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .flags = description.flags,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = description.format,
                               .extent = {width << description.level, height << description.level, 1},
                               .mipLevels = description.level + 1,
                               .arrayLayers = description.first_layer + description.layers,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = description.usage};
  VkImage& image = description.image;
  require(vk.vkCreateImage(device.device, &info, nullptr, &image));
  VkMemoryRequirements needs{};
  vk.vkGetImageMemoryRequirements(device.device, image, &needs);
  require(vk.vkBindImageMemory(device.device, image, allocate(needs, false), 0));
  cleanups_.emplace_back([image, this] { vk.vkDestroyImage(device.device, image, nullptr); });
  if (description.layout == VK_IMAGE_LAYOUT_UNDEFINED) return description;

  const VkImageMemoryBarrier barrier{
      .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
      .newLayout = description.layout,
      .image = image,
      .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, info.mipLevels, 0, info.arrayLayers}};
  submit([&](VkCommandBuffer commands) {
    constexpr VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vk.vkCmdPipelineBarrier(commands, all, all, 0, 0, nullptr, 0, nullptr, 1, &barrier);
  });
  return description;
}

VkSemaphore Host::make_semaphore() {
  const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                       VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
  VkSemaphore semaphore = VK_NULL_HANDLE;
  require(vk.vkCreateSemaphore(device.device, &info, nullptr, &semaphore));
  cleanups_.emplace_back([=, this] { vk.vkDestroySemaphore(device.device, semaphore, nullptr); });
  return semaphore;
}

VkCommandBuffer Host::make_commands() {
  const VkCommandPoolCreateInfo info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                     VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, device.queue_family};
  VkCommandPool pool = VK_NULL_HANDLE;
  require(vk.vkCreateCommandPool(device.device, &info, nullptr, &pool));
  cleanups_.emplace_back([=, this] { vk.vkDestroyCommandPool(device.device, pool, nullptr); });
  const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool,
                                        VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  require(vk.vkAllocateCommandBuffers(device.device, &one, &commands));
  return commands;
}

void Host::record(VkCommandBuffer commands, const std::function<void(VkCommandBuffer)>& write) const {
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  require(vk.vkBeginCommandBuffer(commands, &begin));
  write(commands);
  const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                VK_ACCESS_HOST_READ_BIT};
  vk.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                          nullptr, 0, nullptr);
  require(vk.vkEndCommandBuffer(commands));
}

void Host::submit(VkCommandBuffer commands) const {
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  require(vk.vkQueueSubmit(device.queue, 1, &info, VK_NULL_HANDLE));
}

void Host::submit(const std::function<void(VkCommandBuffer)>& write) {
  if (in_flight_ == commands_.size()) commands_.push_back(make_commands());
  record(commands_[in_flight_], write);
  submit(commands_[in_flight_++]);
}

void Host::wait() {
  require(vk.vkQueueWaitIdle(device.queue));
  in_flight_ = 0;
}

}  // namespace kerncat::test
