// What the planner fuses, splits and refuses. None of this needs a device.
#include <doctest/doctest.h>

#include "kerncat/builtin.hpp"
#include "kerncat/error.hpp"
#include "kernels/job.hpp"

TEST_SUITE_BEGIN("planner");

namespace kerncat::test {
namespace {

using Names = std::vector<std::string>;
using doctest::Contains;

Program planned(const Job& job) { return plan_of(job, DeviceProfile::typical()); }

Program planned(std::string_view input, std::initializer_list<std::string_view> steps) {
  return planned(job_of(input, steps));
}

bool explains(const Program& program, const char* words) {
  return Contains(words).checkWith(program.explanation().c_str());
}

std::size_t dispatch_count(const Program& program) {
  std::size_t count = 0;
  for (const Stage& stage : program.stages) count += stage.resolution.plan.value().dispatches.size();
  return count;
}

TEST_CASE("the embedded pack passes the full check of its modules") {
  const Catalog checked = Catalog().with(Pack::load(builtin_pack_files(), ModuleCheck::full));
  CHECK(checked.descriptors().size() == builtin_catalog().descriptors().size());
  CHECK(!checked.descriptors().empty());
}

TEST_CASE("the largest radius is planned one axis at a time") {
  CHECK(dispatch_count(planned("u8:hw:6x8", {"box:radius=65535"})) == 64);
}

TEST_CASE("16-bit pixels need a scale to become 8 bits, whatever dtype they pass through") {
  CHECK_THROWS_WITH_AS(planned("u16:hw:2x2", {"convert:dtype=f32", "convert:dtype=u8"}), Contains("needs a scale"),
                       Error);
}

TEST_CASE("common pipelines are one dispatch of a tuned kernel, with no scratch memory") {
  for (const Job& job : {
           job_of("u8:hwc:4320x7680x3", {"blur:radius=7:sigma=3.5"}),
           job_of("u32:hw:1080x1920", {"box:radius=15:alpha=straight"}),
           job_of("f32:hw:8192x8192", {"blur_pass:radius=8:axis=y"}),
           job_of("u8:nhwc:16x1080x1920x3", {"resize:size=3840x2160:filter=cubic:like=torch"}),
           job_of("u8:nhwc:64x1080x1920x3", {"resize:size=480x270:filter=cubic"}),
           job_of("u8:nhwc:256x375x500x3", {"resize:short=256", "crop:size=224x224", "normalize:mean=0.4,0.5,0.6",
                                            "convert:dtype=f16:layout=nchw"}),
           job_of("u8:nhwc:64x720x1280x3", {"resize:size=640x360:like=torch", "pad:size=640x640:fill=114", "normalize",
                                            "convert:dtype=f16:layout=nchw:channels=bgr"}),
           job_of("f16:nhwc:16x128x128x64", {"resize:size=256x256:like=onednn", "sum:scale=0.5", "relu"}),
           job_of("f32:ncdhw:2x8x64x96x96", {"resize:size=192x192x128:like=torch"}),
           job_of("f16:nchw:8x48x540x960",
                  {"depth_to_space:block=4:order=crd", "convert:dtype=u8:scale=255:layout=nhwc"}),
           job_of("u8:hwc:1080x1920x3", {"crop:size=1000x700:x=3:y=5", "flip:axis=y", "blur:sigma=1", "gelu"}),
       }) {
    const Program program = planned(job);
    INFO(program.explanation());
    REQUIRE(dispatch_count(program) == 1);
    CHECK(program.stages.front().steps.size() == job.steps.steps().size());
    CHECK(program.stages.front().resolution.plan->descriptor->priority > 0);
    CHECK(program.scratch_size == 0);
  }
}

TEST_CASE("the explanation has a line for each dispatch, with its steps and why it is split") {
  const Program program = planned("u8:hwc:600x800x3", {"resize_bilinear:size=400x300", "relu", "blur:sigma=2", "abs"});
  REQUIRE(program.stages.size() == 2);
  CHECK(program.stages[0].steps == Names{"resize_bilinear", "relu"});
  CHECK(program.stages[1].steps == Names{"blur", "abs"});
  CHECK(program.stages[0].split.empty());
  INFO(program.explanation());
  CHECK(std::ranges::count(program.explanation(), '\n') == 2);
  CHECK(program.explanation().starts_with("dispatch 1: core/resize_bilinear."));
  CHECK(explains(program, "runs resize_bilinear + relu (u8:hwc:600x800x3 -> f32:hwc:300x400x3)"));
  CHECK(explains(program, "\ndispatch 2: core/blur."));
  CHECK(explains(program, "split: blur needs the result before it in memory"));
}

TEST_CASE("a kernel takes 32 post-ops, three of them with tensors") {
  for (const auto& [step, most] : {std::pair("square", 32), std::pair("add:input=0", 3), std::pair("sum", 3)}) {
    Job job = job_of("f16:hw:8x8", {});
    for (int i = 0; i < most; ++i) job.steps.then(step);
    CHECK(dispatch_count(planned(job)) == 1);
    job.steps.then(step);
    CHECK(dispatch_count(planned(job)) == 2);
    CHECK(explains(planned(job), "split: a kernel takes 32 post-ops, 3 of them with tensors"));
    CHECK(planned(job).reads_output == (step == std::string_view("sum")));
  }
}

TEST_CASE("a blur too wide for one tuned kernel goes one axis at a time, and says what refused it") {
  const Program program = planned("u8:hw:4000x4000", {"blur:radius=300"});
  INFO(program.explanation());
  CHECK(program.stages.size() == 2);
  CHECK(explains(program, "split: as one dispatch, core/blur."));
  CHECK(explains(program, "radius"));
  CHECK(explains(planned("u8:hw:500x500", {"blur:radius=700"}), "split: one axis at a time is less work"));
  CHECK(explains(planned("u8:hw:1500x1500", {"blur:radius=700"}), "core/blur.wide runs"));
}

TEST_CASE("scratch memory holds two results at most, in f32 only where they are not exact") {
  constexpr std::int64_t pixels = 256 * 256;
  const char* blur = "box:radius=1";
  CHECK(planned("u8:hw:256x256", {blur, blur}).scratch_size == 4 * pixels);
  CHECK(planned("u8:hw:256x256", {blur, blur, blur, blur, blur, blur}).scratch_size == 8 * pixels);
  CHECK(planned("u8:hw:256x256", {blur, "convert", blur}).scratch_size == pixels);
  CHECK(planned("u8:hw:128x128", {"resize:size=256x256:filter=nearest", blur}).scratch_size == pixels);
  CHECK(planned("f16:nchwc4:1x16x64x64", {"depth_to_space:block=2:order=dcr"}).scratch_size == 0);
}

TEST_CASE("the output keeps the input's dtype, layout, alpha and full scale unless a step changes them") {
  CHECK(job_of("u16:chw:3x4x6", {"resize:size=9x2", "logistic"}).output == View::parse("u16:chw:3x2x9"));
  CHECK(job_of("u32:hw:4x6", {"blur:sigma=1"}).output == View::parse("u32:hw:4x6"));
  CHECK(job_of("u8:hwc:4x6x3", {"normalize"}).output == View::parse("f32:hwc:4x6x3"));
  CHECK(job_of("u8:hwc:4x6x3", {"convert:dtype=f16:layout=nchw"}).output.white() == 255);
  CHECK(job_of("u16:hw:4x6", {"convert:dtype=u8:scale=0.0038910506"}).output.white() == 255);

  View rgba = View::parse("u8:hwc:4x6x4");
  rgba.straight_alpha = true;
  const auto has_alpha_after = [&](std::string_view step) {
    return plan(builtin_catalog(), pipeline_of({step}), {{rgba}}, DeviceProfile::typical()).output.straight_alpha;
  };
  CHECK(has_alpha_after("convert:channels=bgra"));
  CHECK(!has_alpha_after("convert:channels=rgb"));
  CHECK(!has_alpha_after("depth_to_space:block=2:order=dcr"));
}

TEST_CASE("a pinned descriptor that cannot run the job is a value, with its reason") {
  Job job = job_of("u8:hw:100x100", {"blur:radius=5000:axis=x"});
  job.demands.descriptor = "core/blur.tile";
  const Program program = planned(job);
  CHECK(!program);
  CHECK(program.explanation().starts_with("nothing matches blur"));
  CHECK(explains(program, "5000"));
}

TEST_CASE("a bad step is refused with its name, its key and what that accepts") {
  const std::vector<std::pair<const char*, Names>> faults{
      {"sharpen", {"unknown step", "sharpen", "blur"}},
      {"copy", {"unknown step"}},
      {"blur:sigmas=2", {"blur", "sigmas", "sigma"}},
      {"blur", {"blur", "sigma", "radius"}},
      {"blur:sigma=-1", {"blur", "sigma", "0"}},
      {"blur:sigma=nan", {"blur", "sigma"}},
      {"blur:sigma=1:border=mirror", {"border", "reflect101", "mirror"}},
      {"blur:sigma=1:alpha=straight", {"alpha", "2 or 4", "3"}},
      {"blur:sigma=1:sigma=2", {"sigma", "twice"}},
      {"box:radius=1.5", {"box", "radius", "integer"}},
      {"blur_pass:taps=1,2", {"taps", "odd"}},
      {"resize:size=0x4", {"resize", "size", "1"}},
      {"resize:size=4x4:filter=sinc", {"filter", "lanczos", "sinc"}},
      {"resize:size=4x4:short=3", {"size", "short"}},
      {"resize_bilinear:size=4", {"size", "width x height"}},
      {"crop:size=11x4", {"crop", "width", "fill"}},
      {"crop:size=4x4:y=5", {"crop", "y=5", "fill"}},
      {"pad:size=9x9", {"pad", "size", "width", "10"}},
      {"pad:size=12x9:x=3", {"pad", "x", "0 to 2"}},
      {"pad:size=12x9:fill=1,2", {"pad", "fill", "3 channels"}},
      {"flip:axis=c", {"flip", "axis", "xy"}},
      {"depth_to_space:block=2:order=dcr", {"depth_to_space", "block", "3 channels"}},
      {"space_to_depth:block=4:order=dcr", {"space_to_depth", "block", "width 10"}},
      {"space_to_depth:block=2", {"space_to_depth", "order", "crd"}},
      {"normalize:std=1,0,1", {"normalize", "std", "0"}},
      {"normalize:mean=1,2", {"normalize", "mean", "3 channels"}},
      {"convert:dtype=u8", {"convert", "scale"}},
      {"convert:dtype=f64", {"convert", "dtype", "f32"}},
      {"convert:dtype=u32:scale=1", {"RGBA8", "3"}},
      {"convert:layout=nhwk", {"layout", "nhwk"}},
      {"softplus:alpha=0", {"softplus", "alpha"}},
      {"pow", {"pow", "beta"}},
      {"add", {"add", "value", "input"}},
      {"add:input=1", {"add", "input 1"}},
  };
  for (const auto& fault : faults) {
    INFO(std::string(fault.first));
    for (const std::string& words : fault.second) {
      CHECK_THROWS_WITH_AS((void)job_of("u16:hwc:8x10x3", {fault.first}), Contains(words.c_str()), Error);
    }
  }
}

TEST_CASE("operands that do not fit the steps are refused") {
  const View input = View::parse("f32:hw:8x10");
  View repeated = input;
  repeated.dims[Axis::y].stride = 0;
  const auto refuses = [](const Job& job, const char* words) {
    CHECK_THROWS_WITH_AS((void)planned(job), Contains(words), Error);
  };
  refuses({{}, {}, input}, "needs an input");
  refuses({{}, {input}, View::parse("f32:hw:10x8")}, "the steps make f32:hw:8x10");
  refuses({{}, {input}, repeated}, "two elements in the same bytes");
  refuses({pipeline_of({"add:input=1"}), {input, View::parse("f32:w:5")}, input}, "does not broadcast");
  refuses({pipeline_of({"sum", "crop:size=4x4"}), {input}, View::parse("f32:hw:4x4")},
          "sum adds what the output holds");
  refuses({{}, {input}, input, {.descriptor = "core/absent"}}, "core/absent");
}

}  // namespace
}  // namespace kerncat::test
