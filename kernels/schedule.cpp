#include "schedule.hpp"

#include <algorithm>

#include "foreign.hpp"
#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/integer.hpp"
#include "ragged.hpp"
#include "splits.hpp"

namespace kerncat {
namespace {

constexpr std::int64_t scratch_alignment = 256;

/// The plan for a window of more taps than this would itself be large, and one axis at a time is always less work.
constexpr double max_whole_window = 1 << 20;

constexpr const char* less_work = "one axis at a time is less work";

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

  /// Scratch memory below `floor` stays as it is from now on.
  void keep_below(std::int64_t floor) { floor_ = round_up(floor, scratch_alignment); }

  /// `held` is the scratch memory that the kernel's source is relative to. Without an `output`, it stores to a place
  /// in scratch memory that is chosen here.
  [[nodiscard]] Route best_route(const Kernel& kernel, ByteRange held, const Operand* output) const {
    // Only a whole luma plane decodes, and the passes of a split read parts.
    if (kernel.decoding) return route({&kernel, 1}, held, output);
    if (kernel.is<Foreign>()) return foreign_route(kernel, held, output);
    const auto* resize = std::get_if<Resize>(&kernel.core);
    const bool must_split = (resize != nullptr && resize->vertical_first) || window_of(kernel) > max_whole_window;
    Route whole = must_split ? route(split_by_axis(kernel), held, output) : route({&kernel, 1}, held, output);
    for (std::size_t i = 1; i < whole.stages.size(); ++i) {
      whole.stages[i].split = window_of(kernel) > max_whole_window ? less_work : "the tool rounds between its passes";
    }
    const bool is_demanded = whole.is_resolved && is_bound(whole.stages.front().query) && demands_ != Demands{};
    if (whole.is_tuned || is_demanded || kernel.only_moves()) return whole;

    const View dst = (output != nullptr ? output->view : kernel.result).unpacked();
    std::optional<Route> untuned;
    for (const Parts& parts : ways_to_split(kernel, dst, must_split)) {
      Route split = route(parts, held, output);
      // Passes can be of another operation than the whole, and must not slip past a pin that refused it.
      const auto obeys = [&](const Stage& stage) { return is_bound(stage.query); };
      if (!split.is_resolved || (!whole.is_resolved && std::ranges::none_of(split.stages, obeys))) continue;
      if (split.is_tuned) return instead_of(whole, std::move(split));
      const Route& best = untuned ? *untuned : whole;
      if (!best.is_resolved || 2 * split.tap_visits < best.tap_visits) untuned = std::move(split);
    }
    return untuned ? instead_of(whole, std::move(*untuned)) : whole;
  }

  /// A descriptor reads one of two forms of the tables, so a draft is matched before they are made for every image.
  [[nodiscard]] Stage ragged_stage(const Group& group, const Operand& dst) const {
    const Kernel& first = *group.members.front().kernel;
    Stage stage{.query = draft_query(group, dst), .steps = first.steps, .split = first.split};
    answer(stage, floor_);
    if (!stage.resolution) return stage;
    const Plan& draft = *stage.resolution.plan;
    const auto is_stream = [](const Binding& binding) { return binding.operand.name == "y_stream"; };
    add_images(stage.query, group, std::ranges::any_of(draft.bindings, is_stream));
    stage.query.demands.descriptor = draft.descriptor->id;
    const Basis basis = stage.resolution.basis;
    stage.resolution = resolve(catalog_, stage.query, profile_);
    stage.resolution.basis = basis;
    return stage;
  }

 private:
  [[nodiscard]] bool is_bound(const Query& query) const {
    return pinned_ == nullptr || pinned_->operation == query.operation;
  }

  /// Scratch memory is free from `used` on.
  void answer(Stage& stage, std::int64_t used) const {
    stage.query.scratch_offset = round_up(std::max(used, floor_), scratch_alignment);
    if (is_bound(stage.query)) stage.query.demands = demands_;
    stage.resolution = resolve(catalog_, stage.query, profile_);
  }

  [[nodiscard]] Route route(std::span<const Kernel> parts, ByteRange held, const Operand* output) const {
    Route result;
    for (const Kernel& kernel : parts) {
      Operand dst{.view = kernel.result, .buffer = scratch_buffer};
      ByteRange stored;
      if (output != nullptr && &kernel == &parts.back()) {
        dst = *output;
      } else {
        // Two places take turns: before the source if the result fits there, else after it.
        const bool fits_before = floor_ + dst.view.bytes().end <= held.begin;
        dst.view.offset = fits_before ? floor_ : round_up(std::max(held.end, floor_), scratch_alignment);
        stored = dst.view.bytes();
      }

      const bool is_added_copy = kernel.is<Copy>() && parts.size() > 1;
      result.tap_visits += static_cast<double>(kernel.result.element_count()) * window_of(kernel);
      Operand src = kernel.source;
      if (src.buffer == scratch_buffer) src.view.offset += held.begin;
      Stage stage{.query = query_of(kernel, src, dst), .steps = kernel.steps, .split = kernel.split};
      answer(stage, std::max(held.end, stored.end));

      const auto& plan = stage.resolution.plan;
      const bool is_measured = stage.resolution.basis == Basis::measured;
      result.is_resolved = result.is_resolved && plan;
      result.is_tuned = result.is_tuned && plan && (is_added_copy || is_measured || plan->descriptor->priority > 0);
      result.stages.push_back(std::move(stage));
      held = stored;
    }
    result.result = held;
    return result;
  }

