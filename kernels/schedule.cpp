#include "schedule.hpp"

#include <algorithm>
#include <numeric>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/integer.hpp"
#include "splits.hpp"

namespace kerncat {
namespace {

constexpr std::int64_t scratch_alignment = 256;

/// One way to run a kernel.
struct Route {
  std::vector<Stage> stages;
  ByteRange result;  ///< Where the last stage stores, if that is in scratch memory.
  bool is_resolved = true;
  bool is_tuned = true;  ///< Every stage, copies aside, has a descriptor that outranks the general ones.
  double tap_visits = 0;
};

class Scheduler {
 public:
  Scheduler(const Catalog& catalog, const Demands& demands, const DeviceProfile& profile)
      : catalog_(catalog), demands_(demands), profile_(profile), pinned_(catalog.find_descriptor(demands.descriptor)) {
    if (pinned_ == nullptr && !demands.descriptor.empty()) refuse("no descriptor has the id {:?}", demands.descriptor);
  }

  /// `held` is the scratch memory that holds the kernel's source. Without an `output`, it stores to scratch memory.
  [[nodiscard]] Route best_route(const Kernel& kernel, ByteRange held, const View* output) const {
    const auto* resize = std::get_if<Resize>(&kernel.core);
    const bool must_split = resize != nullptr && resize->vertical_first;
    Route whole = route(must_split ? split_by_axis(kernel) : Parts{kernel}, held, output);
    const bool is_demanded = whole.is_resolved && is_bound(whole.stages.front().query) && demands_ != Demands{};
    if (whole.is_tuned || is_demanded || kernel.only_moves()) return whole;

    const View dst = (output != nullptr ? *output : kernel.result).unpacked();
    const Parts passes = split_by_axis(kernel);
    const Route in_passes = route(passes, held, output);
    const Route plain = route(with_plain_rows(must_split ? passes : Parts{kernel}, dst), held, output);
    const Route plain_passes = route(with_plain_rows(passes, dst), held, output);
    const Route turned = route(split_by_turning(kernel, dst), held, output);
    for (const Route* other : {&plain, &in_passes, &plain_passes, &turned}) {
      if (other->is_tuned) return instead_of(whole, *other);
    }
    if (!whole.is_resolved && plain.is_resolved) return instead_of(whole, plain);
    const bool saves_work = in_passes.is_resolved && 2 * in_passes.tap_visits < whole.tap_visits;
    return saves_work ? instead_of(whole, in_passes) : whole;
  }

 private:
  [[nodiscard]] bool is_bound(const Query& query) const {
    return pinned_ == nullptr || pinned_->operation == query.operation;
  }

  [[nodiscard]] Route route(Parts parts, ByteRange held, const View* output) const {
    Route result;
    for (Kernel& kernel : parts) {
      if (kernel.source.buffer == scratch_buffer) kernel.source.view.offset += held.begin;
      Operand dst{.view = kernel.result, .buffer = scratch_buffer};
      ByteRange stored;
      if (output != nullptr && &kernel == &parts.back()) {
        dst = {.view = *output, .buffer = output_buffer};
      } else {
        // Two places take turns: before the source if the result fits there, else after it.
        dst.view.offset = dst.view.bytes().end <= held.begin ? 0 : round_up(held.end, scratch_alignment);
        stored = dst.view.bytes();
      }

      const bool is_added_copy = kernel.is<Copy>() && parts.size() > 1;
      result.tap_visits += tap_visits(kernel);
      Stage stage{.steps = kernel.steps, .split = kernel.split};
      stage.query = query_of(std::move(kernel), dst);
      stage.query.scratch_offset = round_up(std::max(held.end, stored.end), scratch_alignment);
      if (is_bound(stage.query)) stage.query.demands = demands_;
      stage.resolution = resolve(catalog_, stage.query, profile_);

      const auto& plan = stage.resolution.plan;
      result.is_resolved = result.is_resolved && plan;
      result.is_tuned = result.is_tuned && plan && (is_added_copy || plan->descriptor->priority > 0);
      result.stages.push_back(std::move(stage));
      held = stored;
    }
    result.result = held;
    return result;
  }

  /// Says why `split` replaces `whole`.
  [[nodiscard]] Route instead_of(const Route& whole, Route split) const {
    const Stage& stage = whole.stages.front();
    const std::vector<Rejection> rejections = explain(catalog_, stage.query, profile_).rejections;
    const auto nearest = std::ranges::find_if(rejections, [](const Rejection& r) { return r.field != "arithmetic"; });
    for (Stage& part : split.stages) {
      part.split =
          nearest == rejections.end() ? "one axis at a time is less work" : "as one dispatch, " + nearest->text();
    }
    split.stages.front().split = stage.split;
    return split;
  }

  const Catalog& catalog_;
  const Demands& demands_;
  const DeviceProfile& profile_;
  const Descriptor* pinned_;
};

/// Points each `sum` at the output, which is known only now.
void bind_sums(Kernel& kernel, const View& output) {
  for (Operand* tensor : kernel.chain.tensors()) {
    if (tensor->buffer != output_buffer) continue;
    if (tensor->view.extents() != output.unpacked().extents()) {
      refuse("sum adds what the output holds, so it needs the output's shape {}, got {}", output.text(),
             tensor->view.text());
    }
    tensor->view = output;
  }
}

}  // namespace

std::vector<Stage> schedule(const Catalog& catalog, Fusion::Result fused, const Demands& demands,
                            const DeviceProfile& profile) {
  const Scheduler scheduler(catalog, demands, profile);
  std::vector<Stage> stages;
  ByteRange held;
  for (Kernel& kernel : fused.kernels) {
    bind_sums(kernel, fused.output);
    Route route = scheduler.best_route(kernel, held, &kernel == &fused.kernels.back() ? &fused.output : nullptr);
    std::ranges::move(route.stages, std::back_inserter(stages));
    held = route.result;
  }
  return stages;
}

}  // namespace kerncat
