// Fusing never changes a result beyond the accuracy contract.
#include <doctest/doctest.h>

#include "kerncat/builtin.hpp"
#include "kernels/draft.hpp"

TEST_SUITE_BEGIN("pipelines");

namespace kerncat::test {
namespace {

/// What the steps make, but in f32, so that storing it rounds nothing.
View unrounded_output(const Pipeline& steps, const std::vector<View>& inputs) {
  const View made = plan(builtin_catalog(), steps, {inputs}, DeviceProfile::typical()).output.unpacked();
  View view = View::with_extents(DType::f32, made.layout, made.extents());
  for (const Axis axis : all_axes) view.dims[axis].min = made.dims[axis].min;
  view.straight_alpha = made.straight_alpha;
  view.full_scale = made.white();
  return view;
}

/// Launches each step alone, and checks each against the reference.
HostTensor step_by_step(const Job& whole, std::vector<HostTensor> inputs) {
  Pipeline so_far;
  for (const Step& step : whole.steps.steps()) {
    Job job{Pipeline().then(step), whole.inputs, unrounded_output(so_far.then(step), whole.inputs)};
    job.inputs.front() = inputs.front().view;
    inputs.front() = check(job, inputs);
  }
  return inputs.front();
}

TEST_CASE("random pipelines agree with the reference") {
  for (int number = 0; number < 40 * rounds(); ++number) {
    Random random("pipeline", number);
    Job job = random_job(random, /*survives_f32=*/false);
    job.exact_buffers = number % 20 == 0;
    check(job);
  }
}

TEST_CASE("random pipelines give the same result fused and step by step in f32") {
  for (int number = 0; number < 12 * rounds(); ++number) {
    Random random("step by step", number);
    Job job = random_job(random, /*survives_f32=*/true);
    job.output = unrounded_output(job.steps, job.inputs);
    const std::vector<HostTensor> inputs = random_inputs(job);
    const std::vector<double> fused = values_of(check(job, inputs));
    const std::vector<double> stepped = values_of(step_by_step(job, inputs));

    std::vector<reference::Array> arrays(inputs.size());
    std::ranges::transform(inputs, arrays.begin(), array_of);
    const reference::Oracle oracle(job.steps, arrays);
    std::int64_t apart = 0;
    for (std::int64_t i = 0; i < std::ssize(fused); ++i) {
      const reference::Estimate bound = oracle.at(reference::index_of(i, oracle.extents())).rounded(DType::f32);
      apart += bound.allows(fused[i]) && bound.allows(stepped.at(i)) ? 0 : 1;
    }
    INFO(describe(job));
    CHECK(apart == 0);
  }
}

TEST_CASE("a tool's bits survive the moves that are fused around it") {
  for (int number = 0, checked = 0; checked < 6 * rounds(); ++number) {
    Random random("tool bits", number);
    const Extents extents = image(random.between(20, 70), random.between(9, 50), random.between(1, 4));
    Draft draft(random_form(DType::u8, random, true), extents, random, random);
    draft.allow_tool_bits();
    if (random.one_in(2)) draft.rearrange();
    random.one_in(4) ? draft.blur("blur", 6) : draft.resize("resize", {random.real(0.1, 2), random.real(0.1, 2)});
    if (!draft.has_tool_bits()) continue;
    for (int count = 0; count < 2; ++count) draft.rearrange();

    const Job job = draft.finish(random_form(DType::u8, random, false));
    const std::vector<HostTensor> inputs = random_inputs(job);
    HostTensor stepped = inputs.front();
    for (const Step& step : job.steps.steps()) {
      Job alone{Pipeline().then(step), {stepped.view}};
      alone.output = plan(builtin_catalog(), alone.steps, {alone.inputs}, DeviceProfile::typical()).output;
      stepped = launch(alone, {stepped});
    }
    INFO(describe(job), "\n", plan_of(job).explanation());
    CHECK(values_of(launch(job, inputs)) == values_of(stepped));
    ++checked;
  }
}

TEST_CASE("a crop may lie wholly outside the image, or wholly in padding") {
  for (const char* first : {"abs", "resize:size=9x20", "resize:size=3x2", "depth_to_space:block=2:order=dcr"}) {
    for (const char* corner : {"x=-50:y=1", "x=1:y=50", "x=-4:y=-1000000"}) {
      const std::string crop = std::string("crop:size=6x4:") + corner;
      check(job_of("u8:hwc:7x8x4", {first, crop + ":fill=9"}));
      check(job_of("u8:hwc:7x8x4", {first, "pad:size=80x80:x=0:y=0:fill=5", "flip:axis=xy", crop + ":fill=9"}));
    }
  }
}

TEST_CASE("the pipelines that models use") {
  check(job_of("u8:nhwc:2x75x100x3",
               {"resize:short=48", "crop:size=40x40", "normalize:mean=0.485,0.456,0.406:std=0.229,0.224,0.225",
                "convert:dtype=f16:layout=nchw"}));
  check(job_of("u8:nhwc:2x72x128x3", {"resize:size=64x36:like=torch", "pad:size=64x64:fill=114", "normalize",
                                      "convert:dtype=f16:layout=nchw:channels=bgr"}));
  check(job_of("f16:nchw:2x48x9x16", {"depth_to_space:block=4:order=crd", "convert:dtype=u8:scale=63:layout=nhwc"}));
  check(job_of("f16:nchwc4:1x16x9x16", {"depth_to_space:block=2:order=dcr"}));
  check(job_of("f32:ncdhw:1x2x5x6x24", {"resize:size=48x12x10:like=torch"}));
  check(job_of("u16:hwc:30x40x1", {"convert:channels=rgba", "blur:sigma=1", "normalize:mean=0.5"}));
}

TEST_CASE("a filter that is given copies before and after it leaves its result as the next step reads it") {
  check(job_of("u8:chw:4x9x13", {"box:radius=2:alpha=straight", "resize:size=20x7"}));
}

TEST_CASE("convert rounds and saturates in the middle of a chain, and no other step does") {
  const auto result_of = [](std::initializer_list<std::string_view> steps) {
    const Job job = job_of("u8:w:3", steps);
    return values_of(check(job, {tensor_of(job.inputs.front(), {1, 7, 200})}));
  };
  CHECK(result_of({"mul:value=0.25", "mul:value=4"}) == std::vector<double>{1, 7, 200});
  CHECK(result_of({"mul:value=0.25", "convert", "mul:value=4"}) == std::vector<double>{0, 8, 200});
  CHECK(result_of({"mul:value=4", "box:radius=0", "mul:value=0.25"}) == std::vector<double>{1, 7, 200});
  CHECK(result_of({"mul:value=4", "convert", "box:radius=0", "mul:value=0.25"}) == std::vector<double>{1, 7, 64});
}

}  // namespace
}  // namespace kerncat::test
