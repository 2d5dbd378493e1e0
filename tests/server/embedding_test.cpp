#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <thread>

#include "errors.hpp"
#include "floats.hpp"
#include "host.hpp"
#include "intercept.hpp"

namespace kerncat::test {
namespace {

constexpr VkImageUsageFlags copied = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;

struct Guest {
  /// Puts the floats in a new buffer of the host's.
  Tensor wrap(const Floats& floats, const View& view = grid) {
    const auto [buffer, bytes] = host.make_buffer(std::ssize(floats) * 4);
    std::memcpy(bytes.data(), floats.data(), bytes.size());
    mapped.push_back(bytes);
    return {server.wrap_buffer(buffer), view};
  }

  Host host;
  int submits = 0;
  Server server = Server::adopt(
      host.device, {.wrap_functions = [this](Table& table) { count_calls<&Table::vkQueueSubmit>(table, submits); }});
  std::vector<std::span<std::byte>> mapped;
};

Floats noise(std::int64_t count) {
  Floats floats(static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < floats.size(); ++i) floats[i] = static_cast<float>(i * i * 2654435761U % 251);
  return floats;
}

TEST_CASE("wishes join the caller's features however it states them, and the profile has what was enabled") {
  VkPhysicalDeviceVulkan12Features gathered{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceFeatures2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &gathered, {.robustBufferAccess = 1}};
  VkPhysicalDeviceTimelineSemaphoreFeatures single{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES};
  std::optional<Host> host;
  SUBCASE("by version") { host.emplace(Wants::required, &head); }
  SUBCASE("one by one") { host.emplace(Wants::required, &single, &head.features); }
  CHECK(gathered.timelineSemaphore + single.timelineSemaphore == 1);

  Server server = Server::adopt(host->device);
  CHECK(server.profile().features.contains("robustBufferAccess"));
  CHECK_FALSE(server.profile().features.contains("shaderInt16"));
  CHECK_FALSE(server.sharing().has_memory_files);
  check_error(ErrorCode::no_device, "VK_KHR_external_memory_fd", [&] { (void)server.allocate_exportable(grid); });
  CHECK(download(server, server.run(step("relu"), upload(server))) == Floats{0, 2, 0, 4, 0, 6});
}

TEST_CASE("wishes come in tiers, and a device that cannot be adopted says why") {
  const Host host;
  const auto wishes = [&](Wants wants, std::string_view name) {
    return std::ranges::count(VulkanWishes(host.device.gpu, wants).features(), name) != 0;
  };
  CHECK(VulkanWishes(host.device.gpu, Wants::required).features().size() == 5);
  CHECK(wishes(Wants::useful, "shaderStorageImageWriteWithoutFormat"));
  CHECK_FALSE(wishes(Wants::useful, "robustBufferAccess"));
  CHECK(wishes(Wants::everything, "robustBufferAccess"));

  const auto refused = [&](ErrorCode code, const std::string& words, auto spoil) {
    VulkanDevice device = host.device;
    spoil(device);
    check_error(code, words, [&] { (void)Server::adopt(device); });
  };
  const VkDeviceCreateInfo bare{};
  refused(ErrorCode::no_device, "created without shaderInt64, storageBuffer16",
          [&](auto& d) { d.create_info = &bare; });
  refused(ErrorCode::no_device, "compute queue in family 99", [](auto& d) { d.queue_family = 99; });
  refused(ErrorCode::no_device, "made for Vulkan 1.2", [](auto& d) { d.gpu.api_version = VK_API_VERSION_1_1; });
  refused(ErrorCode::invalid_argument, "create_info", [](auto& d) { d.create_info = nullptr; });
  refused(ErrorCode::invalid_argument, "get_instance_proc_addr", [](auto& d) { d.gpu = {}; });
  refused(ErrorCode::invalid_argument, "or neither", [](auto& d) { d.lock_queue = [] {}; });
  check_refusal("by its owner", [&] { (void)Server::adopt(host.device, {.device = "any"}); });
}

// The validation layer also reports two threads that use a queue at once.
TEST_CASE("servers and their host share one queue under the host's lock") {
  Host host;
  std::mutex mutex;
  static thread_local bool holds_lock = false;
  host.device.lock_queue = [&] { mutex.lock(), holds_lock = true; };
  host.device.unlock_queue = [&] { holds_lock = false, mutex.unlock(); };
  Server watched = Server::adopt(host.device, {.wrap_functions = [](Table& table) {
                                   observe<&Table::vkQueueSubmit>(table, [](auto...) { CHECK(holds_lock); });
                                   observe<&Table::vkQueueWaitIdle>(table, [](auto...) { CHECK(holds_lock); });
                                 }});
  Server other = Server::adopt(host.device);
  const auto work = [](Server& server) {
    for (int i = 0; i < 20; ++i) CHECK(download(server, upload(server)) == values);
  };
  const std::jthread first(work, std::ref(watched));
  const std::jthread second(work, std::ref(other));
  for (int i = 0; i < 20; ++i) {
    const std::scoped_lock lock(mutex);
    host.submit([](VkCommandBuffer) {});
  }
}

TEST_CASE_FIXTURE(Guest, "work on a wrapped buffer is submitted at once, between the host's own") {
  const Tensor input = wrap(values);
  const Tensor output = wrap(Floats(6));
  const Prepared prepared = server.prepare(step("abs"), {.inputs = {grid}});
  for (int i = 0; i < 5; ++i) {
    const int before = submits;
    server.launch(prepared, {&input, 1}, output);
    CHECK(submits == before + 1);
  }
  host.submit([](VkCommandBuffer) {});
  host.wait();
  CHECK(floats_of(mapped[1]) == Floats{1, 2, 3, 4, 5, 6});
  CHECK(download(server, input) == values);
}

TEST_CASE_FIXTURE(Guest, "a wrapped buffer's owner lasts until its work is done") {
  VulkanBuffer buffer = host.make_buffer(24).buffer;
  const std::weak_ptr<const void> owner = buffer.owner = std::make_shared<int>();
  const Semaphore gate = server.make_semaphore();
  server.wait_for(gate, 1);
  server.write(server.wrap_buffer(std::exchange(buffer, {})), 0, std::as_bytes(std::span(values)));
  CHECK_FALSE(owner.expired());
  gate.signal(1);
  server.wait();
  CHECK(owner.expired());
}

TEST_CASE_FIXTURE(Guest, "a buffer that kernels could not use safely is refused") {
  const VulkanBuffer whole = host.make_buffer(256).buffer;
  const auto part = [&](std::int64_t offset, std::int64_t size, VkBufferUsageFlags usage = vulkan::full_usage) {
    return server.wrap_buffer({.buffer = whole.buffer, .usage = usage, .offset = offset, .size = size});
  };
  check_refusal("multiple of 4, since kernels read whole words; got 23", [&] { (void)part(0, 23); });
  check_refusal("address must be multiples of 16, got 4", [&] { (void)part(4, 24); });
  check_refusal("leave the buffer to wrap", [&] { (void)part(16, 1 << 20); });
  check_refusal("leave the buffer to wrap", [&] { (void)part(-16, 24); });
  check_refusal("SHADER_DEVICE_ADDRESS", [&] { (void)part(0, 24, vulkan::copy_usage); });
  check_refusal("is null", [&] { (void)server.wrap_buffer({}); });
  const Tensor uncopyable{part(0, 24, VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT), grid};
  check_refusal("needs a buffer with VK_BUFFER_USAGE_TRANSFER_SRC_BIT", [&] { (void)server.download(uncopyable); });

  const Pipeline flip = step("flip:axis=x");
  check_refusal("the output overlaps input 0, which", [&] { server.run(flip, {&uncopyable, 1}, {part(0, 32), grid}); });
  check_refusal("another part of the same VkBuffer", [&] { server.run(flip, {&uncopyable, 1}, {part(16, 24), grid}); });
  server.run(flip, {&uncopyable, 1}, {part(32, 24), grid});
}

TEST_CASE_FIXTURE(Guest, "texels go to and from an image with red first, whole or by any view") {
  for (const char* format : {"rgba8", "bgra8_srgb"}) {
    CAPTURE(format);
    const View whole = View::of_image(format, 3, 2, 2);
    Bytes bytes(48);
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>(i);
    const Tensor image = server.upload(bytes, whole);
    CHECK(server.download(image).bytes == bytes);
    CHECK(server.download(image).view == View::parse("u8:nhwc:2x2x3x4"));

    const View corner = whole.cropped(Axis::n, 1, 1).cropped(Axis::y, 1, 1).cropped(Axis::x, 1, 2);
    server.write_texels({image.buffer, corner}, std::span(bytes).first(8));
    const View blues = whole.cropped(Axis::n, 1, 1).cropped(Axis::c, 2, 1).flipped(Axis::x);
    const auto got = server.download({image.buffer, blues}).bytes;
    CHECK(std::ranges::equal(got, std::array{34, 30, 26, 6, 2, 38}, {}, std::to_integer<int>));
  }
}

TEST_CASE_FIXTURE(Guest, "a wrapped level and layer is found in one layout and left in another") {
  VulkanImage image = host.make_image({.format = VK_FORMAT_B8G8R8A8_UNORM,
                                       .extent = {1, 1},
                                       .usage = copied,
                                       .layout = VK_IMAGE_LAYOUT_UNDEFINED,
                                       .final_layout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
                                       .level = 1,
                                       .first_layer = 2});
  const Tensor fresh = server.wrap_image(image);
  check_refusal("whose layout is UNDEFINED", [&] { (void)server.download(fresh); });
  const Bytes rgba{std::byte{1}, std::byte{2}, std::byte{3}, std::byte{4}};
  server.write_texels(fresh, rgba);

  const auto [buffer, bytes] = host.make_buffer(4);
  host.submit([&, to = buffer.buffer](VkCommandBuffer commands) {
    const VkBufferImageCopy texel{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 1, 2, 1}, .imageExtent = {1, 1, 1}};
    host.vk.vkCmdCopyImageToBuffer(commands, image.image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, to, 1, &texel);
  });
  host.wait();
  CHECK(std::ranges::equal(bytes, std::array{3, 2, 1, 4}, {}, std::to_integer<int>));
  image.layout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
  CHECK(server.download(server.wrap_image(image)).bytes == rgba);
}

TEST_CASE("a texture stays ready for sampling while it is read, and is again after it is written in place") {
  Host host;
  int transitions = 0;
  Server server = Server::adopt(host.device, {.wrap_functions = [&](Table& table) {
                                  observe<&Table::vkCmdPipelineBarrier>(
                                      table, [&](auto, auto, auto, auto, auto, auto, auto, auto, auto count, auto) {
                                        transitions += static_cast<int>(count);
                                      });
                                }});
  VulkanImage texture =
      host.make_image({.format = VK_FORMAT_R8G8B8A8_SRGB,
                       .extent = {2, 1},
                       .usage = copied | VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT,
                       .flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT,
                       .layout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL});
  const Tensor image = server.wrap_image(texture);
  Bytes black_and_white(8);
  std::fill_n(black_and_white.begin() + 4, 4, std::byte{255});
  server.write_texels(image, black_and_white);

  const Prepared read = server.prepare(Pipeline(), {.inputs = {image.view}});
  const Tensor linear = server.allocate(read.program().output);
  transitions = 0;
  server.launch(read, {&image, 1}, linear);
  CHECK(transitions == 0);
  CHECK(download(server, linear) == Floats{0, 0, 0, 0, 255, 255, 255, 255});

  // A quarter of white is the code 137, and alpha is not encoded.
  const Pipeline quarter = step("linear:alpha=0.25:beta=0");
  server.run(quarter, {&image, 1}, image);
  CHECK(transitions == 2);
  CHECK(std::ranges::equal(server.download(image).bytes, std::array{0, 0, 0, 0, 137, 137, 137, 64}, {},
                           std::to_integer<int>));
  texture.flags = 0;
  check_refusal("MUTABLE_FORMAT and EXTENDED_USAGE",
                [&] { server.run(quarter, {&image, 1}, server.wrap_image(texture)); });
}

TEST_CASE_FIXTURE(Guest, "an image that does not suit its use is refused") {
  const VulkanImage good = host.make_image({.format = VK_FORMAT_R32_SFLOAT, .extent = {3, 2}, .usage = copied});
  const auto refused = [&](const std::string& words, auto spoil) {
    VulkanImage image = good;
    spoil(image);
    check_refusal(words, [&] { (void)server.download(server.wrap_image(image)); });
  };
  refused("cannot be wrapped", [](auto& image) { image.format = VK_FORMAT_D32_SFLOAT; });
  refused("must be UNORM, SFLOAT or SRGB", [](auto& image) { image.format = VK_FORMAT_R32_UINT; });
  refused("give a final_layout", [](auto& image) { image.layout = VK_IMAGE_LAYOUT_UNDEFINED; });
  refused("VK_IMAGE_USAGE_TRANSFER_SRC_BIT", [](auto& image) { image.usage = VK_IMAGE_USAGE_SAMPLED_BIT; });
  refused("from 1 to", [](auto& image) { image.extent = {}; });

  const Tensor image = server.wrap_image(good);
  const auto misread = [&](const std::string& words, const Tensor& tensor) {
    check_refusal(words, [&] { (void)server.download(tensor); });
  };
  misread("needs an r32f image of 4x2", {image.buffer, View::of_image("r32f", 4, 2)});
  misread("needs an rgba8 image", {image.buffer, View::of_image("rgba8", 3, 2)});
  misread("needs a buffer, but has an image", {image.buffer, grid});
  misread("needs an image, but has a buffer", {upload(server).buffer, image.view});
  check_refusal("24 bytes of texels, but the upload has 4", [&] { server.write_texels(image, Bytes(4)); });
  check_refusal("does not fit the device's images", [&] { (void)server.allocate(View::of_image("r8", 1 << 17, 1)); });
}

TEST_CASE_FIXTURE(Guest, "each recording has its own sigma, however the blur is fused or split") {
  const View view = View::parse("f32:hwc:12x20x2");
  const Tensor input = wrap(noise(view.element_count()), view);
  const auto check = [&](int radius, const std::string& keys, const std::string& next, std::size_t stages) {
    const auto pipeline = [&](double sigma) {
      return step("blur:radius=" + std::to_string(radius) + ":sigma=" + std::to_string(sigma) + keys).then(next);
    };
    const Prepared prepared = server.prepare(pipeline(radius / 4.0), {.inputs = {view}});
    INFO(prepared.program().explanation());
    CHECK(prepared.program().stages.size() >= stages);

    // Three frames are in flight together. They share the pass, with its taps and scratch, and copy its output away.
    const auto [output, frames] = std::pair(host.make_buffer(view.bytes().end), host.make_buffer(view.bytes().end * 3));
    const Pass pass = server.bind(prepared, {&input, 1}, {server.wrap_buffer(output.buffer), view}, {true});
    const std::array sigmas{pass.largest_sigma(), 0.75, radius / 4.0};
    const std::size_t size = output.bytes.size();
    for (std::size_t frame = 0; frame < sigmas.size(); ++frame) {
      host.submit([&, from = output.buffer.buffer, to = frames.buffer.buffer](VkCommandBuffer commands) {
        frame < 2 ? pass.record(commands, sigmas[frame]) : pass.record(commands);
        const VkBufferCopy all{0, frame * size, size};
        host.vk.vkCmdCopyBuffer(commands, from, to, 1, &all);
      });
    }
    host.wait();
    for (std::size_t frame = 0; frame < sigmas.size(); ++frame) {
      CHECK(floats_of(frames.bytes.subspan(frame * size, size)) ==
            download(server, server.run(pipeline(sigmas[frame]), input)));
    }
  };
  check(3, "", "sqrt", 1);
  check(600, "", "sqrt", 2);
  check(48, ":axis=y", "box:radius=48", 2);
}

TEST_CASE("a pass outlives its server, and recording calls nothing but vkCmd functions") {
  Host host;
  bool records = false;
  std::optional<Server> server = Server::adopt(host.device, {.wrap_functions = [&](Table& table) {
                                                 const auto allow = [&](std::string_view name) {
                                                   CHECK_MESSAGE((!records || name.starts_with("vkCmd")), name);
                                                 };
#define KERNCAT_WATCH(name) observe<&Table::name>(table, [allow](auto...) { allow(#name); });
                                                 KERNCAT_DEVICE_FUNCTIONS(KERNCAT_WATCH)
#undef KERNCAT_WATCH
                                               }});
  const auto [buffer, bytes] = host.make_buffer(24);
  const Tensor input = upload(*server);
  const Pipeline blur = step("blur:sigma=1:border=replicate");
  const Floats expected = download(*server, server->run(blur, input));
  const Pass pass = server->bind(server->prepare(blur, {.inputs = {grid}}), {&input, 1},
                                 {server->wrap_buffer(buffer), grid}, {.varies_sigma = true});
  server.reset();

  records = true;
  host.submit([&](VkCommandBuffer commands) { pass.record(commands); });
  host.wait();
  CHECK(floats_of(bytes) == expected);
  records = false;
}

TEST_CASE("a pass leaves its barriers to the caller if asked, but for those that its own memory needs") {
  Host host;
  int barriers = 0;
  Server server = Server::adopt(host.device, {.wrap_functions = [&](Table& table) {
                                  count_calls<&Table::vkCmdPipelineBarrier>(table, barriers);
                                }});
  const Tensor input = upload(server);
  const auto barriers_in = [&](const Pipeline& pipeline, const PassOptions& options) {
    const Prepared prepared = server.prepare(pipeline, {.inputs = {grid}});
    const Pass pass = server.bind(prepared, {&input, 1}, server.allocate(grid), options);
    barriers = 0;
    host.submit([&](VkCommandBuffer commands) { pass.record(commands); });
    host.wait();
    return barriers;
  };
  const Pipeline blur = step("blur:sigma=0.3");
  CHECK(barriers_in(blur, {}) == 2);
  CHECK(barriers_in(blur, {.later_stages = 0}) == 1);
  CHECK(barriers_in(blur, {.earlier_stages = 0, .later_stages = 0}) == 0);
  CHECK(barriers_in(blur, {.varies_sigma = true, .earlier_stages = 0, .later_stages = 0}) == 2);
  CHECK(barriers_in(Pipeline(blur).then("blur:sigma=0.3"), {.earlier_stages = 0, .later_stages = 0}) == 2);
}

TEST_CASE_FIXTURE(Guest, "a pass checks its tensors, scratch and sigma") {
  const View view = View::parse("f32:hw:8x8");
  const Tensor input = server.allocate(view);
  const Tensor output = server.allocate(view);
  const auto bind = [&](const Pipeline& pipeline, const PassOptions& options) {
    return server.bind(server.prepare(pipeline, {.inputs = {view}}), {&input, 1}, output, options);
  };
  const auto refused = [&](const std::string& words, const Pipeline& pipeline, const PassOptions& options) {
    check_refusal(words, [&] { (void)bind(pipeline, options); });
  };
  const Pipeline twice = step("blur:sigma=1").then("blur:sigma=1");
  const std::int64_t size = server.prepare(twice, {.inputs = {view}}).program().scratch_size;
  refused("the view of scratch ends at byte 256", twice, {.scratch = server.allocate_host(size - 4).buffer});
  refused("scratch overlaps input 0", twice, {.scratch = input.buffer});
  refused("one blur step, got 2", twice, {.varies_sigma = true});
  refused("like=opencv", step("blur:sigma=1:like=opencv"), {.varies_sigma = true});
  refused("with the largest sigma", step("blur:sigma=0:radius=3"), {.varies_sigma = true});

  const HostBuffer scratch = server.allocate_host(size);
  std::ranges::fill(scratch.bytes, std::byte{});
  const Floats ones(64, 1);
  server.write(input.buffer, 0, std::as_bytes(std::span(ones)));
  const Pass fixed = bind(twice, {.scratch = scratch.buffer});
  const Pass varied = bind(step("blur:sigma=1"), {.varies_sigma = true});
  host.submit([&](VkCommandBuffer commands) {
    check_refusal("PassOptions::varies_sigma", [&] { fixed.record(commands, 1); });
    check_refusal("from 0 to 1, for which", [&] { varied.record(commands, 1.5); });
    check_refusal("from 0 to 1, for which", [&] { varied.record(commands, std::nan("")); });
    check_refusal("the Pass is empty", [&] { Pass().record(commands); });
    fixed.record(commands);
  });
  host.wait();
  CHECK(floats_of(scratch.bytes).back() == doctest::Approx(1));
}

}  // namespace
}  // namespace kerncat::test
