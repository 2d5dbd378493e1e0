#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <numeric>
#include <thread>

#include "kerncat/server.hpp"
#include "server/errors.hpp"
#include "server/intercept.hpp"
#include "support/test_device.hpp"

namespace kerncat::test {
namespace {

namespace fs = std::filesystem;

using Floats = std::vector<float>;

/// In KERNCAT_TEST_PACKS, or else in the folder `packs` beside the one that holds this program.
fs::path folder_of(const char* pack) {
  const std::string stated = environment("KERNCAT_TEST_PACKS");
  const fs::path program = doctest::getContextOptions()->binary_name.c_str();
  return (stated.empty() ? program.parent_path() / ".." / "packs" : fs::path(stated)) / pack;
}

const Pack& interfaces() {
  static const Pack pack = Pack::load(folder_of("interfaces"));
  return pack;
}

Catalog catalog() { return builtin_catalog().with(interfaces()); }

/// CTest turns on the layer's ordinary and synchronization checks. Its GPU-assisted ones, which `server_options` asks
/// for, make Debian 12's lavapipe drop writes where a kernel has descriptor sets.
ServerOptions options_with(Catalog kernels) { return {.device = device_name(), .catalog = std::move(kernels)}; }

Server& pack_server() {
  static auto* const server = new Server(options_with(catalog()));  // Never destroyed: the driver may go first.
  return *server;
}

Pipeline step(std::string_view text) { return Pipeline().then(text); }

Tensor upload(Server& server, const Floats& floats) {
  return server.upload(std::as_bytes(std::span(floats)), View::dense(DType::f32, Layout::w, {std::ssize(floats)}));
}

Floats floats_of(Server& server, const Tensor& tensor) {
  const Bytes bytes = server.download(tensor).bytes;
  Floats floats(bytes.size() / sizeof(float));
  std::memcpy(floats.data(), bytes.data(), bytes.size());
  return floats;
}

/// Twice the value, and one.
constexpr std::string_view affine = "affine:block=000000400000803f";

std::string explained(std::string_view text, const View& input,
                      const DeviceProfile& profile = DeviceProfile::typical()) {
  return plan(catalog(), step(text), {.inputs = {input}}, profile).explanation();
}

void check_says(const std::string& text, const std::string& part) {
  CHECK_MESSAGE(text.find(part) != std::string::npos, text);
}

/// All that a launcher is given.
std::string launch_of(const Program& program) {
  std::string text = program.explanation();
  const auto add = [&](const Block& block) {
    text += fmt::format("{}", fmt::join(block.bytes, ","));
    for (const auto& [at, binding] : block.relocations) text += fmt::format(" {}@{}", binding, at);
  };
  for (const Stage& stage : program.stages) {
    const Plan& each = stage.resolution.plan.value();
    text += fmt::format("{} {}", each.descriptor->module->hash, concrete_json(stage.query, each));
    add(each.parameter_block);
    for (const Dispatch& dispatch : each.dispatches) add(dispatch.push_constants);
  }
  return text;
}

TEST_CASE("the built-in pack gives the same plans from disk as it does embedded") {
  const Catalog loaded = Catalog().with(Pack::load(folder_of("core")));
  const auto json = [](const auto& descriptor) { return descriptor->json(); };
  CHECK(std::ranges::equal(loaded.descriptors(), builtin_catalog().descriptors(), {}, json, json));
  for (const char* input : {"u8:hwc:1080x1920x3", "f32:nchw:2x4x34x66", "f16:hwc:8x6x4"}) {
    for (const char* text :
         {"blur:sigma=2", "blur_pass:radius=40", "resize:size=64x36:filter=lanczos", "resize:scale=2",
          "pad:size=2000x2000", "space_to_depth:block=2:order=crd", "convert:dtype=f32:layout=nchw"}) {
      for (const DeviceProfile& profile : {DeviceProfile(), DeviceProfile::typical()}) {
        const Signature signature{.inputs = {View::parse(input)}};
        CAPTURE(text);
        CHECK(launch_of(plan(loaded, step(text), signature, profile)) ==
              launch_of(plan(builtin_catalog(), step(text), signature, profile)));
      }
    }
  }
}

TEST_CASE("a pack from memory runs each of its tests") {
  std::map<std::string, std::string> contents;
  for (const auto& entry : fs::directory_iterator(folder_of("interfaces"))) {
    std::ifstream stream(entry.path(), std::ios::binary);
    contents[entry.path().filename().string()].assign(std::istreambuf_iterator<char>(stream), {});
  }
  std::vector<PackFile> files;
  for (const auto& [path, text] : contents) files.push_back({path, std::as_bytes(std::span(text))});
  const Pack pack = Pack::load(files);
  contents.clear();
  Server server(options_with(builtin_catalog().with(pack)));
  REQUIRE(pack.tests().size() > 10);
  for (const TestVector& test : pack.tests()) {
    CAPTURE(test.path);
    Pipeline pipeline;
    for (const std::string& text : test.steps) pipeline.then(text);
    const Tensor result = server.run(pipeline, server.upload(*test.inputs[0].bytes, test.inputs[0].view));
    CHECK(result.view.extents() == test.output.view.extents());
    CHECK(result.view.dtype == test.output.view.dtype);
    const Bytes bytes = server.download(result).bytes;
    if (test.tolerance == 0) CHECK(bytes == *test.output.bytes);
  }
}

TEST_CASE("the legacy module really has the BufferBlock form") {
  constexpr std::array<std::uint32_t, 2> decorate_buffer_block{3U << 16 | 71, 3};
  const std::vector<std::uint32_t>& words = catalog().find_descriptor("interfaces/polynomial")->module->words;
  bool found = false;
  for (std::size_t i = 0; i + 2 < words.size(); ++i)
    found = found || std::array{words[i], words[i + 2]} == decorate_buffer_block;
  CHECK(found);
}

TEST_CASE("the explanation names each conversion, and there is none without need") {
  const std::string direct = explained("shift", View::parse("f32:hwc:4x4x4"));
  check_says(direct, "src is copied into an rgba32f image and dst is copied out of an rgba32f image");
  CHECK(std::ranges::count(direct, '\n') == 1);
  const std::string converted = explained("shift", View::parse("u8:chw:3x4x4"));
  check_says(converted, "core/copy");
  CHECK(std::ranges::count(converted, '\n') == 3);
  check_says(explained("energy", View::parse("f32:hw:2x2")), "in total.spv, pass 2 of 2");
  check_says(explained(affine, View::parse("f32:w:2")), "dst starts as src");
}

TEST_CASE("what a device lacks, or a step breaks, is named") {
  const auto refusal = [](std::string_view text, const char* input, auto change) {
    DeviceProfile profile = DeviceProfile::typical();
    change(profile);
    return explained(text, View::parse(input), profile);
  };
  using Profile = DeviceProfile&;
  check_says(refusal("shift", "f32:hw:4x4", [](Profile p) { p.features.erase("filteredImage:rgba32f"); }),
             "must have filteredImage:rgba32f");
  check_says(
      refusal("shift:mode=mirror", "f32:hw:4x4", [](Profile p) { p.features.erase("samplerMirrorClampToEdge"); }),
      "must have samplerMirrorClampToEdge");
  check_says(refusal("shift", "f32:hw:4x40", [](Profile p) { p.bindings.max_image_extent = 32; }),
             "src extent w must be at most the device's 32, got 40");
  check_says(refusal("digits", "s32:w:40", [](Profile p) { p.bindings.max_sets = 1; }),
             "bound sets must be at most the device's 1, got 2");
  check_says(refusal("digits", "s32:w:40", [](Profile p) { p.bindings.max_storage_range = 100; }),
             "src bytes must be at most the device's 100, got 160");
  check_says(explained("polynomial:terms=1,2", View::parse("f32:w:4")), "requires three terms, got terms.w = 2");
  check_says(explained("affine:block=00", View::parse("f32:w:4")), "block must be a table of 8 bytes, got 1");
  check_error(ErrorCode::invalid_argument, "two hexadecimal digits",
              [] { std::ignore = explained("affine:block=0g", View::parse("f32:w:4")); });
}

TEST_CASE("cropped, flipped and unaligned views reach buffers and images") {
  Server& server = pack_server();
  Floats values(3 * 5 * 4);
  std::iota(values.begin(), values.end(), 0.0F);
  const Tensor whole = server.upload(std::as_bytes(std::span(values)), View::parse("f32:hwc:3x5x4"));
  const View crop = whole.view.cropped(Axis::x, 1, 3).cropped(Axis::y, 1, 2);
  for (const View& view : {crop, crop.flipped(Axis::y), crop.cropped(Axis::c, 1, 3)}) {
    const Tensor part{whole.buffer, view};
    const Floats expected = floats_of(server, part);
    CHECK(floats_of(server, server.run(step("shift:by=0:mode=texels"), part)) == expected);
    CHECK(floats_of(server, server.run(step("polynomial:terms=0,1,0"), part)) == expected);
  }
  const Tensor canvas = server.upload(Bytes(values.size() * sizeof(float)), whole.view);
  const Tensor part{whole.buffer, crop};
  server.run(step("shift:by=0:mode=texels"), {&part, 1}, {canvas.buffer, crop});
  CHECK(floats_of(server, {canvas.buffer, crop}) == floats_of(server, part));
  CHECK(std::ranges::count(floats_of(server, canvas), 0.0F) == std::ssize(values) - crop.element_count());
}

TEST_CASE("a pack's operation reads and writes the caller's images through copies") {
  Server& server = pack_server();
  const Floats floats{1, 2, 3, 4, 5, 6};
  const Tensor input = server.upload(std::as_bytes(std::span(floats)), View::parse("image:r32f:2x3"));
  const Tensor output = server.allocate(input.view);
  server.run(step(affine), {&input, 1}, output);
  CHECK(floats_of(server, output) == Floats{3, 5, 7, 9, 11, 13});
  check_says(explained(affine, input.view), "runs conversion (image:r32f:2x3 -> ");
}

TEST_CASE("a Vulkan image of the kernel's own format is bound with no copy, and any part of one is right") {
  int copies = 0;
  ServerOptions options = options_with(catalog());
  options.wrap_functions = [&](Table& table) {
    count_calls<&Table::vkCmdCopyImage>(table, copies);
    count_calls<&Table::vkCmdCopyBufferToImage>(table, copies);
    count_calls<&Table::vkCmdCopyImageToBuffer>(table, copies);
  };
  Server server(options);
  Floats values(3 * 5 * 4);
  std::iota(values.begin(), values.end(), 1.0F);
  const View whole = View::of_image("rgba32f", 5, 3);
  const View corner = whole.cropped(Axis::x, 0, 3).cropped(Axis::y, 0, 2);
  const Tensor image = server.upload(std::as_bytes(std::span(values)), whole);
  for (const View& view : {whole, corner, whole.cropped(Axis::x, 1, 3), whole.flipped(Axis::y)}) {
    const Tensor part{image.buffer, view};
    const Floats expected = floats_of(server, server.run(step("shift"), server.upload(server.download(part))));
    const Tensor canvas = server.upload(Bytes(values.size() * sizeof(float)), whole);
    const Prepared prepared = server.prepare(step("shift"), {.inputs = {view}, .output = view});
    copies = 0;
    server.launch(prepared, {&part, 1}, {canvas.buffer, view});
    CHECK((copies == 0 && prepared.program().stages.size() == 1) == (view == whole));
    CHECK(floats_of(server, {canvas.buffer, view}) == expected);
    CHECK(std::ranges::count(floats_of(server, canvas), 0.0F) == std::ssize(values) - view.element_count());
  }

  const Tensor bytes = server.upload(Bytes(4, std::byte{55}), View::of_image("rgba8", 1, 1));
  server.run(step("invert"), {&bytes, 1}, bytes);
  CHECK(std::ranges::equal(server.download(bytes).bytes, std::array{200, 200, 200, 55}, {}, std::to_integer<int>));
}

TEST_CASE("a kernel that works in place takes one tensor, or leaves its input alone") {
  Server& server = pack_server();
  const Tensor input = upload(server, {1, 2, 3});
  CHECK(floats_of(server, server.run(step(affine), input)) == Floats{3, 5, 7});
  CHECK(floats_of(server, input) == Floats{1, 2, 3});
  server.run(step(affine), {&input, 1}, input);
  CHECK(floats_of(server, input) == Floats{3, 5, 7});
  check_error(ErrorCode::invalid_argument, "overlaps",
              [&] { server.run(step("polynomial:terms=0,1,0"), {&input, 1}, input); });
}

TEST_CASE("robust access keeps a kernel inside its operand") {
  Server& server = pack_server();
  const Tensor whole = upload(server, Floats(64, 1));
  const Tensor head{whole.buffer, whole.view.cropped(Axis::x, 0, 16)};
  server.run(step(std::string(affine) + ":guarded=no"), {&head, 1}, head);
  const Floats after = floats_of(server, whole);
  CHECK(std::ranges::count(after, 3.0F) == 16);
  CHECK(std::ranges::count(after, 1.0F) == 48);
}

TEST_CASE("launches in flight each keep their own descriptor sets, which are then reused") {
  std::uint64_t finished = 0;
  int pools = 0;
  int binds = 0;
  ServerOptions options = options_with(catalog());
  options.wrap_functions = [&](Table& table) {
    finish_only_on_wait(table, finished);
    count_calls<&Table::vkCreateDescriptorPool>(table, pools);
    count_calls<&Table::vkCmdBindDescriptorSets>(table, binds);
  };
  Server server(options);
  std::vector<Tensor> tensors;
  for (int i = 0; i < 20; ++i) tensors.push_back(upload(server, {static_cast<float>(i)}));
  std::ignore = server.run(step("relu"), tensors[0]);
  CHECK(pools + binds == 0);

  for (int round = 0; round < 2; ++round) {
    for (const Tensor& tensor : tensors) {
      server.run(step(affine), {&tensor, 1}, tensor);
      server.run(step(affine), {&tensor, 1}, tensor);
    }
    server.wait();
    CHECK(pools == 20);
  }
  for (std::size_t i = 0; i < tensors.size(); ++i)
    CHECK(floats_of(server, tensors[i]) == Floats{16 * static_cast<float>(i) + 15});
}

TEST_CASE("barriers make copies visible to uniform reads") {
  VkAccessFlags common = ~VkAccessFlags{};
  ServerOptions options = options_with(catalog());
  std::uint64_t finished = 0;
  options.wrap_functions = [&](Table& table) {
    finish_only_on_wait(table, finished);
    observe<&Table::vkCmdPipelineBarrier>(table, [&](auto, auto, auto, auto, auto count, auto barriers, auto...) {
      if (count > 0) common &= barriers->dstAccessMask;
    });
  };
  Server server(options);
  std::ignore = server.run(step("polynomial:terms=0,1,0"), upload(server, {1}));
  CHECK(common != ~VkAccessFlags{});
  CHECK((common & VK_ACCESS_UNIFORM_READ_BIT) != 0);
}

TEST_CASE("a server takes a new catalog while work is in flight") {
  Server server(options_with(catalog()));
  const Tensor input = upload(server, {1, 2, 3});
  const Prepared prepared = server.prepare(step("shift:mode=texels"), {.inputs = {input.view}});
  const Tensor queued = server.run(step(affine), input);
  server.set_catalog(builtin_catalog());
  check_error(ErrorCode::invalid_argument, "unknown step", [&] { std::ignore = server.run(step(affine), input); });
  const Tensor output = server.allocate(input.view);
  server.launch(prepared, {&queued, 1}, output);
  CHECK(floats_of(server, output) == Floats{5, 7, 7});

  std::jthread swapper([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) server.set_catalog(catalog());
  });
  for (int i = 0; i < 10; ++i) CHECK(floats_of(server, server.run(step("square"), input)) == Floats{1, 4, 9});
}

TEST_CASE("a pack's kernel for a built-in operation wins by rank, unless another is pinned") {
  const Signature signature{.inputs = {View::parse("f32:hw:9x9")}};
  const auto chosen = [&](const Catalog& from, const std::string& pin) {
    const Program program =
        plan(from, step("blur_pass:radius=1"), {signature.inputs, {}, {.descriptor = pin}}, DeviceProfile::typical());
    return program.stages.at(0).resolution.plan.value().descriptor->id;
  };
  CHECK(chosen(catalog(), "") == "interfaces/rows");
  const std::string built_in = chosen(builtin_catalog(), "");
  CHECK(chosen(catalog(), built_in) == built_in);
}

}  // namespace
}  // namespace kerncat::test
