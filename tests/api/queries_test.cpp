#include <doctest/doctest.h>

#include <cstring>
#include <numeric>

#include "kerncat/kerncat.hpp"
#include "server/errors.hpp"
#include "support/test_server.hpp"

namespace kerncat::test {
namespace {

using Floats = std::vector<float>;
using Levels = std::vector<std::uint8_t>;

template <class T>
Tensor upload(const std::vector<T>& values, const View& view) {
  return shared_server().upload(std::as_bytes(std::span(values)), view);
}

template <class T>
std::vector<T> download(const Tensor& tensor) {
  const Bytes bytes = shared_server().download(tensor).bytes;
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

/// Launches on the query's own views.
Floats result_of(const Query& query, const Floats& values) {
  Server& server = shared_server();
  const Tensor input = upload(values, query.inputs.front().view);
  const Tensor output = server.allocate(query.outputs.front().view);
  server.launch(server.prepare(query), {&input, 1}, output);
  return download<float>(output);
}

void check_near(const Floats& got, const Floats& wanted) {
  REQUIRE(got.size() == wanted.size());
  for (std::size_t i = 0; i < got.size(); ++i) CHECK(got[i] == doctest::Approx(wanted[i]).epsilon(1e-5));
}

TEST_CASE("a typed query resolves as its text step does") {
  const View image = View::parse("u8:hwc:1080x1920x4");
  const std::vector<std::pair<Query, std::string>> cases{
      {blur_pass(image, {.radius = 3, .axis = Axis::y}), "blur_pass:radius=3:axis=y"},
      {blur(image, {.sigma = 2}), "blur:sigma=2"},
      {box(image, {.radius = 2, .border = Border::wrap}), "box:radius=2:border=wrap"},
      {resize_bilinear(image, {1280, 720}), "resize_bilinear:size=1280x720"},
      {resize(image, {960, 540}, {.like = Like::opencv}), "resize:size=960x540:like=opencv"},
      {depth_to_space(image, 2, DepthOrder::crd), "depth_to_space:block=2:order=crd"},
      {space_to_depth(image, 2, DepthOrder::dcr), "space_to_depth:block=2:order=dcr"},
      {query_for(Step::parse("gelu"), image), "gelu"}};
  for (const auto& each : cases) {
    INFO(each.second);
    const DeviceProfile profile = DeviceProfile::typical();
    const Resolution found = resolve(builtin_catalog(), each.first, profile);
    const Program program = plan(builtin_catalog(), Pipeline().then(each.second), {.inputs = {image}}, profile);
    REQUIRE(found);
    REQUIRE(program.stages.size() == 1);
    const Stage& stage = program.stages.front();
    CHECK(concrete_json(each.first, *found.plan) == concrete_json(stage.query, *stage.resolution.plan));
    CHECK(found.plan->constants == stage.resolution.plan->constants);
  }
}

TEST_CASE("typed queries launch to the values worked out by hand") {
  const View row = View::parse("f32:hw:1x4");
  const Floats ramp{0, 10, 20, 30};
  check_near(result_of(blur_pass(row, {.taps = {1, 0, 2}}), ramp), {20, 40, 70, 80});
  check_near(result_of(box(row, {.radius = 1, .axis = Axis::x, .border = Border::wrap}), {0, 9, 18, 27}),
             {12, 9, 18, 15});
  check_near(result_of(blur(row, {.radius = 1, .axis = Axis::x, .like = Like::opencv}), ramp), {5, 10, 20, 25});
  check_near(result_of(resize_bilinear(row, {2, 1}), ramp), {5, 25});
  CHECK(result_of(resize(row, {2}, {.filter = Filter::nearest}), ramp) == Floats{10, 30});
  CHECK(result_of(query_for(Step::parse("flip"), row), ramp) == Floats{30, 20, 10, 0});

  const View pixel = View::parse("f32:chw:8x1x1");
  const Floats channels{0, 1, 2, 3, 4, 5, 6, 7};
  const Floats planes{0, 2, 4, 6, 1, 3, 5, 7};
  CHECK(result_of(depth_to_space(pixel, 2, DepthOrder::dcr), channels) == planes);
  CHECK(result_of(space_to_depth(View::parse("f32:chw:2x2x2"), 2, DepthOrder::dcr), planes) == channels);
}

TEST_CASE("a query stores to the given view, which sum also reads") {
  Server& server = shared_server();
  const View row = View::parse("f32:w:3");
  const Tensor input = upload(Floats{1, 2, 3}, row);
  const Tensor output = upload(Levels{10, 20, 30}, View::parse("u8:w:3"));
  const Tensor backwards{output.buffer, output.view.flipped(Axis::x)};
  server.launch(server.prepare(query_for(Step::parse("sum"), row, backwards.view)), {&input, 1}, backwards);
  CHECK(download<std::uint8_t>(output) == Levels{13, 22, 31});
}

TEST_CASE("taps in a buffer can change between launches, and may be lopsided or leave the range") {
  Server& server = shared_server();
  const std::vector<Tensor> inputs{upload(Levels{10, 20, 100, 200}, View::parse("u8:hw:1x4")),
                                   upload(Floats{9, 1, 0, 2}, View::parse("f32:w:4").cropped(Axis::x, 1, 3))};
  const Tensor output = server.allocate(inputs[0].view);
  for (const std::string descriptor : {"core/blur_pass.general", "core/blur_pass.band"}) {
    Query query = blur_pass(inputs[0].view, inputs[1].view, Axis::x);
    query.demands.descriptor = descriptor;
    INFO(descriptor);
    const Prepared prepared = server.prepare(query);
    const auto with_taps = [&](const Floats& taps) {
      server.write(inputs[1].buffer, inputs[1].view.offset, std::as_bytes(std::span(taps)));
      server.launch(prepared, inputs, output);
      return download<std::uint8_t>(output);
    };
    CHECK(with_taps({1, 0, 2}) == Levels{50, 210, 255, 255});
    CHECK(with_taps({-1, 1, 0}) == Levels{0, 10, 80, 100});
    CHECK(with_taps({1, -1, 0}) == Levels{0, 0, 0, 0});
  }
}

TEST_CASE("bad queries name their cause") {
  const View image = View::parse("u8:hwc:400x30x3");
  for (const View& taps : {View::parse("f32:w:4"), View::parse("f16:w:3"), View::parse("f32:hw:3x3"),
                           View::parse("f32:w:3").flipped(Axis::x)}) {
    check_refusal("odd number of f32 with no gaps", [&] { static_cast<void>(blur_pass(image, taps, Axis::x)); });
  }
  check_refusal("axis", [&] { static_cast<void>(blur_pass(image, {.radius = 1, .axis = Axis::c})); });
  check_refusal("size", [&] { static_cast<void>(resize_bilinear(image, {0, 4})); });
  check_refusal("the steps make", [&] { static_cast<void>(resize_bilinear(image, {4, 4}, image)); });
  // Pillow goes down before across here, and rounds in between.
  check_refusal("more than one kernel", [&] { static_cast<void>(resize(image, {20, 10}, {.like = Like::pillow})); });
}

TEST_CASE("depth_to_space tells its scratch size, and a pad after it zeroes the padding in the same dispatch") {
  Server& server = shared_server();
  const View blocked = View::parse("f32:nchwc4:1x4x1x2");
  CHECK(plan(server.catalog(), depth_to_space(blocked, 2, DepthOrder::crd), server.profile()).scratch_size == 0);
  const Pipeline twice = Pipeline().depth_to_space(2, DepthOrder::crd).space_to_depth(2, DepthOrder::crd);
  const View between = View::parse("f32:nchwc4:1x1x2x4");
  CHECK(plan(server.catalog(), twice, {.inputs = {blocked}}, server.profile()).scratch_size == between.bytes().end);

  Floats values(8);
  std::iota(values.begin(), values.end(), 1.0F);
  const Tensor input = upload(values, blocked);
  const Tensor output = upload(Floats(15, -1), View::parse("f32:nchw:1x1x3x5"));
  const Prepared prepared = server.prepare(Pipeline().depth_to_space(2, DepthOrder::crd).pad({5, 3}, {.x = 0, .y = 0}),
                                           {.inputs = {blocked}, .output = output.view});
  const Program& program = prepared.program();
  REQUIRE(program.stages.size() == 1);
  CHECK(program.stages.front().resolution.plan->dispatches.size() == 1);
  CHECK(program.scratch_size == 0);
  server.launch(prepared, {&input, 1}, output);
  CHECK(download<float>(output) == Floats{1, 2, 5, 6, 0, 3, 4, 7, 8, 0, 0, 0, 0, 0, 0});
}

}  // namespace
}  // namespace kerncat::test
