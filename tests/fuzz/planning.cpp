#include "planning.hpp"

#include <algorithm>
#include <ranges>

namespace kerncat::fuzz {
namespace {

void check_limits(const Plan& plan, const DeviceProfile& profile) {
  double invocations = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    invocations *= plan.threadgroup[axis];
    require(plan.threadgroup[axis] <= profile.max_threadgroup[axis], "a threadgroup's side fits the device");
    for (const Dispatch& dispatch : plan.dispatches) {
      require(dispatch.grid[axis] <= profile.max_grid[axis], "a grid fits the device");
      require(dispatch.push_constants.bytes.size() <= profile.max_push_constants, "push constants fit the device");
    }
  }
  require(invocations >= 1 && invocations <= profile.max_invocations, "a threadgroup fits the device");
}

ByteRange reach_of(const View& view) { return (view.is_image() ? view.widened() : view).bytes(); }

void check_operands(const Plan& plan, const Program& program) {
  for (const Binding& binding : plan.bindings) {
    const Operand& operand = binding.operand;
    if (!operand.data && operand.buffer == no_buffer) continue;
    const auto input = static_cast<std::size_t>(operand.buffer - first_input_buffer);
    const ByteRange buffer = operand.data                       ? ByteRange{0, std::ssize(*operand.data)}
                             : operand.buffer == scratch_buffer ? ByteRange{0, program.scratch_size}
                             : operand.buffer == output_buffer  ? reach_of(program.output)
                                                                : reach_of(program.inputs.at(input));
    const ByteRange reached = reach_of(operand.view);
    require(reached.begin >= buffer.begin && reached.end <= buffer.end, "inside its buffer: " + operand.name);
  }
}

}  // namespace

const DeviceProfile& typical_profile() {
  static const DeviceProfile profile = DeviceProfile::typical();
  return profile;
}

Texts command_lines() {
  return {
      "u8:hwc:40x64x3 -- resize:size=21x13:filter=lanczos:like=pillow blur:sigma=1.5:border=wrap",
      "u8:hwc:40x64x4 -- letterbox:size=32x32:fill=114 normalize:mean=0.4:std=1,2,3,4 convert:dtype=f16:layout=nchw",
      "f32:hw:40x64 -- blur_pass:radius=3:axis=x resize_bilinear:size=96x70",
      "f32:hw:9x9 -- blur_pass:taps=1,2,1:axis=y box:radius=40:axis=xy:border=constant:fill=2",
      "u8:hw:64x64 -- blur:radius=2:like=opencv resize:scale=0.5,2:like=opencv:filter=area",
      "f16:nchwc4:1x16x9x16 -- depth_to_space:block=2:order=crd clip:min=0:max=1 convert:dtype=u8:scale=255",
      "u16:nhwc:2x8x8x3 -- space_to_depth:block=2:order=dcr flip:axis=xy convert:layout=nchwc8",
      "s8:ncdhw:1x2x5x6x7 -- resize:size=9x4x3:like=onednn pad:size=12x8x4:x=1:fill=3 crop:size=5x5:x=-2:y=1:fill=0",
      "f32:chw:3x9x7 f32:c:3 -- add:input=1 mul:value=1,2,3 sum:scale=2:zero_point=1 pow:alpha=2:beta=0.5 gelu",
      "u8:hw:36x32 -- yuv:format=nv12:matrix=bt709:range=limited:chroma=left:size=30x20 resize:short=8:antialias",
      "u8:hw:8x8 u8:hw:4x4 u8:hw:4x4 -- yuv:format=i420:matrix=bt601:range=full:planes=separate",
      "f32:hw:9x9 -- resize:size=5x5:like=onnx:coordinates=tf_crop_and_resize:roi=0,0.1,1,2:filter=cubic:cubic_a=-1",
      "bf16:hw:9x9 -- resize:scale=1.7:like=torch:filter=nearest:recompute_scale leaky_relu:alpha=0.1",
      "u32:hw:9x9 -- resize:size=4x7:aspect=not_smaller:filter=hamming:alpha=straight convert:channels=bgra",
      "image:rgba8:2x40x64 -- crop:size=30x20 resize:size=9x9 blur:radius=1",
      "s32:w:70 -- resize:size=9:filter=nearest:nearest=floor:coordinates=align_corners:exclude_outside=no",
  };
}

Program checked_plan(const Catalog& catalog, std::string_view command_line, const DeviceProfile& profile) {
  Signature signature;
  Pipeline pipeline;
  bool in_steps = false;
  for (const auto range : command_line | std::views::split(' ')) {
    const std::string_view word(range.begin(), range.end());
    if (word == "--") {
      in_steps = true;
    } else if (in_steps) {
      const Step& step = pipeline.then(word).steps().back();
      require(Step::parse(step.text()) == step, "a step reads back from its text");
    } else {
      const View& view = signature.inputs.emplace_back(View::parse(word));
      require(View::parse(view.text()) == view, "a view reads back from its text");
    }
  }
  return checked_plan(catalog, pipeline, signature, profile);
}

Program checked_plan(const Catalog& catalog, const Pipeline& pipeline, const Signature& signature,
                     const DeviceProfile& profile) {
  Program program = plan(catalog, pipeline, signature, profile);
  require(!program.explanation().empty(), "a program explains itself");
  if (!program) return program;
  for (const Stage& stage : program.stages) {
    const Plan& first = stage.resolution.plan.value();
    for (std::size_t i = 0; i <= first.then.size(); ++i) {
      const Plan& kernel = i == 0 ? first : first.then[i - 1];
      check_limits(kernel, profile);
      check_operands(kernel, program);
    }
  }
  return program;
}

}  // namespace kerncat::fuzz
