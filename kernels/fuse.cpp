// Takes a pipeline's steps through one Fusion, or for a batch through one for each image.
#include "fuse.hpp"

#include <algorithm>
#include <utility>

#include "fusion.hpp"
#include "kerncat/internal/fail.hpp"

namespace kerncat {
namespace {

constexpr std::size_t max_steps = 1024;

struct BoundStep {
  const Operation* operation;
  Arguments arguments;

  void add_to(Fusion& fusion) const { fusion.add(*operation, arguments); }
};

using Steps = std::span<const BoundStep>;

const Operation& operation_of(const Catalog& catalog, const Step& step) {
  const Operation* operation = catalog.find_operation(step.operation);
  if (operation != nullptr && operation->is_step) return *operation;
  std::vector<std::string_view> names;
  for (const auto& known : catalog.operations()) {
    if (known->is_step) names.push_back(known->name);
  }
  refuse("unknown step {:?}: use one of {}", step.operation, fmt::join(names, ", "));
}

std::vector<BoundStep> bound_steps(const Catalog& catalog, const Pipeline& pipeline) {
  if (pipeline.steps().size() > max_steps)
    refuse("a pipeline has at most {} steps, got {}", max_steps, pipeline.steps().size());
  std::vector<BoundStep> steps;
  for (const Step& step : pipeline.steps()) {
    const Operation& operation = operation_of(catalog, step);
    if (operation.name == "yuv" && !steps.empty())
      refuse("yuv must be the first step, since it says what the inputs are");
    steps.push_back({&operation, operation.bind(step.keys)});
  }
  return steps;
}

void check_views(const Signature& signature) {
  if (signature.inputs.empty()) refuse("a pipeline needs an input");
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
    signature.inputs[i].validate(i == 0 ? "input" : fmt::format("input {}", i));
  }
  if (!signature.output) return;
  signature.output->validate("output");
  if (!signature.output->has_distinct_elements()) refuse("output: its strides put two elements in the same bytes");
}

View output_for(const View& made, const Signature& signature) {
  if (signature.output && signature.output->unpacked().extents() != made.unpacked().extents()) {
    refuse("the output is {}, but the steps make {}", signature.output->text(), made.text());
  }
  return signature.output.value_or(made);
}

void take_box(Fusion& fusion, const Box& box) {
  Extents count = fusion.value().extents();
  const std::int64_t left = fusion.min(Axis::x);
  const std::int64_t top = fusion.min(Axis::y);
  const auto fits = [](std::int64_t start, std::int64_t length, std::int64_t min, std::int64_t extent) {
    return length >= 1 && length <= extent && start >= min && start <= min + extent - length;
  };
  if (!fits(box.x, box.width, left, count[Axis::x]) || !fits(box.y, box.height, top, count[Axis::y])) {
    refuse("{}x{} from x={} y={} must have a pixel and lie inside the frame, which is {}x{} from x={} y={}", box.width,
           box.height, box.x, box.y, count[Axis::x], count[Axis::y], left, top);
  }
  Extents start{};
  start[Axis::x] = box.x - left;
  start[Axis::y] = box.y - top;
  count[Axis::x] = box.width;
  count[Axis::y] = box.height;
  fusion.slice(start, count, {});
  if (box.flip_x) fusion.flip(Axis::x);
  if (box.flip_y) fusion.flip(Axis::y);
}

/// The images of a batch, which take the steps side by side.
class Batch {
 public:
  /// `decoding` is the `yuv` step, if there is one.
  Batch(const Signature& signature, const BoundStep* decoding) : noun_(signature.is_batch ? "image" : "box") {
    if (signature.is_batch && !signature.boxes.empty()) refuse("a batch is of images or of boxes, not of both");
    const std::span inputs(signature.inputs);
    const std::size_t planes = !signature.is_batch   ? inputs.size()
                               : decoding != nullptr ? yuv_input_count(decoding->arguments)
                                                     : 1;
    if (inputs.size() % planes != 0)
      refuse("yuv: each image is {} inputs, but there are {} in all", planes, inputs.size());
    const std::size_t count = signature.is_batch ? inputs.size() / planes : signature.boxes.size();
    if (std::cmp_greater(count, max_batch)) refuse("a batch has at most {} rows, got {}", max_batch, count);

    images_.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t first = signature.is_batch ? i * planes : 0;
      Fusion& image = images_.emplace_back(inputs.subspan(first, planes), static_cast<int>(first));
      blame(i, [&] {
        if (inputs[first].extent(Axis::n) != 1) refuse("its input must be one image, got {}", inputs[first].text());
        if (decoding != nullptr) decoding->add_to(image);
        if (!signature.is_batch) take_box(image, signature.boxes[i]);
      });
    }
  }

  void add(const BoundStep& step) {
    const auto differs = [&](const Fusion& image) { return image.value().white() != images_.front().value().white(); };
    if (step.operation->name == "convert" && step.arguments.has("scale") && std::ranges::any_of(images_, differs)) {
      refuse("convert: no one scale suits images of different depths; put normalize first, then scale=255 gives u8");
    }
    for (std::size_t i = 0; i < images_.size(); ++i) blame(i, [&] { step.add_to(images_[i]); });
  }

