#include <doctest/doctest.h>

#include "kerncat/offline.hpp"
#include "server/errors.hpp"

namespace kerncat::test {
namespace {

void check_step(const Pipeline& typed, const std::string& text) {
  INFO(text, " against ", typed.steps().at(0).text());
  CHECK(typed == Pipeline().then(text));
}

/// As `check_step`, and the catalog takes its keys.
void check_known_step(const Pipeline& typed, const std::string& text) {
  check_step(typed, text);
  const Step& step = typed.steps().at(0);
  const Operation* operation = builtin_catalog().find_operation(step.operation);
  REQUIRE(operation != nullptr);
  CHECK_NOTHROW(static_cast<void>(operation->bind(step.keys)));
}

TEST_CASE("options that are not set are left out of the step") {
  check_known_step(Pipeline().resize({640, 360}), "resize:size=640x360");
  check_known_step(Pipeline().resize({640}), "resize:size=640");
  check_known_step(Pipeline().resize_bilinear({1280, 720}), "resize_bilinear:size=1280x720");
  check_step(Pipeline().letterbox({640, 640}), "letterbox:size=640x640");
  check_known_step(Pipeline().blur({.sigma = 2}), "blur:sigma=2");
  check_known_step(Pipeline().box({.radius = 3}), "box:radius=3");
  check_known_step(Pipeline().blur_pass({.radius = 3}), "blur_pass:radius=3");
  check_known_step(Pipeline().crop({224, 224}), "crop:size=224x224");
  check_known_step(Pipeline().pad({256, 256}), "pad:size=256x256");
  check_known_step(Pipeline().convert(DType::bf16), "convert:dtype=bf16");
}

TEST_CASE("each option becomes its key") {
  check_known_step(Pipeline().resize({8, 6, 4}, {Filter::cubic, false, Like::onnx, {{"cubic_a", -0.5}}}),
                   "resize:size=8x6x4:filter=cubic:antialias=false:like=onnx:cubic_a=-0.5");
  check_known_step(Pipeline().resize_by(0.1, {.antialias = true}), "resize:scale=0.1:antialias");
  check_known_step(Pipeline().resize_short(256, {.like = Like::pillow}), "resize:short=256:like=pillow");
  check_step(Pipeline().letterbox({64, 32}, {Filter::cubic, true, Like::torch, {114}, {{"alpha", "none"}}}),
             "letterbox:size=64x32:filter=cubic:antialias:like=torch:fill=114:alpha=none");
  check_known_step(Pipeline().blur({1.5, 4, Axis::y, Border::constant, 7, Like::opencv, {{"alpha", "none"}}}),
                   "blur:sigma=1.5:radius=4:axis=y:border=constant:fill=7:like=opencv:alpha=none");
  check_known_step(Pipeline().box({4, Axis::x, Border::constant, 7, Like::opencv, {{"alpha", "none"}}}),
                   "box:radius=4:axis=x:border=constant:fill=7:like=opencv:alpha=none");
  check_known_step(Pipeline().blur_pass({1, Axis::y, {-0.5, 0, 0.5}}), "blur_pass:radius=1:axis=y:taps=-0.5,0,0.5");
  check_known_step(Pipeline().crop({4, 5}, {-1, 0, 3, {1, 2, 3}}), "crop:size=4x5:x=-1:y=0:z=3:fill=1,2,3");
  check_known_step(Pipeline().pad({4, 5}, {.x = 1, .fill = {0}}), "pad:size=4x5:x=1:fill=0");
  check_known_step(Pipeline().yuv({YuvFormat::p010, YuvMatrix::bt2020, YuvRange::full, YuvChroma::top_left,
                                   YuvPlanes::separate, Size{6, 4}}),
                   "yuv:format=p010:matrix=bt2020:range=full:chroma=top_left:planes=separate:size=6x4");
  check_known_step(Pipeline().flip(Axis::z), "flip:axis=z");
  check_known_step(Pipeline().depth_to_space(2, DepthOrder::crd), "depth_to_space:block=2:order=crd");
  check_known_step(Pipeline().space_to_depth(3, DepthOrder::dcr), "space_to_depth:block=3:order=dcr");
  check_known_step(Pipeline().normalize({0.485, 0.456}, {0.25}), "normalize:mean=0.485,0.456:std=0.25");
  check_known_step(Pipeline().convert(DType::f16, Layout::nchw), "convert:dtype=f16:layout=nchw");
  check_known_step(Pipeline().convert({DType::u8, Layout::nchw.blocked_by(4), Channels::bgr, 255}),
                   "convert:dtype=u8:layout=nchwc4:channels=bgr:scale=255");
}

/// `typed` makes a step from a choice, and `choices` are all of its enumerators, in the catalog's order.
template <class T>
void check_choices(const char* key, const std::vector<T>& choices, auto typed) {
  std::vector<std::string> names;
  for (const T choice : choices) names.push_back(text_of(typed(choice).steps().at(0).keys.at(key)));
  const std::string operation = typed(choices.front()).steps().at(0).operation;
  CHECK_MESSAGE(names == builtin_catalog().find_operation(operation)->find_parameter(key)->choices, std::string(key));
}

TEST_CASE("the enumerations are the catalog's choices") {
  check_choices<Filter>(
      "filter",
      {Filter::nearest, Filter::linear, Filter::cubic, Filter::lanczos, Filter::area, Filter::box, Filter::hamming},
      [](Filter filter) { return Pipeline().resize({1}, {.filter = filter}); });
  check_choices<Like>("like", {Like::pillow, Like::pillow12, Like::opencv, Like::torch, Like::onnx, Like::onednn},
                      [](Like like) { return Pipeline().resize({1}, {.like = like}); });
  check_choices<Border>("border",
                        {Border::reflect101, Border::reflect, Border::replicate, Border::wrap, Border::constant},
                        [](Border border) { return Pipeline().blur({.border = border}); });
  check_choices<Channels>("channels", {Channels::rgb, Channels::bgr, Channels::rgba, Channels::bgra},
                          [](Channels channels) { return Pipeline().convert({.channels = channels}); });
}

TEST_CASE("calls append in order") {
  const Pipeline typed = Pipeline().flip(Axis::x).then("relu").blur({.sigma = 1});
  CHECK(typed == Pipeline().then("flip:axis=x").then("relu").then("blur:sigma=1"));
}

TEST_CASE("options that contradict themselves are refused") {
  check_refusal("\"filter\" is given twice",
                [] { Pipeline().resize({4}, {.filter = Filter::box, .more = {{"filter", "area"}}}); });
  check_refusal("needs a height", [] { Pipeline().crop({.width = 4, .depth = 2}); });
}

}  // namespace
}  // namespace kerncat::test
