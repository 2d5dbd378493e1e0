#pragma once

// A small renderer in plain Vulkan. It stands for the program that kerncat joins, and knows nothing of it.

#ifdef ENGINE_USES_VOLK
#include <volk.h>
#else
#include <vulkan/vulkan_core.h>
#endif

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace engine {

inline constexpr std::uint32_t api_version = VK_API_VERSION_1_2;
inline constexpr VkFormat format = VK_FORMAT_R16G16B16A16_SFLOAT;
inline constexpr VkExtent2D extent{40, 24};
inline constexpr int frames_in_flight = 3;

struct Image {
  VkImage handle = VK_NULL_HANDLE;
  VkImageUsageFlags usage = 0;
};

class Renderer {
 public:
  /// Makes the instance, and picks a GPU that can draw.
  Renderer();
  Renderer(const Renderer&) = delete;
  Renderer& operator=(const Renderer&) = delete;
  ~Renderer();

  /// What the renderer itself needs of a device. `open` takes that, or more.
  [[nodiscard]] VkDeviceCreateInfo device_needs() const;
  void open(const VkDeviceCreateInfo& info);

  /// Waits for the frame that last had this one's command buffer, and returns the pixels that it showed.
  [[nodiscard]] std::span<const std::uint16_t> wait_for_turn(int frame);

  /// Draws the scene, which is then in the layout COLOR_ATTACHMENT_OPTIMAL.
  [[nodiscard]] VkCommandBuffer draw(int frame);

  /// Reads `shown`, in the layout TRANSFER_SRC_OPTIMAL, and submits the frame.
  void show(int frame);

  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice gpu = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  std::uint32_t queue_family = 0;

  /// All frames draw to the same two images.
  Image scene, shown;

 private:
  struct Frame {
    VkCommandBuffer commands = VK_NULL_HANDLE;
    VkFence done = VK_NULL_HANDLE;
    VkBuffer screen = VK_NULL_HANDLE;
    void* pixels = nullptr;
  };

  /// Calls a `vkCreate...` function, and `destroy` when the renderer ends.
  template <class Handle>
  Handle make(auto create, void(VKAPI_PTR* destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const auto& info);
  VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags flags);
  Image make_image(VkImageUsageFlags usage);
  Frame make_frame(VkCommandPool pool);
  void make_render_pass();
  void make_pipeline();

  float priority_ = 1;
  VkDeviceQueueCreateInfo queue_info_{};
  VkRenderPass render_pass_ = VK_NULL_HANDLE;
  VkFramebuffer framebuffer_ = VK_NULL_HANDLE;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkPipeline pipeline_ = VK_NULL_HANDLE;
  std::array<Frame, frames_in_flight> frames_;
  std::vector<std::function<void()>> cleanups_;
};

}  // namespace engine