  /// Whether the step would cost each image a dispatch of its own, though all could take it as one array.
  [[nodiscard]] bool should_gather_for(const BoundStep& step) const {
    if (first_unlike() != images_.size()) return false;
    Fusion trial = images_.front();
    blame(0, [&] { step.add_to(trial); });
    return !trial.is_one_resampling();
  }

  [[nodiscard]] Fusion gather() { return Fusion::gathering(images_); }

  /// Each image has taken the steps as it would alone. Where their depths now differ, all become u16 if they are u8 and
  /// u16, and else floats of full scale 1.
  void level_depths() {
    const View first = images_.front().outcome();
    bool dtypes_differ = false;
    bool scales_differ = false;
    bool are_unsigned = true;
    for (const Fusion& image : images_) {
      const View outcome = image.outcome();
      dtypes_differ = dtypes_differ || outcome.dtype != first.dtype;
      scales_differ = scales_differ || outcome.white() != first.white();
      are_unsigned = are_unsigned && (outcome.unpacked().dtype == DType::u8 || outcome.dtype == DType::u16);
    }
    if (!dtypes_differ && !scales_differ) return;
    const DType dtype = are_unsigned                                 ? DType::u16
                        : is_floating(first.dtype) && !dtypes_differ ? first.dtype
                                                                     : DType::f32;
    for (Fusion& image : images_) image.rescale(dtype, full_scale_of(dtype));
  }

  /// What the images make together.
  [[nodiscard]] View outcome() const {
    const View first = images_.front().outcome();
    if (const std::size_t i = first_unlike(); i != images_.size()) {
      const View other = images_[i].outcome();
      const bool by_channels = other.unpacked().extent(Axis::c) != first.unpacked().extent(Axis::c);
      refuse("{0} {1} comes out as {2}, but {0} 0 as {3}: add {4}, so that all agree", noun_, i, other.text(),
             first.text(), by_channels ? "convert:channels=rgb" : "a resize, crop or letterbox of one size");
    }
    Extents extents = first.extents();
    extents[Axis::n] = std::ssize(images_);
    View all = View::with_extents(first.dtype, first.layout.with(Axis::n), extents);
    all.full_scale = first.full_scale;
    all.straight_alpha = std::ranges::all_of(images_, [](const Fusion& image) { return image.value().straight_alpha; });
    return all;
  }

  /// `shared` are the letterboxes of the steps that the images take together.
  void finish(Fused& fused, const std::vector<Letterbox>& shared) && {
    for (Fusion& image : images_) {
      std::ranges::copy(image.letterboxes(), std::back_inserter(fused.letterboxes));
      std::ranges::copy(shared, std::back_inserter(fused.letterboxes));
      fused.images.push_back(std::move(image).finish());
    }
  }

 private:
  void blame(std::size_t image, auto work) const {
    try {
      work();
    } catch (const Error& error) {
      fail(error.code(), "{} {}: {}", noun_, image, error.what());
    }
  }

  /// The first image whose outcome is not like the first's, or else their count.
  [[nodiscard]] std::size_t first_unlike() const {
    const View first = images_.front().outcome();
    const auto differs = [&](const Fusion& image) {
      const View other = image.outcome();
      return other.extents() != first.extents() || other.dtype != first.dtype || other.white() != first.white();
    };
    return static_cast<std::size_t>(std::ranges::find_if(images_, differs) - images_.begin());
  }

  std::string_view noun_;
  std::vector<Fusion> images_;
};

Fused fuse_whole(Fusion fusion, Steps steps, const Signature& signature) {
  for (const BoundStep& step : steps) step.add_to(fusion);
  Fused fused{.output = output_for(fusion.outcome(), signature), .letterboxes = fusion.letterboxes()};
  fused.kernels = std::move(fusion).finish();
  return fused;
}

Fused fuse_batch(Steps steps, const Signature& signature) {
  const bool decodes = !steps.empty() && steps.front().operation->name == "yuv";
  Batch batch(signature, decodes ? steps.data() : nullptr);
  for (steps = steps.subspan(decodes ? 1 : 0); !steps.empty() && !batch.should_gather_for(steps.front());
       steps = steps.subspan(1)) {
    batch.add(steps.front());
  }
  Fused fused;
  if (steps.empty()) {
    batch.level_depths();
    fused.output = output_for(batch.outcome(), signature);
    fused.gathered = {.view = fused.output, .buffer = output_buffer};
  } else {
    Fusion all = batch.gather();
    const View gathered = all.source();
    fused = fuse_whole(std::move(all), steps, signature);
    fused.gathered = {.view = gathered, .buffer = scratch_buffer};
  }
  std::move(batch).finish(fused, std::exchange(fused.letterboxes, {}));
  return fused;
}

}  // namespace

Fused fuse(const Catalog& catalog, const Pipeline& pipeline, const Signature& signature) {
  check_views(signature);
  const std::vector<BoundStep> steps = bound_steps(catalog, pipeline);
  return signature.makes_batch() ? fuse_batch(steps, signature)
                                 : fuse_whole(Fusion(signature.inputs), steps, signature);
}

}  // namespace kerncat
