// An engine that blurs its render target inside its own command buffers, with a new sigma in every frame.
//
// It is built twice: against the Vulkan loader, and with a copy of volk of its own.
#include "renderer.hpp"  // First, since it may include volk.

#include <cmath>
#include <iostream>
#include <kerncat/kerncat.hpp>
#include <kerncat/vulkan.hpp>

#include "audit.hpp"

namespace {

constexpr int frame_count = 1000;
constexpr double largest_sigma = 3;
constexpr int radius = 9;

double sigma_in(int frame) { return largest_sigma * std::abs(std::sin(frame / 40.0)); }

/// Everything that may allocate, compile or wait happens here.
kerncat::Pass make_blur(kerncat::Server& server, const engine::Renderer& renderer) {
  const kerncat::Tensor scene = server.wrap_image({.image = renderer.scene.handle,
                                                   .format = engine::format,
                                                   .extent = engine::extent,
                                                   .usage = renderer.scene.usage,
                                                   .layout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL});
  const kerncat::Tensor shown = server.wrap_image({.image = renderer.shown.handle,
                                                   .format = engine::format,
                                                   .extent = engine::extent,
                                                   .usage = renderer.shown.usage,
                                                   .layout = VK_IMAGE_LAYOUT_UNDEFINED,
                                                   .final_layout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL});
  const kerncat::Prepared prepared =
      server.prepare(kerncat::Pipeline().blur({.sigma = largest_sigma, .radius = radius}),
                     {.inputs = {scene.view}, .output = shown.view});
  std::cout << prepared.program().explanation();
  return server.bind(prepared, {&scene, 1}, shown, {.varies_sigma = true});
}

}  // namespace

int main() try {
  engine::Renderer renderer;
  const kerncat::VulkanGpu gpu{vkGetInstanceProcAddr, renderer.instance, engine::api_version, renderer.gpu};
  kerncat::VulkanWishes wishes(gpu);
  const VkDeviceCreateInfo device_info = wishes.added_to(renderer.device_needs());
  renderer.open(device_info);

  // One thread uses the queue, so it needs no lock. A real engine has no audit, and leaves the options out.
  engine::Audit audit;
  kerncat::Server server = kerncat::Server::adopt({.gpu = gpu,
                                                   .device = renderer.device,
                                                   .create_info = &device_info,
                                                   .queue = renderer.queue,
                                                   .queue_family = renderer.queue_family},
                                                  audit.options());
  const kerncat::Pass blur = make_blur(server, renderer);

  for (int frame = 0; frame < frame_count + engine::frames_in_flight; ++frame) {
    const auto pixels = renderer.wait_for_turn(frame);
    if (const int earlier = frame - engine::frames_in_flight; earlier >= 0) {
      audit.check_pixels(pixels, engine::extent, earlier, sigma_in(earlier), radius);
    }
    if (frame >= frame_count) continue;
    VkCommandBuffer commands = renderer.draw(frame);
    audit.start_recording();
    blur.record(commands, sigma_in(frame));
    audit.end_recording();
    renderer.show(frame);
  }
  std::cout << frame_count << " frames, " << audit.faults() << " faults\n";
  return audit.faults() == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
