// An upscaler's tile into its rectangle of a larger image. `check` finds any change to the bytes around it.
#include <doctest/doctest.h>

#include "pipelines/batch.hpp"

namespace kerncat::test {
namespace {

View rectangle_of(std::string_view canvas) {
  return View::parse(canvas).cropped(Axis::x, 3, 14).cropped(Axis::y, 5, 10);
}

TEST_CASE("depth to space, scale, clamp and the halo's crop go into a canvas in one dispatch") {
  const auto tail = [](std::string_view order, std::string_view store) {
    return pipeline_of({order, "crop:size=14x10:x=4:y=4", "clip:min=0:max=1", store});
  };
  const std::string_view crd = "depth_to_space:block=2:order=crd";
  const std::string_view bgra = "convert:channels=bgra:dtype=u8:scale=255";
  check_fused({tail(crd, "convert:dtype=u8:scale=255"), views_of({"f16:chw:12x9x11"}), rectangle_of("u8:hwc:20x23x3")});
  check_fused({.steps = tail(crd, bgra),
               .inputs = views_of({"f16:chw:12x9x11"}),
               .output = rectangle_of("u8:hwc:20x23x4"),
               .exact_buffers = true});
  check_fused({tail(crd, bgra), views_of({"f32:nchwc4:1x12x9x11"}), rectangle_of("u32:hw:20x23")});
  check_fused(
      {tail("depth_to_space:block=2:order=dcr", bgra), views_of({"f16:hwc:9x11x16"}), rectangle_of("u8:hwc:20x23x4")});
}

TEST_CASE("every shuffle descriptor that picks channels agrees with the reference") {
  for (const Job& job :
       on_each_descriptor(job_of("u8:hwc:5x7x12", {"depth_to_space:block=2:order=dcr", "convert:channels=bgr"})))
    check(job);
  for (const Job& job :
       on_each_descriptor(job_of("u8:hwc:6x8x1", {"space_to_depth:block=2:order=crd", "convert:channels=bgra"})))
    check(job);
}

}  // namespace
}  // namespace kerncat::test
