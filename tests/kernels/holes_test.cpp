// A valid pipeline always resolves, on a desktop GPU and on the least that Vulkan guarantees. No device is needed.
#include <doctest/doctest.h>

#include "kerncat/builtin.hpp"
#include "kernels/draft.hpp"

TEST_SUITE_BEGIN("planner");

namespace kerncat::test {
namespace {

/// A step of each operation that descriptors implement, and each arithmetic, for 6 × 10 pixels of 16 channels.
constexpr auto steps = std::to_array<std::string_view>(
    {"relu", "pad:size=13x7", "blur:sigma=1", "box:radius=40:border=wrap", "blur_pass:radius=2:axis=y",
     "resize_bilinear:size=7x9", "resize:size=3x2x4:filter=lanczos", "resize:size=7x9:filter=nearest",
     "resize:size=7x9:like=pillow", "resize:size=7x9:like=opencv", "depth_to_space:block=2:order=crd",
     "space_to_depth:block=2:order=dcr"});

void check_resolves(const Job& job) {
  for (const DeviceProfile& profile : {DeviceProfile::typical(), DeviceProfile()}) {
    INFO(describe(job), "\non ", profile.name);
    const Program program = plan_of(job, profile);
    CHECK_MESSAGE(static_cast<bool>(program), program.explanation());
  }
}

void check_resolves(std::string_view step, const Form& from, const Form& to, Random& random) {
  const View input = view_of(from, {{2, 16, 2, 6, 10}}, random);
  const Pipeline pipeline = pipeline_of({step});
  const View made = plan(builtin_catalog(), pipeline, {{input}}, DeviceProfile()).output;
  check_resolves({pipeline, {input}, view_of(to, made.unpacked().extents(), random)});
}

TEST_CASE("these steps reach every operation that has a descriptor") {
  for (const auto& descriptor : builtin_catalog().descriptors()) {
    const auto reaches = [&](std::string_view step) {
      const Program program = plan_of(job_of("u8:hwc:6x10x16", {step}), DeviceProfile());
      return program.stages.front().query.operation == descriptor->operation;
    };
    CHECK_MESSAGE(std::ranges::any_of(steps, reaches), descriptor->operation);
  }
}

TEST_CASE("every operation resolves for every pair of dtypes") {
  Random random("dtype holes");
  for (const std::string_view step : steps) {
    for (const DType from : all_dtypes) {
      for (const DType to : all_dtypes) {
        check_resolves(step, random_form(from, random, true), random_form(to, random, false), random);
      }
    }
  }
}

TEST_CASE("every operation resolves for every pair of layouts, with awkward strides and offsets") {
  Random random("layout holes");
  const auto awkward = [&](const char* layout, Strides strides) {
    return Form{random.pick(all_dtypes), Layout::parse(layout), strides, random.pick({1, 2, 4, 16})};
  };
  for (const std::string_view step : steps) {
    for (const char* from : layout_names) {
      for (const char* to : layout_names) {
        for (const Strides strides : {Strides::broadcast, random.pick(output_strides)}) {
          const Form source = awkward(from, strides);
          check_resolves(step, source, awkward(to, random.pick(output_strides)), random);
        }
      }
    }
  }
}

TEST_CASE("arrays far past 32-bit indices resolve") {
  for (const char* input : {"u8:hwc:100000x100000x4", "f32:nchw:70000x4x1000x2", "f16:nhwc:3x2x2x268435456",
                            "u8:nchw:1073741824x4x2x2", "f32:chw:4x2x1000000"}) {
    for (const char* step : {"relu", "flip", "blur:sigma=1", "resize:scale=0.5", "resize:scale=0.5:filter=nearest",
                             "depth_to_space:block=2:order=crd"}) {
      Job job{pipeline_of({step}), {View::parse(input)}};
      job.output = plan(builtin_catalog(), job.steps, {job.inputs}, DeviceProfile()).output;
      check_resolves(job);
    }
  }

  Job far_rows = job_of("u8:hwc:3x40x3", {"blur:sigma=1"});
  far_rows.inputs.front().dims[Axis::y].stride = far_rows.output.dims[Axis::y].stride = std::int64_t{1} << 40;
  check_resolves(far_rows);
}

TEST_CASE("random pipelines resolve") {
  for (int number = 0; number < 500 * rounds(); ++number) {
    Random random("pipeline holes", number);
    check_resolves(random_job(random, /*survives_f32=*/false));
  }
}

}  // namespace
}  // namespace kerncat::test
