// Operands that are Vulkan images. descriptors_test.cpp forces each descriptor to run on them.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "kernels/job.hpp"
#include "server/errors.hpp"
#include "support/test_server.hpp"

TEST_SUITE_BEGIN("images");

namespace kerncat::test {
namespace {

constexpr std::array formats{"r8",         "rg8",        "rgba8", "bgra8", "r8_srgb", "rg8_srgb",
                             "rgba8_srgb", "bgra8_srgb", "r16",   "rg16",  "rgba16",  "r16f",
                             "rg16f",      "rgba16f",    "r32f",  "rg32f", "rgba32f"};

Job job_between(std::string_view input, std::string_view output, std::initializer_list<std::string_view> steps) {
  return {pipeline_of(steps), {View::parse(input)}, View::parse(output)};
}

bool is_supported(const TexelFormat& format) {
  const auto& features = server_for({}).profile().features;
  return features.contains(feature_for(ImageUse::sampled, format)) &&
         features.contains(feature_for(ImageUse::storage, format.is_srgb() ? texel_format(format.plain) : format));
}

/// One dispatch of a tuned kernel, with no copy around it.
void require_direct(const Job& job) {
  const Program program = plan_of(job);
  INFO(program.explanation());
  REQUIRE(program);
  REQUIRE(program.stages.size() == 1);
  CHECK(program.stages.front().resolution.plan->descriptor->priority > 0);
  CHECK(program.stages.front().resolution.plan->transfers().empty());
}

HostTensor check_direct(const Job& job) {
  require_direct(job);
  return check(job);
}

TEST_CASE("a view of an image has a text, a box of texels, and limits") {
  const View whole = View::parse("image:rgba16f:3x20x30");
  CHECK(whole == View::of_image("rgba16f", 30, 20, 3));
  const View part = whole.cropped(Axis::n, 1, 1).cropped(Axis::x, 7, 5).cropped(Axis::y, 2, 9).flipped(Axis::x);
  CHECK(part.text() == "image:rgba16f:9x5");
  CHECK(part.texels() == TexelBox{7, 2, 1, 5, 9, 1});
  CHECK(part.widened().texels() == part.texels());
  CHECK(part.transposed(Axis::x, Axis::y).texels() == part.texels());

  check_refusal("format must be", [] { std::ignore = View::parse("image:rgb8:4x4"); });
  check_refusal("UNORM, SFLOAT or SRGB", [] { std::ignore = View::parse("image:rgba8ui:4x4"); });
  check_refusal("from 1 to 131072", [] { std::ignore = View::parse("image:r8:1x200000"); });
  check_refusal("image:FORMAT", [] { std::ignore = View::parse("image:r8:4"); });
  View diagonal = whole;
  diagonal.dims[Axis::y].stride += whole.stride(Axis::x);
  check_refusal("must run along", [&] { diagonal.validate("src"); });
  View straddling = whole;
  straddling.offset += 2;
  check_refusal("leaves its image", [&] { straddling.validate("src"); });
}

TEST_CASE("each format is read and written") {
  for (const char* name : formats) {
    if (!is_supported(texel_format(name))) continue;
    // An operation on the values, so that a store which undid a wrong load would show.
    const std::string view = fmt::format("image:{}:5x23", name);
    const std::string factors = std::string("0.5,0.7,0.9,1.1").substr(0, 4 * texel_format(name).channels - 1);
    check_direct(job_between(view, view, {"mul:value=" + factors, "add:value=3"}));
  }
}

TEST_CASE("a copy between images keeps every code of 8 and 16 bits, sRGB included") {
  for (const char* text : {"image:rgba8:1x256", "image:bgra8_srgb:1x256", "image:r16:256x256"}) {
    const Job job = job_between(text, text, {});
    const HostTensor codes = tensor_of(on_host(job.output), [&](const Extents& at) {
      return static_cast<std::uint32_t>(at[Axis::y] * 256 + (at[Axis::x] + at[Axis::c]) % 256);
    });
    CHECK((values_of(launch(job, {codes})) == values_of(codes)));
  }
}

TEST_CASE("sRGB filters in linear light, and its alpha stays linear") {
  const Job job = job_between("image:rgba8_srgb:1x2", "image:bgra8_srgb:1x1", {"resize:size=1x1:filter=area"});
  const HostTensor black_and_white = tensor_of(on_host(job.inputs.front()), {0, 255, 0, 255, 0, 0, 0, 200});
  CHECK(values_of(launch(job, {black_and_white})) == std::vector<double>{188, 188, 0, 100});

  check_direct(job_between("image:rgba8_srgb:21x37", "image:rgba8_srgb:21x37", {"blur:sigma=1"}));
  // What lies between the passes of a wide blur must not be rounded to bytes.
  const Job wide = job_between("image:rgba8_srgb:9x7", "image:rgba8_srgb:9x7", {"blur:radius=600"});
  const auto dark = [](const Extents& at) { return static_cast<std::uint32_t>(3 + (at[Axis::x] + at[Axis::c]) % 3); };
  REQUIRE(plan_of(wide).stages.size() > 1);
  check(wide, {tensor_of(on_host(wide.inputs.front()), dark)});
  CHECK(job_of("image:rgba8_srgb:2x2", {}).output.text() == "f32:hwc:2x2x4");
}

TEST_CASE("blur, resize and a model's input take images with no copy, clean under the validation layer") {
  for (Job job : {job_between("image:rgba16f:21x70", "image:rgba16f:21x70", {"blur:sigma=1"}),
                  job_between("image:bgra8:45x80", "f16:chw:3x32x32",
                              {"letterbox:size=32x32", "convert:channels=rgb", "normalize:mean=0.4,0.5,0.6:std=0.25"}),
                  job_between("f32:chw:3x9x13", "image:bgra8:18x26", {"resize:size=26x18", "convert:channels=rgba"})}) {
    job.exact_buffers = true;
    check_direct(job);
  }
}

TEST_CASE("a tool's integer arithmetic gives the same bits from an image as from a buffer") {
  for (const char* step : {"resize:size=13x9:like=pillow:alpha=straight", "resize:size=13x9:like=opencv"}) {
    const Job images = job_between("image:rgba8:21x37", "image:rgba8:9x13", {step});
    const std::vector<HostTensor> inputs = random_inputs(images);
    const Job buffers{images.steps, {inputs.front().view}, View::parse("u8:hwc:9x13x4")};
    require_direct(images);
    CHECK((values_of(launch(images, inputs)) == values_of(launch(buffers, inputs))));
  }
}

TEST_CASE("crops and flips of images are views, on both sides") {
  const View whole = View::parse("image:rgba8:3x20x30");
  const View part = whole.cropped(Axis::n, 1, 2).cropped(Axis::x, 7, 11).cropped(Axis::y, 2, 9);
  check_direct({pipeline_of({"flip:axis=xy"}), {part.flipped(Axis::c)}, part.flipped(Axis::y)});
  check({pipeline_of({"box:radius=1"}), {part.flipped(Axis::x)}, part.flipped(Axis::x).flipped(Axis::n)});
  const View column = part.cropped(Axis::x, 8, 1).cropped(Axis::c, 1, 3);
  check({Pipeline(), {column}, View::parse("u8:nhwc:2x9x1x3")});
}

TEST_CASE("images are the operands of binary steps, in place too") {
  const View view = View::parse("image:rgba16f:7x19");
  const View mask = View::parse("image:r8:7x19");
  check_direct({pipeline_of({"mul:input=1", "sub:input=2", "sum:scale=0.5"}), {view, mask, view}, view});
  check_direct({.steps = pipeline_of({"abs", "sum"}), .inputs = {view}, .output = view, .in_place = true});
  const View buffer = View::parse("f32:chw:4x7x19");
  check_direct({pipeline_of({"add:input=1"}), {buffer, view}, buffer});
}

TEST_CASE("the planes of a video frame are images") {
  const auto decodes = [](std::string_view keys, std::initializer_list<const char*> planes, const char* output) {
    Job job{pipeline_of({fmt::format("yuv:matrix=bt709:range=limited:{}", keys), "letterbox:size=16x16",
                         "convert:channels=rgba"}),
            {},
            View::parse(output)};
    for (const char* plane : planes) job.inputs.push_back(View::parse(plane));
    check_direct(job);
  };
  decodes("format=nv12:chroma=left", {"image:r8:21x37", "image:rg8:11x19"}, "image:bgra8:16x16");
  decodes("format=i420", {"image:r8:21x37", "image:r8:11x19", "image:r8:11x19"}, "u8:chw:4x16x16");
  decodes("format=p010", {"image:r16:30x36"}, "image:rgba16:16x16");
  check_refusal("all be in buffers",
                [&] { decodes("format=nv12", {"image:r8:2x2", "u8:hwc:1x1x2"}, "u8:chw:4x16x16"); });
}

TEST_CASE("a batch takes images, and boxes of one, into the layers of another") {
  Server& server = server_for({});
  Random random("batch of images");
  const View view = View::parse("image:rgba8:20x30");
  const HostTensor host = random_tensor(View::parse("u8:hwc:20x30x4"), random);
  const Tensor image = server.upload(host.bytes, view);
  const Tensor buffer = server.upload(host);
  const Pipeline steps = pipeline_of({"resize:size=8x6:like=pillow"});
  const std::vector<Box> boxes{{1, 2, 20, 15}, {9, 0, 21, 17, true}};
  const Bytes expected = server.download(server.run_boxes(steps, {&buffer, 1}, boxes)).bytes;
  CHECK((server.download(server.run_boxes(steps, {&image, 1}, boxes)).bytes == expected));
  CHECK(plan(builtin_catalog(), steps, {.inputs = {view}, .boxes = boxes}, server.profile()).stages.size() == 1);

  const Tensor layers = server.allocate(View::parse("image:bgra8:2x6x8"));
  const std::vector<Tensor> parts{
      {image.buffer, view.cropped(Axis::x, 1, 20).cropped(Axis::y, 2, 15)},
      {buffer.buffer, host.view.cropped(Axis::x, 9, 21).cropped(Axis::y, 0, 17).flipped(Axis::x)}};
  server.run_batch(steps, parts, layers);
  CHECK((server.download(layers).bytes == expected));
}

TEST_CASE("boxes of a video frame in images are those of the same frame in buffers") {
  Server& server = server_for({});
  Random random("boxes of planes");
  std::vector<Tensor> images;
  std::vector<Tensor> buffers;
  for (const View& plane : {View::parse("image:r8:20x30"), View::parse("image:rg8:10x15")}) {
    const HostTensor host = random_tensor(View::with_extents(DType::u8, Layout::hwc, plane.extents()), random);
    images.push_back(server.upload(host.bytes, plane));
    buffers.push_back(server.upload(host));
  }
  const Pipeline steps = pipeline_of({"yuv:format=nv12:matrix=bt601:range=full", "resize:size=8x6:like=pillow"});
  const std::vector<Box> boxes{{1, 2, 20, 15}, {9, 0, 21, 17, true}};
  CHECK((server.download(server.run_boxes(steps, images, boxes)).bytes ==
         server.download(server.run_boxes(steps, buffers, boxes)).bytes));
}

TEST_CASE("what an image cannot do is refused with the reason") {
  const auto refusal = [](const Job& job, const DeviceProfile& profile) {
    const Program program = plan_of(job, profile);
    CHECK(!program);
    return program.explanation();
  };
  Job job = job_between("u8:hwc:4x4x3", "image:rgba8:4x4", {});
  job.output = job.output.cropped(Axis::c, 0, 3);
  CHECK(refusal(job, DeviceProfile::typical()).find("must have each channel of its rgba8 image") != std::string::npos);

  DeviceProfile profile = DeviceProfile::typical();
  profile.features.erase("storageImage:bgra8");
  CHECK(
      refusal(job_between("u8:hwc:4x4x4", "image:bgra8_srgb:4x4", {}), profile).find("must have storageImage:bgra8") !=
      std::string::npos);
}

TEST_CASE("a plan for buffers has no descriptor set") {
  const Plan plan = *plan_of(job_of("f16:hwc:9x9x4", {"blur:sigma=1"})).stages.front().resolution.plan;
  CHECK(plan.slots.empty());
  CHECK(plan.descriptor->module->name.find("images") == std::string::npos);
}

}  // namespace
}  // namespace kerncat::test
