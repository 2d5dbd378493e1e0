#include "renderer.hpp"

#include <stdexcept>
#include <string>

namespace engine {
namespace {

constexpr std::size_t pixel_values = std::size_t{extent.width} * extent.height * 4;

constexpr std::uint32_t vertex_code[] = {
#include "scene.vert.inc"
};
constexpr std::uint32_t fragment_code[] = {
#include "scene.frag.inc"
};

void check(VkResult result) {
  if (result < VK_SUCCESS) throw std::runtime_error("a Vulkan call returned " + std::to_string(result));
}

}  // namespace

template <class Handle>
Handle Renderer::make(auto create, void(VKAPI_PTR* destroy)(VkDevice, Handle, const VkAllocationCallbacks*),
                      const auto& info) {
  Handle handle = VK_NULL_HANDLE;
  check(create(device, &info, nullptr, &handle));
  cleanups_.emplace_back([=, this] { destroy(device, handle, nullptr); });
  return handle;
}

Renderer::Renderer() {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = api_version};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
#ifdef ENGINE_USES_VOLK
  check(volkInitialize());
  check(vkCreateInstance(&info, nullptr, &instance));
  volkLoadInstance(instance);
#else
  check(vkCreateInstance(&info, nullptr, &instance));
#endif
  std::uint32_t count = 1;
  check(vkEnumeratePhysicalDevices(instance, &count, &gpu));
  if (count == 0) throw std::runtime_error("there is no Vulkan device");

  std::array<VkQueueFamilyProperties, 16> families{};
  count = families.size();
  vkGetPhysicalDeviceQueueFamilyProperties(gpu, &count, families.data());
  constexpr VkQueueFlags both = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
  while (queue_family < count && (families.at(queue_family).queueFlags & both) != both) ++queue_family;
  if (queue_family == count) throw std::runtime_error("the first Vulkan device cannot draw");
  queue_info_ = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, queue_family, 1, &priority_};
}

Renderer::~Renderer() {
  if (device != VK_NULL_HANDLE) {
    vkDeviceWaitIdle(device);
    for (; !cleanups_.empty(); cleanups_.pop_back()) cleanups_.back()();
    vkDestroyDevice(device, nullptr);
  }
  vkDestroyInstance(instance, nullptr);
}

VkDeviceCreateInfo Renderer::device_needs() const {
  return {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue_info_};
}

void Renderer::open(const VkDeviceCreateInfo& info) {
  check(vkCreateDevice(gpu, &info, nullptr, &device));
  vkGetDeviceQueue(device, queue_family, 0, &queue);
  scene = make_image(VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_SAMPLED_BIT);
  shown = make_image(VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
  make_render_pass();
  make_pipeline();
  VkCommandPool pool = make(vkCreateCommandPool, vkDestroyCommandPool,
                            VkCommandPoolCreateInfo{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                                    VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, queue_family});
  for (Frame& frame : frames_) frame = make_frame(pool);
}

VkDeviceMemory Renderer::allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags flags) {
  VkPhysicalDeviceMemoryProperties memory{};
  vkGetPhysicalDeviceMemoryProperties(gpu, &memory);
  std::uint32_t type = 0;  // Vulkan guarantees one for the flags that are asked for here.
  while ((needs.memoryTypeBits >> type & 1) == 0 || (memory.memoryTypes[type].propertyFlags & flags) != flags) ++type;
  return make(vkAllocateMemory, vkFreeMemory,
              VkMemoryAllocateInfo{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type});
}

Image Renderer::make_image(VkImageUsageFlags usage) {
  VkImage image = make(vkCreateImage, vkDestroyImage,
                       VkImageCreateInfo{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                         .imageType = VK_IMAGE_TYPE_2D,
                                         .format = format,
                                         .extent = {extent.width, extent.height, 1},
                                         .mipLevels = 1,
                                         .arrayLayers = 1,
                                         .samples = VK_SAMPLE_COUNT_1_BIT,
                                         .usage = usage});
  VkMemoryRequirements needs{};
  vkGetImageMemoryRequirements(device, image, &needs);
  check(vkBindImageMemory(device, image, allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), 0));
  return {image, usage};
}

Renderer::Frame Renderer::make_frame(VkCommandPool pool) {
  Frame frame{
      .done = make(vkCreateFence, vkDestroyFence,
                   VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, nullptr, VK_FENCE_CREATE_SIGNALED_BIT}),
      .screen = make(vkCreateBuffer, vkDestroyBuffer,
                     VkBufferCreateInfo{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                        .size = pixel_values * sizeof(std::uint16_t),
                                        .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT})};
  const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool,
                                        VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  check(vkAllocateCommandBuffers(device, &one, &frame.commands));
  VkMemoryRequirements needs{};
  vkGetBufferMemoryRequirements(device, frame.screen, &needs);
  VkDeviceMemory memory = allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  check(vkBindBufferMemory(device, frame.screen, memory, 0));
  check(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &frame.pixels));
  return frame;
}

