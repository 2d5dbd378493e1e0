#include <doctest/doctest.h>

#include "kerncat/builtin.hpp"
#include "pipelines/batch.hpp"
#include "server/errors.hpp"

namespace kerncat::test {
namespace {

Program planned(std::string_view input, std::initializer_list<std::string_view> steps) {
  return plan_of(job_of(input, steps), DeviceProfile::typical());
}

TEST_CASE("a letterbox rounds its size half to even, and puts the odd pixel right and below") {
  CHECK(Letterbox::fit(1280, 720, 640, 640) == Letterbox{1280, 720, 640, 360, 0, 140});
  CHECK(Letterbox::fit(100, 50, 640, 640) == Letterbox{100, 50, 640, 320, 0, 160});
  CHECK(Letterbox::fit(8, 5, 4, 5) == Letterbox{8, 5, 4, 2, 0, 1});
  CHECK(Letterbox::fit(7, 8, 7, 4) == Letterbox{7, 8, 4, 4, 1, 0});
  CHECK(Letterbox::fit(5000, 1, 10, 10) == Letterbox{5000, 1, 10, 1, 0, 4});
  check_refusal("from 1 to", [] { (void)Letterbox::fit(0, 1, 1, 1); });
}

TEST_CASE("a program gives each letterbox's scale and padding, which map the picture's edges back exactly") {
  const Program program = planned("u8:hwc:375x1242x3", {"letterbox:size=640x640"});
  REQUIRE(program.letterboxes.size() == 1);
  const Letterbox& box = program.letterboxes.front();
  CHECK(box.source_y(223) == 0);
  CHECK(box.source_y(223 + 193) == doctest::Approx(375).epsilon(1e-12));
  CHECK(box.source_x(320) == doctest::Approx(621).epsilon(1e-12));
  CHECK(program.explanation().find("\nletterbox 1: 1242x375 to 640x193 at x=0 y=223, scale 0.515") !=
        std::string::npos);
}

TEST_CASE("RGB8 and BGR8 become a detector's tensor in one dispatch") {
  check_fused(job_of("u8:nhwc:2x27x48x3", {"letterbox:size=21x21", "normalize:mean=0:std=1", to_model}));
  check_fused(job_of("u8:hwc:13x7x3", {"convert:channels=bgr", "letterbox:size=24x20:fill=1,2,3", imagenet, to_model}));
}

TEST_CASE("a letterbox takes resize's keys, and fills by the full scale") {
  check(job_of("u16:hw:40x90", {"letterbox:size=16x16:antialias:filter=cubic"}));
  check(job_of("f32:chw:2x16x9", {"letterbox:size=16x16"}));
  check(job_of("u8:hw:32x32", {"letterbox:size=16x16:like=torch", "crop:size=20x9:fill=3"}));
  const auto taps = [](std::string_view step) {
    return planned("u8:hw:64x64", {step}).stages.front().query.reductions.front().extents.back();
  };
  CHECK(taps("letterbox:size=16x16") == 2);
  CHECK(taps("letterbox:size=16x16:like=pillow") == 8);
  check_refusal("antialias accepts only 1", [&] { taps("letterbox:size=16x16:like=pillow:antialias=0"); });
  check_refusal("short", [&] { taps("letterbox:size=16x16:short=4"); });
  check_refusal("width x height", [&] { taps("letterbox:size=16"); });
}

TEST_CASE("each image of a batch has its own padding") {
  const Signature signature{
      .inputs = views_of({"u8:hwc:20x45x3", "u8:hwc:33x9x3", "u8:hwc:16x16x3", "u8:hwc:5x16x3", "u8:hwc:4x4x3"}),
      .is_batch = true};
  const Program program = check_batch(pipeline_of({"letterbox:size=16x16", imagenet, to_model}), signature);
  CHECK(program.stages.size() == 1);
  REQUIRE(program.letterboxes.size() == 5);
  CHECK(program.letterboxes[1] == Letterbox{9, 33, 4, 16, 6, 0});
}

}  // namespace
}  // namespace kerncat::test
