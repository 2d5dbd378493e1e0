// Routes and specializations that only particular shapes take, which random jobs seldom draw.
#include <doctest/doctest.h>

#include <algorithm>
#include <string>
#include <utility>

#include "kernels/job.hpp"

namespace kerncat::test {
namespace {

/// The fact of the job's first query.
Value first_fact(const Job& job, const std::string& name) { return plan_of(job).stages.front().query.facts.at(name); }

TEST_CASE("pixels that share a span of the source give the same result as on their own") {
  for (const auto& [step, span] : {std::pair("resize:size=32x5:like=opencv", 6), {"resize:size=24x5:like=opencv", 8}}) {
    const Job job = job_of("u8:hwc:9x48x3", {step});
    CHECK(first_fact(job, "x_span") == Value(std::int64_t{span}));
    CHECK(uses(plan_of(job), "core/resize.stream"));
    check_against_general(job);
  }
}

TEST_CASE("a frame that is halved decodes each chroma sample once") {
  const Job job = job_of("u8:hw:18x16", {"yuv:format=nv12:matrix=bt709:range=limited", "resize:size=8x6:antialias=0"});
  CHECK(first_fact(job, "starts_even") == Value(std::int64_t{1}));
  check(job);
}

TEST_CASE("a blur across long pixels goes down rows of their lanes") {
  for (const char* input : {"f16:nhwc:2x3x21x24", "u8:nchwc16:2x32x3x21"}) {
    const Job job = job_of(input, {"blur:radius=9:axis=x"});
    CHECK(plan_of(job).stages.front().query.parameters.at("axis") == Value(std::string("y")));
    check(job);
  }
}

TEST_CASE("a volume's depth is resized before its slices, or after them") {
  for (const char* step : {"resize:size=11x9x3:filter=cubic", "resize:size=4x3x19:filter=cubic"}) {
    const Job job = job_of("f16:ncdhw:1x2x13x10x12", {step});
    CHECK(plan_of(job).stages.size() == 2);
    check(job);
  }
}

TEST_CASE("many channels become planes when their rows do not join") {
  Job job = job_of("f16:nchwc8:2x11x5x16", {"convert:layout=nchw"});
  job.output = View::parse("f16:nchw:2x11x5x20").cropped(Axis::x, 0, 16);
  CHECK(uses(plan_of(job), "core/copy.transpose"));
  check(job);
}

TEST_CASE("rows at every skew pass through shared memory, and nothing around them changes") {
  constexpr SpecializationConstant staged{.id = 63, .bits = 1};
  for (const Job& job : {job_of("u8:hwc:3x173x3", {"resize:size=345x5"}), job_of("u8:hwc:5x345x3", {"flip:axis=x"}),
                         job_of("u8:hwc:5x345x3", {"flip:axis=y"})}) {
    CHECK(std::ranges::count(plan_of(job).stages.front().resolution.plan.value().constants, staged) == 1);
    check(job);
  }
}

TEST_CASE("the longest windows that one dispatch blurs") {
  for (Job job : {job_of("f32:hw:9x40", {"box:radius=511"}), job_of("f32:hw:9x40", {"blur:radius=1024:axis=x"})}) {
    job.demands.descriptor = "core/blur.band";
    CHECK(plan_of(job).stages.size() == 1);
    check(job);
  }
}

}  // namespace
}  // namespace kerncat::test
