// Windows so long that one thread cannot loop over them: lavapipe ends loops silently after 65,535 iterations.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "kernels/job.hpp"
#include "server/errors.hpp"
#include "support/test_server.hpp"

namespace kerncat::test {
namespace {

/// Noise on a ramp, so that a sum which ends early is wrong even when it is normalised.
HostTensor ramp(const View& view) {
  Random random("ramp");
  const Extents extents = view.extents();
  const auto count = static_cast<double>(view.element_count());
  return tensor_of(view, [&](const Extents& index) {
    const double level = 200 * static_cast<double>(reference::number_of(index, extents)) / count;
    return reference::encode(level + random.real(0, 50), view.dtype);
  });
}

void check_each_route(const Job& whole) {
  const std::vector inputs{ramp(whole.inputs.front())};
  check(whole, inputs);
  for (const Job& job : on_each_descriptor(whole)) check(job, inputs);
}

TEST_CASE("100,000 pixels shrink to one") {
  check_each_route(job_of("f32:hw:2x100000", {"resize:size=1x2"}));
  check_each_route(job_of("f32:hw:100000x2", {"resize:size=2x1:filter=lanczos"}));
  check_each_route(job_of("f32:dhw:100000x1x2", {"resize:size=2x1x1:filter=area"}));
  check_each_route(job_of("u8:hwc:3x100000x2", {"resize:size=1x1:filter=cubic:alpha=straight"}));
  check_each_route(job_of("u16:hw:700x600", {"resize:size=1x1:filter=box"}));
  check_each_route(job_of("f32:hw:100000x3", {"resize_bilinear:size=2x1"}));
}

TEST_CASE("one pixel grows to 100,000") {
  check_each_route(job_of("f32:hw:1x1", {"resize:size=100000x1"}));
  check_each_route(job_of("f32:hw:2x2", {"resize:size=1x100000:filter=cubic"}));
}

TEST_CASE("the longest windows that tuned kernels take") {
  for (const int ratio : {30, 100, 250, 255, 500}) {
    check(job_of(fmt::format("f32:hw:{}x{}", 9 * ratio, 2 * ratio), {"resize:size=2x9"}));
  }
  check_each_route(job_of("u8:hwc:100x300x3", {"blur:radius=32:axis=y"}));
  check_each_route(job_of("f32:hw:20x1000", {"blur:radius=32:axis=x"}));
}

TEST_CASE("a radius of 5,000") {
  check_each_route(job_of("f32:hw:1x701", {"blur:radius=5000:axis=x"}));
  check_each_route(job_of("u8:hw:701x1", {"box:radius=5000:axis=y:border=wrap"}));
  check_each_route(job_of("f32:hw:1x31", {"blur_pass:radius=65535"}));
  check(job_of("f32:hwc:7x9x2", {"blur:radius=5000:border=reflect:alpha=straight"}));
  check(job_of("u8:hw:7x9", {"box:radius=5000:border=constant:fill=100"}));
}

TEST_CASE("a grid longer than 65,535 workgroups covers every element") {
  const Job job = on_each_descriptor(job_of("u8:w:8400001", {"flip"})).back();
  Server& server = shared_server();
  const Prepared prepared = server.prepare(job.steps, {job.inputs, job.output, job.demands});
  REQUIRE(prepared.program().stages.front().resolution.plan->dispatches.front().grid[1] > 1);

  Bytes bytes(job.output.element_count());
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>(i % 251 + 1);
  const Tensor input = server.upload(bytes, job.output);
  const Tensor output = server.upload(Bytes(bytes.size()), job.output);
  server.launch(prepared, {&input, 1}, output);
  CHECK(std::equal(bytes.rbegin(), bytes.rend(), server.download(output).bytes.begin()));
}

TEST_CASE("so does one of a kernel whose workgroups each own a tile") {
  Job job = job_of("u8:nhw:66001x2x49", {"box:radius=1"});
  job.demands.descriptor = "core/blur.tile";
  const Plan plan = plan_of(job).stages.front().resolution.plan.value();
  const Size3 grid = plan.dispatches.front().grid;
  CHECK(std::int64_t{grid[0]} * grid[1] > 65535);
  check(job);
}

TEST_CASE("an array that no buffer of the device can hold is planned, and then refused with the limit named") {
  const Job job = job_of("u8:nhwc:256x16384x16384x4", {"blur:sigma=1"});
  CHECK(plan_of(job));
  Server& server = server_for(job);
  check_error(ErrorCode::out_of_memory, "the device's ", [&] { std::ignore = server.allocate(job.output); });
}

TEST_CASE("Pillow's bits are the same in one dispatch and in one for each axis") {
  for (const auto& [input, size] :
       {std::pair("3x100000x1", "1x1"), std::pair("100000x3x1", "1x1"), std::pair("300x500x3", "3x2"),
        std::pair("90x200x4", "7x11:alpha=straight"), std::pair("200x90x4", "40x11:alpha=straight"),
        std::pair("40x300x2", "17x90:alpha=straight")}) {
    check_against_general(
        job_of(fmt::format("u8:hwc:{}", input), {fmt::format("resize:like=pillow:filter=cubic:size={}", size)}));
  }
}

}  // namespace
}  // namespace kerncat::test