void Renderer::make_render_pass() {
  constexpr VkImageLayout attached = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
  constexpr VkPipelineStageFlags drawing = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
  const VkAttachmentDescription colour{.format = format,
                                       .samples = VK_SAMPLE_COUNT_1_BIT,
                                       .loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                       .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
                                       .finalLayout = attached};
  const VkAttachmentReference target{0, attached};
  const VkSubpassDescription subpass{.colorAttachmentCount = 1, .pColorAttachments = &target};
  const VkSubpassDependency after_last_frame{VK_SUBPASS_EXTERNAL,
                                             0,
                                             drawing,
                                             drawing,
                                             VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
                                             VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT};
  render_pass_ = make(vkCreateRenderPass, vkDestroyRenderPass,
                      VkRenderPassCreateInfo{VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 1, &colour, 1,
                                             &subpass, 1, &after_last_frame});
  VkImageView view = make(vkCreateImageView, vkDestroyImageView,
                          VkImageViewCreateInfo{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                                .image = scene.handle,
                                                .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                                .format = format,
                                                .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}});
  framebuffer_ = make(vkCreateFramebuffer, vkDestroyFramebuffer,
                      VkFramebufferCreateInfo{VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, render_pass_, 1,
                                              &view, extent.width, extent.height, 1});
}

void Renderer::make_pipeline() {
  const VkPushConstantRange frame{VK_SHADER_STAGE_FRAGMENT_BIT, 0, sizeof(std::int32_t)};
  layout_ = make(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                 VkPipelineLayoutCreateInfo{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                            .pushConstantRangeCount = 1,
                                            .pPushConstantRanges = &frame});
  const auto stage = [&](VkShaderStageFlagBits kind, std::span<const std::uint32_t> code) {
    const VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size_bytes(),
                                        code.data()};
    return VkPipelineShaderStageCreateInfo{.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                           .stage = kind,
                                           .module = make(vkCreateShaderModule, vkDestroyShaderModule, info),
                                           .pName = "main"};
  };
  const std::array stages{stage(VK_SHADER_STAGE_VERTEX_BIT, vertex_code),
                          stage(VK_SHADER_STAGE_FRAGMENT_BIT, fragment_code)};
  const VkPipelineVertexInputStateCreateInfo vertices{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  const VkPipelineInputAssemblyStateCreateInfo triangles{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
      .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  const VkViewport viewport{0, 0, extent.width, extent.height, 0, 1};
  const VkRect2D scissor{{}, extent};
  const VkPipelineViewportStateCreateInfo window{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &scissor};
  const VkPipelineRasterizationStateCreateInfo filled{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo one_sample{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
  const VkPipelineColorBlendAttachmentState opaque{.colorWriteMask = 0xf};
  const VkPipelineColorBlendStateCreateInfo blend{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = 1, .pAttachments = &opaque};
  const auto create = [](VkDevice on, auto... rest) {
    return vkCreateGraphicsPipelines(on, VK_NULL_HANDLE, 1, rest...);
  };
  pipeline_ = make(create, vkDestroyPipeline,
                   VkGraphicsPipelineCreateInfo{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                                .stageCount = stages.size(),
                                                .pStages = stages.data(),
                                                .pVertexInputState = &vertices,
                                                .pInputAssemblyState = &triangles,
                                                .pViewportState = &window,
                                                .pRasterizationState = &filled,
                                                .pMultisampleState = &one_sample,
                                                .pColorBlendState = &blend,
                                                .layout = layout_,
                                                .renderPass = render_pass_});
}

std::span<const std::uint16_t> Renderer::wait_for_turn(int frame) {
  const Frame& turn = frames_.at(frame % frames_in_flight);
  check(vkWaitForFences(device, 1, &turn.done, VK_TRUE, UINT64_MAX));
  return {static_cast<const std::uint16_t*>(turn.pixels), pixel_values};
}

VkCommandBuffer Renderer::draw(int frame) {
  VkCommandBuffer commands = frames_.at(frame % frames_in_flight).commands;
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(commands, &begin));
  const VkRenderPassBeginInfo pass{
      VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, render_pass_, framebuffer_, {{}, extent}};
  vkCmdBeginRenderPass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline_);
  vkCmdPushConstants(commands, layout_, VK_SHADER_STAGE_FRAGMENT_BIT, 0, sizeof frame, &frame);
  vkCmdDraw(commands, 3, 1, 0, 0);
  vkCmdEndRenderPass(commands);
  return commands;
}

void Renderer::show(int frame) {
  const Frame& turn = frames_.at(frame % frames_in_flight);
  const VkBufferImageCopy all{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                              .imageExtent = {extent.width, extent.height, 1}};
  vkCmdCopyImageToBuffer(turn.commands, shown.handle, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, turn.screen, 1, &all);
  const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(turn.commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                       nullptr, 0, nullptr);
  check(vkEndCommandBuffer(turn.commands));
  check(vkResetFences(device, 1, &turn.done));
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &turn.commands};
  check(vkQueueSubmit(queue, 1, &info, turn.done));
}

}  // namespace engine
