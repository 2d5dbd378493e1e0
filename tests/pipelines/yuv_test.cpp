#include "kerncat/yuv.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "pipelines/batch.hpp"
#include "server/errors.hpp"
#include "support/test_server.hpp"

namespace kerncat::test {
namespace {

using Numbers = std::vector<double>;

constexpr std::string_view nv12 = "yuv:format=nv12:matrix=bt709:range=limited";

Job job_for(const YuvFrame& frame, const Step& decode, std::initializer_list<std::string_view> rest) {
  Job job{Pipeline().then(decode), frame.views()};
  for (const std::string_view step : rest) job.steps.then(step);
  job.output = plan(builtin_catalog(), job.steps, {job.inputs}, DeviceProfile::typical()).output;
  return job;
}

/// Two frames with odd sizes, inside larger ones, with gaps everywhere.
YuvFrame padded_frame(YuvFormat format) {
  return {.format = format,
          .width = 37,
          .height = 21,
          .left = 4,
          .top = 2,
          .planes = {{{6, 90, 2400}, {10, 96, 1300}, {3, 25, 400}}},
          .count = 2};
}

TEST_CASE("YUV (120, 100, 170) decodes as each standard has it") {
  const HostTensor frame = tensor_of(View::parse("u8:hw:3x2"), Numbers{120, 120, 120, 120, 100, 170});
  const auto decoded = [&](std::string_view keys) {
    const Pipeline steps = pipeline_of({fmt::format("yuv:format=nv12:{}", keys), "crop:size=1x1:x=1:y=1"});
    return values_of(quick_server().download(quick_server().run(steps, uploaded({frame}))));
  };
  CHECK(decoded("matrix=bt601:range=limited") == Numbers{188, 98, 65});
  CHECK(decoded("matrix=bt601:range=full") == Numbers{179, 100, 70});
  CHECK(decoded("matrix=bt709:range=limited") == Numbers{196, 105, 62});
  CHECK(decoded("matrix=bt709:range=full") == Numbers{186, 106, 68});
}

TEST_CASE("a 3x3 NV12 frame with luma pitch 4 and chroma pitch 8 decodes to its last row and column") {
  const std::vector<std::uint8_t> bytes{16,  16,  120, 0,   16, 16, 120, 0, 120, 120, 120, 0,  //
                                        128, 128, 100, 170, 0,  0,  0,   0, 100, 170, 100, 170};
  const std::vector<View> views = YuvFrame{.width = 3, .height = 3, .planes = {{{0, 4}, {12, 8}}}}.views();
  Server& server = shared_server();
  const Tensor luma = server.upload(std::as_bytes(std::span(bytes)), views[0]);
  const Pipeline steps = Pipeline().yuv({YuvFormat::nv12, YuvMatrix::bt601, YuvRange::limited});
  const HostTensor rgb = server.download(server.run(steps, std::vector<Tensor>{luma, {luma.buffer, views[1]}}));
  CHECK(rgb.view.text() == "u8:hwc:3x3x3");
  CHECK(values_of(rgb) ==
        Numbers{0, 0, 188, 0, 0, 188, 188, 188, 188, 0, 0, 98, 0, 0, 98, 98, 98, 98, 0, 0, 65, 0, 0, 65, 65, 65, 65});
}

TEST_CASE("NV12, I420 and P010 frames become a detector's tensor in one dispatch") {
  for (const YuvFormat format : {YuvFormat::nv12, YuvFormat::i420, YuvFormat::p010}) {
    for (const YuvRange range : {YuvRange::limited, YuvRange::full}) {
      const Step decode = Pipeline()
                              .yuv({format, format == YuvFormat::p010 ? YuvMatrix::bt2020 : YuvMatrix::bt709, range})
                              .steps()
                              .front();
      check_fused(job_for(padded_frame(format), decode, {"letterbox:size=16x16", "normalize:mean=0:std=1", to_model}));
    }
  }
}

TEST_CASE("chroma is interpolated at each siting, under crops, flips and a swizzle, by every descriptor") {
  for (const YuvChroma chroma : {YuvChroma::left, YuvChroma::center, YuvChroma::top_left}) {
    const Step decode = Pipeline().yuv({YuvFormat::nv12, YuvMatrix::bt601, YuvRange::full, chroma}).steps().front();
    const Job job =
        job_for(padded_frame(YuvFormat::nv12), decode,
                {"crop:size=34x20:x=3:y=1", "flip:axis=xy", "resize:size=19x9", "convert:channels=bgr", "flip:axis=y"});
    CHECK(plan_of(job).stages.size() == 1);
    for (const Job& pinned : on_each_descriptor(job)) check(pinned);
  }
}

TEST_CASE("stacked planes decode, with a visible size, and before steps that need a dispatch of their own") {
  check(job_of("u8:nhw:2x24x10", {"yuv:format=nv12:matrix=bt709:range=limited:chroma=left:size=9x13"}));
  check(job_of("u8:hw:15x6",
               {"yuv:format=i420:matrix=bt601:range=full", "resize:size=9x4:filter=nearest", "pad:size=11x7"}));
  check(job_of("u16:hw:12x10", {"yuv:format=p010:matrix=bt2020:range=limited", "blur:sigma=1"}));
}

TEST_CASE("a tool's resize of a frame has the bits that it has of the frame's RGB8") {
  for (const char* resize :
       {"letterbox:size=16x16:like=opencv", "resize:size=50x40:like=opencv", "resize:size=18x4:like=pillow"}) {
    const Job fused = job_of("u8:hw:36x30", {nv12, "crop:size=21x19:x=3:y=3", resize});
    const Job decode = job_of("u8:hw:36x30", {nv12, "crop:size=21x19:x=3:y=3"});
    const std::vector<HostTensor> frame = random_inputs(fused);
    const Job after = job_of("u8:hwc:19x21x3", {resize});
    const HostTensor rgb = tensor_of(after.inputs.front(), values_of(launch(decode, frame)));
    INFO(plan_of(fused).explanation());
    CHECK((values_of(launch(fused, frame)) == values_of(launch(after, {rgb}))));
  }
  CHECK(plan_of(job_of("u8:hw:36x30", {nv12, "letterbox:size=64x64:like=opencv"})).stages.size() == 1);
}

TEST_CASE("frames of different sizes, and boxes of one frame, are one dispatch") {
  const Pipeline steps = pipeline_of(
      {"yuv:format=nv12:matrix=bt709:range=limited:planes=separate", "letterbox:size=12x12", imagenet, to_model});
  const auto planes =
      views_of({"u8:hw:21x37", "u8:hwc:11x19x2", "u8:hw:30x8", "u8:hwc:15x4x2", "u8:hw:12x12", "u8:hwc:6x6x2"});
  CHECK(check_batch(steps, {.inputs = planes, .is_batch = true}, shared_server()).stages.size() == 1);
  const std::vector<Box> boxes{{1, 1, 35, 19}, {24, 9, 13, 12, true}, {3, 5, 7, 9, true, true}};
  CHECK(check_batch(steps, {.inputs = {planes[0], planes[1]}, .boxes = boxes}).stages.size() == 1);
}

TEST_CASE("a frame that contradicts itself is refused") {
  const auto refuses = [](const char* words, std::initializer_list<std::string_view> inputs,
                          std::initializer_list<std::string_view> steps) {
    check_refusal(words, [&] {
      (void)plan(builtin_catalog(), pipeline_of(steps), {views_of(inputs)}, DeviceProfile::typical());
    });
  };
  refuses("matrix", {"u8:hw:6x4"}, {"yuv:format=nv12:range=full"});
  refuses("range", {"u8:hw:6x4"}, {"yuv:format=nv12:matrix=bt601"});
  refuses("first step", {"u8:hw:6x4"}, {"flip", nv12});
  refuses("3 rows for every 2", {"u8:hw:7x4"}, {nv12});
  refuses("rows of u8", {"u16:hw:6x4"}, {nv12});
  refuses("two channels", {"u8:hw:4x4", "u8:hw:2x4"}, {nv12});
  refuses("chroma of 3 rows of 3", {"u8:hw:5x5", "u8:hwc:2x2x2"}, {nv12});
  refuses("needs input 2", {"u8:hw:4x4", "u8:hw:2x2"}, {"yuv:format=i420:matrix=bt601:range=full"});
  refuses("up to the frame's 4x4", {"u8:hw:6x4"}, {"yuv:format=nv12:matrix=bt601:range=full:size=4x5"});
  check_refusal("pitch of plane 1",
                [] { (void)YuvFrame{.width = 3, .height = 3, .planes = {{{0, 3}, {9, 3}}}}.views(); });
  check_refusal("even",
                [] { (void)YuvFrame{.width = 2, .height = 2, .left = 1, .planes = {{{0, 4}, {8, 4}}}}.views(); });
}

}  // namespace
}  // namespace kerncat::test
