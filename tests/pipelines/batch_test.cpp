// Images of different sizes, and boxes of one frame, into one batch.
#include "pipelines/batch.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "server/errors.hpp"
#include "support/test_server.hpp"

namespace kerncat::test {
namespace {

const Pipeline& classify() {
  static const Pipeline steps = pipeline_of({"resize:short=16", "crop:size=14x14", imagenet, to_model});
  return steps;
}

/// Enlarged, left as it is, and shrunk by little and by much.
std::vector<View> photos() {
  return views_of(
      {"u8:hwc:30x41x3", "u8:hwc:9x11x3", "u8:hwc:16x23x3", "u8:hwc:57x33x3", "u8:hwc:17x17x3", "u8:hwc:97x131x3"});
}

Signature batch_of(std::vector<View> images) { return {.inputs = std::move(images), .is_batch = true}; }

Program planned(const Pipeline& steps, const Signature& signature) {
  return plan(builtin_catalog(), steps, signature, DeviceProfile::typical());
}

TEST_CASE("images of different sizes, each in a buffer of its own, become a classifier's batch in one dispatch") {
  const Program program = check_batch(classify(), batch_of(photos()), shared_server());
  CHECK(program.output.text() == "f16:nchw:6x3x14x14");
  CHECK(program.stages.size() == 1);
  CHECK(program.scratch_size == 0);
  CHECK(program.stages.front().resolution.plan->descriptor->priority > 0);
}

TEST_CASE("the general kernel takes a ragged batch too") {
  Signature signature = batch_of(photos());
  signature.demands.descriptor = "core/resize.general";
  CHECK(uses(check_batch(classify(), signature), "core/resize.general"));
}

TEST_CASE("images narrower than a window, and windows too long for a tuned kernel, join a batch") {
  const auto images =
      views_of({"u8:hwc:1x1x3", "u8:hwc:40x3x3", "u8:hwc:20x30x3", "u8:hwc:3x700x3", "u8:hwc:90x5000x3"});
  CHECK(check_batch(pipeline_of({"resize:size=8x3"}), batch_of(images)).stages.size() == 2);
}

TEST_CASE("a batch like Pillow has the bits of each image alone, whichever axis Pillow takes first") {
  std::vector<View> images = photos();
  images.push_back(View::parse("u8:hwc:90x25x3"));
  images.push_back(View::parse("u8:hwc:120x31x3"));
  const Pipeline steps = pipeline_of({"resize:short=16:like=pillow:filter=cubic", "crop:size=14x14"});
  const Program program = check_batch_against_singles(steps, batch_of(images));
  REQUIRE(program.stages.size() == 2);
  CHECK(program.stages.back().split.find("Pillow") != std::string::npos);
}

TEST_CASE("grey, RGB, RGBA, 16-bit and rotated images mix, with convert before or after the resize") {
  std::vector<View> images = views_of({"u8:hwc:20x31x3", "u8:hw:33x25", "u8:hwc:27x22x4", "u16:hwc:19x40x3",
                                       "u8:hwc:24x37x3", "u8:hwc:21x45x4", "u8:hw:18x29"});
  images[2].straight_alpha = images[5].straight_alpha = true;
  images[4] = images[4].transposed(Axis::x, Axis::y).flipped(Axis::x);
  const auto before = pipeline_of({"convert:channels=rgb", "resize:short=16", "crop:size=14x14", imagenet, to_model});
  CHECK(check_batch(before, batch_of(images)).stages.size() == 5);
  const auto after = pipeline_of({"resize:short=16", "convert:channels=rgb", "crop:size=14x14", imagenet, to_model});
  CHECK(check_batch(after, batch_of(images)).stages.size() == 6);
}

TEST_CASE("mixed depths come out as the deepest, after each image has taken the steps as it would alone") {
  const Signature signature = batch_of(views_of({"u8:hw:9x20", "u16:hw:21x8", "u8:hw:12x12"}));
  const Program program = check_batch(pipeline_of({"letterbox:size=12x12:fill=114"}), signature);
  CHECK(program.output.text() == "u16:nhw:3x12x12");
  CHECK(program.stages.size() == 2);
  check_batch(pipeline_of({"letterbox:size=12x12:fill=114", "clip:max=200", "normalize"}), signature);
  CHECK_THROWS_WITH(planned(pipeline_of({"resize:size=6x6", "convert:dtype=u8:scale=0.004"}), signature),
                    doctest::Contains("different depths"));
  check_batch(pipeline_of({"resize:size=6x6", "blur:sigma=1", "add:value=9"}), signature);
  CHECK(planned(pipeline_of({"resize:size=4x4"}), batch_of(views_of({"u8:hw:9x9", "f16:hw:7x7"}))).output.dtype ==
        DType::f32);
}

TEST_CASE("boxes of one frame, each with its own rectangle and flips, are one dispatch") {
  Signature signature{.inputs = views_of({"u8:hwc:61x83x3"}),
                      .boxes = {{0, 0, 83, 61},
                                {5, 7, 30, 19, true},
                                {71, 51, 12, 10},
                                {9, 3, 5, 40, false, true},
                                {33, 20, 47, 41, true, true}}};
  for (const char* resize : {"resize:size=12x10", "resize:size=12x10:filter=nearest", "letterbox:size=12x10"}) {
    CHECK(check_batch(pipeline_of({resize, imagenet, to_model}), signature).stages.size() == 1);
  }
}

TEST_CASE("boxes that are only moved keep their bits") {
  const Signature signature{.inputs = views_of({"s32:hw:20x30"}),
                            .boxes = {{0, 0, 6, 5}, {24, 15, 6, 5, true}, {3, 3, 6, 5, false, true}}};
  CHECK(check_batch(pipeline_of({"pad:size=9x6:fill=7"}), signature).stages.size() == 1);
  const HostTensor odd = tensor_of(View::parse("f32:hw:2x2"),
                                   [](const Extents& at) { return at[Axis::x] == 0 ? 0x7fc01234U : 0x80000000U; });
  const Tensor batch =
      quick_server().run_boxes(Pipeline(), uploaded({odd}), std::vector<Box>{{0, 0, 2, 1}, {0, 1, 2, 1}});
  CHECK(quick_server().download(batch).bytes == odd.bytes);
}

TEST_CASE("steps after the shapes agree run on the whole batch, and steps before on each image") {
  CHECK(check_batch(pipeline_of({"resize:size=12x9", "blur:sigma=1", "relu"}), batch_of(photos())).stages.size() == 2);
  const Signature three = batch_of(views_of({"u8:hwc:20x32x3", "u8:hwc:12x16x3", "u8:hwc:16x48x3"}));
  CHECK(check_batch(pipeline_of({"box:radius=1", "resize:size=12x9"}), three).stages.size() == 4);
}

TEST_CASE("a batch adds to the rows of an output of the caller's") {
  Signature signature = batch_of(photos());
  signature.output = View::parse("f32:nchw:6x3x9x20").cropped(Axis::x, 3, 12);
  CHECK(check_batch(pipeline_of({"resize:size=12x9", "sum:scale=0.5"}), signature).stages.size() == 1);
}

TEST_CASE("a prepared batch runs on other buffers while earlier launches are queued, and outlives its inputs") {
  Server& server = quick_server();
  const Prepared prepared = server.prepare(classify(), batch_of(photos()));
  std::vector<std::vector<HostTensor>> rounds;
  std::vector<Tensor> outputs;
  for (int round = 0; round < 3; ++round) {
    Random random("round", round);
    auto& images = rounds.emplace_back();
    for (const View& view : photos()) images.push_back(random_tensor(view, random));
    server.launch(prepared, uploaded(images), outputs.emplace_back(server.allocate(prepared.program().output)));
  }
  for (std::size_t round = 0; round < rounds.size(); ++round) {
    const HostTensor output = server.download(outputs[round]);
    for (std::int64_t n = 0; n < 6; ++n)
      CHECK(reference::Oracle(classify(), {array_of(rounds[round][n])}).check(row_of(output, n)));
  }
}

TEST_CASE("over a thousand images upload into one buffer, and each lands in its own row") {
  std::vector<HostTensor> images;
  for (std::uint32_t i = 0; i < 1100; ++i) {
    images.push_back(
        tensor_of(View::dense(DType::u16, Layout::hw, {1 + i % 5, 2 + i % 7}), [&](const Extents&) { return i; }));
  }
  Server& server = quick_server();
  const std::vector<Tensor> tensors = server.upload_batch(images);
  CHECK(tensors.front().buffer == tensors.back().buffer);
  const std::vector<double> values =
      values_of(server.download(server.run_batch(pipeline_of({"resize:size=1x1"}), tensors)));
  REQUIRE(values.size() == images.size());
  for (std::size_t i = 0; i < values.size(); ++i) CHECK(values[i] == i);
}

TEST_CASE("a launch refuses an image that leaves its buffer, or that the output overlaps") {
  Server& server = quick_server();
  const Pipeline steps = pipeline_of({"resize:size=4x4"});
  std::vector<Tensor> images = uploaded(random_tensors(views_of({"u8:hw:9x9", "u8:hw:7x8", "u8:hw:6x9"})));
  check_refusal("the output overlaps input 2",
                [&] { server.run_batch(steps, images, {images[2].buffer, View::parse("u8:nhw:3x4x4")}); });
  images[1].buffer = images[2].buffer;
  check_refusal("input 1 ends at byte 56", [&] { (void)server.run_batch(steps, images); });
}

TEST_CASE("the dispatch count does not grow with the batch") {
  Random random("sizes");
  Signature signature = batch_of({});
  for (int i = 0; i < 300; ++i) {
    signature.inputs.push_back(View::dense(DType::u8, Layout::hwc, {random.between(8, 90), random.between(8, 90), 3}));
  }
  CHECK(planned(classify(), signature).stages.size() == 1);
  CHECK(planned(pipeline_of({"resize:short=16:like=pillow", "crop:size=14x14", imagenet, to_model}), signature)
            .stages.size() == 2);
  CHECK(planned(pipeline_of({"letterbox:size=32x32:like=opencv", imagenet, to_model}), signature).stages.size() == 1);
}

TEST_CASE("a batch that cannot be made is refused, with the number of the image or box") {
  const auto refuses = [](const char* words, const Pipeline& steps, const Signature& signature) {
    check_refusal(words, [&] { (void)planned(steps, signature); });
  };
  refuses("image 1 comes out as u8:hwc:16x19x3", pipeline_of({"resize:short=16"}), batch_of(photos()));
  refuses("convert:channels=rgb", pipeline_of({"resize:size=4x4"}), batch_of(views_of({"u8:hwc:9x9x3", "u8:hw:9x9"})));
  refuses("image 1: crop", pipeline_of({"crop:size=14x14"}), batch_of(photos()));
  refuses("image 0: its input must be one image", Pipeline(), batch_of(views_of({"u8:nhw:2x4x4"})));
  refuses("box 1: 5x2 from x=5 y=0", Pipeline(),
          {.inputs = views_of({"u8:hw:9x9"}), .boxes = {{0, 0, 5, 2}, {5, 0, 5, 2}}});
  refuses("box 0: 0x2", Pipeline(), {.inputs = views_of({"u8:hw:9x9"}), .boxes = {{0, 0, 0, 2}}});
  refuses("needs an input", Pipeline(), batch_of({}));
}

}  // namespace
}  // namespace kerncat::test