  /// The first way that resolves. If none does, the last shows what no conversion cures.
  [[nodiscard]] Route foreign_route(const Kernel& kernel, ByteRange held, const Operand* output) const {
    const View dst = (output != nullptr ? output->view : kernel.result).unpacked();
    Route found;
    for (const Parts& parts :
         ways_to_run(kernel, dst, catalog_.implementations(std::get<Foreign>(kernel.core).operation->id()))) {
      found = route(parts, held, output);
      if (found.is_resolved) break;
    }
    for (Stage& stage : found.stages)
      stage.split = "the pack's kernel needs its operands converted, or takes no post-ops";
    found.stages.front().split = kernel.split;
    return found;
  }

  /// Says why `split` replaces `whole`.
  [[nodiscard]] Route instead_of(const Route& whole, Route split) const {
    const Stage& stage = whole.stages.front();
    const std::vector<Rejection> rejections = explain(catalog_, stage.query, profile_).rejections;

    // Of the kernels that got as far as their own conditions, the last in rank asks the least.
    const auto nearest = std::ranges::find(rejections.rbegin(), rejections.rend(), "requires", &Rejection::field);
    for (Stage& part : split.stages)
      part.split = nearest == rejections.rend() ? less_work : "as one dispatch, " + nearest->text();
    split.stages.front().split = stage.split;
    return split;
  }

  const Catalog& catalog_;
  const Demands& demands_;
  const DeviceProfile& profile_;
  const Descriptor* pinned_;
  std::int64_t floor_ = 0;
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

View row_of(const View& batch, std::int64_t n) { return batch.cropped(Axis::n, batch.dims[Axis::n].min + n, 1); }

/// The kernels that have `later` more after them in their image.
std::vector<Member> members_before(Fused& fused, std::size_t later) {
  const View row = row_of(fused.gathered.view, 0).unpacked();
  const View last_result = View::with_extents(row.dtype, row.layout, row.extents());
  std::vector<Member> members;
  for (std::int64_t image = 0; image < std::ssize(fused.images); ++image) {
    std::vector<Kernel>& kernels = fused.images[image];
    if (kernels.size() <= later) continue;
    Kernel& kernel = kernels[kernels.size() - 1 - later];
    bind_sums(kernel, row_of(fused.output, image));
    if (later == 0) kernel.result = last_result;
    kernel.chain.leave_rounding_to_store(kernel.result.dtype);
    members.push_back({.kernel = &kernel, .image = image, .row = image});
  }
  return members;
}

/// Gives each member a row of a new array in scratch memory from `start`, where the member's next kernel reads it.
Operand place_results(Group& group, std::int64_t start) {
  View rows = group.members.front().kernel->result;
  const std::int64_t stride = round_up(rows.bytes().end, scratch_alignment);
  rows.offset = round_up(start, scratch_alignment);
  rows.layout = rows.layout.with(Axis::n);
  rows.dims[Axis::n] = {.extent = std::ssize(group.members), .stride = stride};
  for (std::int64_t row = 0; Member & member : group.members) {
    member.row = row++;
    std::next(member.kernel)->source.view.offset += rows.offset + member.row * stride;
  }
  return {.view = rows, .buffer = scratch_buffer};
}

/// Runs each image's own kernels in rounds, which are counted from the last so that every image has a part in that.
void schedule_images(Scheduler scheduler, Fused& fused, std::vector<Stage>& stages) {
  std::int64_t used = fused.gathered.buffer == scratch_buffer ? fused.gathered.view.bytes().end : 0;
  const auto length = [](const std::vector<Kernel>& kernels) { return kernels.size(); };
  for (std::size_t later = length(*std::ranges::max_element(fused.images, {}, length)); later-- > 0;) {
    std::vector<Group> groups = grouped(members_before(fused, later), later == 0 && fused.kernels.empty());
    for (Group& group : groups) {
      Operand dst = later == 0 ? fused.gathered : place_results(group, used);
      if (later > 0) used = dst.view.bytes().end;
      scheduler.keep_below(used);
      const std::size_t first = stages.size();
      if (group.is_ragged) {
        stages.push_back(scheduler.ragged_stage(group, dst));
      } else {
        dst.view = row_of(dst.view, group.members.front().row);
        std::ranges::move(scheduler.best_route(*group.members.front().kernel, {}, &dst).stages,
                          std::back_inserter(stages));
      }
      if (&group != groups.data()) stages[first].split = group.split;
    }
  }
}

}  // namespace

std::vector<Stage> schedule(const Catalog& catalog, Fused fused, const Demands& demands, const DeviceProfile& profile) {
  const Scheduler scheduler(catalog, demands, profile);
  std::vector<Stage> stages;
  ByteRange held;
  if (!fused.images.empty()) {
    schedule_images(scheduler, fused, stages);
    held = fused.gathered.view.bytes();
  }
  const Operand output{.view = fused.output, .buffer = output_buffer};
  for (Kernel& kernel : fused.kernels) {
    bind_sums(kernel, fused.output);
    Route route = scheduler.best_route(kernel, held, &kernel == &fused.kernels.back() ? &output : nullptr);
    std::ranges::move(route.stages, std::back_inserter(stages));
    held = route.result;
  }
  return stages;
}

}  // namespace kerncat
