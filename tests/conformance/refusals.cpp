// A bad step is refused with the key at fault and what it accepts.

#include <doctest/doctest.h>

#include <initializer_list>

#include "array.hpp"
#include "kerncat/error.hpp"

namespace kerncat::conformance {
namespace {

void check_refused(const std::string& step, std::initializer_list<std::string> words,
                   std::string_view view = "u8:hwc:12x16x3") {
  INFO(step);
  try {
    static_cast<void>(plan(builtin_catalog(), pipeline_of(step), {.inputs = {View::parse(view)}}, server().profile()));
    FAIL_CHECK("the step was accepted");
  } catch (const Error& error) {
    const std::string message = error.what();
    CHECK_MESSAGE(error.code() == ErrorCode::invalid_argument, message);
    for (const std::string& word : words)
      CHECK_MESSAGE(message.find(word) != std::string::npos, message, " lacks ", word);
  }
}

TEST_CASE("unknown keys and choices are refused") {
  check_refused("resize:size=4x4:sharpen=1", {"sharpen", "filter"});
  check_refused("resize:size=4x4:filter=bicubic", {"filter", "cubic", "lanczos"});
  check_refused("resize:size=4x4:like=gimp", {"like", "pillow", "onednn"});
  check_refused("resize_bilinear:size=4x4:filter=cubic", {"filter", "size"});
  check_refused("blur:sigma=1:border=mirror", {"border", "reflect101"});
}

TEST_CASE("a resize needs one size that it can reach") {
  check_refused("resize", {"size", "scale", "short"});
  check_refused("resize:size=4x4:scale=2", {"exactly one", "size", "scale"});
  check_refused("resize:size=0x4", {"size", "1"});
  check_refused("resize:size=2x2x2x2", {"size"});
  check_refused("resize:short=0", {"short", "1"});
  check_refused("resize:short=4", {"short", "width and a height"}, "f32:w:16");
  check_refused("resize:short=1073741824", {"short", "1073741824"});
  for (const char* scale : {"0", "0.01", "1e9"})
    check_refused(std::string("resize:scale=") + scale, {"scale", "from 1 to"});
  for (const char* scale : {"-1", "nan", "inf"}) check_refused(std::string("resize:scale=") + scale, {"scale"});
  check_refused("resize:scale=1,1,1,1", {"scale", "one to three"});
  check_refused("resize:scale=2:aspect=not_larger", {"aspect", "size"});
  check_refused("resize_bilinear:size=4", {"size", "width x height"});
  check_refused("resize:size=1000000000x1", {"size", "67108864"});
  check_refused("resize:size=1", {"size", "67108864"}, "u8:w:1000000000");
}

TEST_CASE("keys that contradict each other are refused") {
  const std::string resize = "resize:size=4x4:";
  check_refused(resize + "nearest=floor", {"nearest", "filter=nearest"});
  check_refused(resize + "cubic_a=-1", {"cubic_a", "filter=cubic"});
  check_refused(resize + "filter=nearest:antialias=1", {"antialias", "only 0"});
  check_refused(resize + "filter=area:coordinates=align_corners", {"coordinates", "half_pixel"});
  check_refused(resize + "roi=0,0,1,1", {"roi", "tf_crop_and_resize"});
  check_refused(resize + "coordinates=tf_crop_and_resize:roi=0,1", {"roi", "4 numbers"});
  check_refused(resize + "alpha=straight", {"alpha", "2 or 4 channels"});
}

TEST_CASE("what a tool lacks is refused") {
  const std::string like = "resize:size=4x4:like=";
  check_refused(like + "pillow:filter=area", {"like=pillow", "filter", "hamming"});
  check_refused(like + "opencv:filter=box", {"like=opencv", "filter", "area"});
  check_refused(like + "torch:filter=hamming", {"like=torch", "filter", "cubic"});
  check_refused(like + "onnx:filter=lanczos", {"like=onnx", "filter", "cubic"});
  check_refused(like + "onednn:filter=cubic", {"like=onednn", "filter", "nearest, linear"});
  check_refused(like + "pillow:antialias=0", {"antialias", "only 1"});
  check_refused(like + "opencv:antialias=1", {"antialias", "only 0"});
  check_refused(like + "opencv:coordinates=align_corners", {"coordinates", "half_pixel"});
  check_refused(like + "opencv:exclude_outside=1", {"exclude_outside", "only 0"});
  check_refused(like + "opencv:filter=cubic:cubic_a=-0.5", {"cubic_a", "-0.75"});
  check_refused(like + "torch:filter=nearest:coordinates=align_corners", {"coordinates", "nearest-exact"});
  check_refused(like + "torch:filter=nearest:nearest=ceil", {"nearest", "floor"});
  check_refused(like + "opencv:alpha=straight", {"alpha", "none"}, "u8:hwc:12x16x4");
  check_refused("resize:size=4x4x4:like=pillow", {"size", "depth"}, "u8:dhw:8x8x8");
}

TEST_CASE("a blur needs taps that it can make") {
  check_refused("blur", {"sigma", "radius"});
  check_refused("blur:sigma=-1", {"sigma", "0"});
  check_refused("blur:sigma=1e5", {"sigma", "65535"});
  check_refused("box", {"radius"});
  check_refused("box:radius=65536", {"radius", "65535"});
  check_refused("blur_pass", {"taps", "radius"});
  check_refused("blur_pass:taps=1,2", {"taps", "odd"});
  check_refused("blur_pass:radius=2:taps=1,2,1", {"taps", "5 weights"});
}

TEST_CASE("a block must divide what it moves") {
  check_refused("depth_to_space:block=2:order=dcr", {"block", "channels"}, "f32:nchw:1x6x4x4");
  check_refused("space_to_depth:block=2:order=dcr", {"block"}, "f32:nchw:1x6x5x4");
  check_refused("depth_to_space:block=0:order=dcr", {"block", "1"}, "f32:nchw:1x8x4x4");
  check_refused("depth_to_space:block=2", {"order", "dcr", "crd"}, "f32:nchw:1x8x4x4");
}

}  // namespace
}  // namespace kerncat::conformance
