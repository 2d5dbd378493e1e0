#include "launcher.hpp"

#include <utility>

#include "kerncat/internal/fail.hpp"
#include "stopwatch.hpp"

namespace kerncat::vulkan {
namespace {

/// The repeats of a timing share a command buffer, so that the host's pace does not show in it.
constexpr int most_repeats = 100'000;

void record(Recorder& recorder, const std::shared_ptr<const Executable>& executable, const Arguments& arguments) {
  recorder.keep(executable);
  const std::shared_ptr<const Buffer> scratch = executable->scratch ? executable->scratch->get() : nullptr;
  for (const LoadedPlan& plan : executable->plans) plan.record(recorder, arguments, scratch.get());
}

}  // namespace

Launcher::Launcher(const DeviceOptions& options)
    : device_(std::make_shared<Device>(options)),
      pipelines_(*device_, options.cache_folder),
      queue_(*device_),
      memory_(*device_, queue_) {}

std::shared_ptr<const Executable> Launcher::prepare(std::span<const Plan> plans) {
  Executable executable = load(plans);
  if (const std::int64_t size = executable.footprint.scratch_size(); size > 0)
    executable.scratch = reserve_scratch(size);
  return std::make_shared<const Executable>(std::move(executable));
}

void Launcher::launch(const std::shared_ptr<const Executable>& executable, const Arguments& arguments) {
  check(*executable, arguments);
  queue_.record([&](Recorder& recorder, Ticket) { record(recorder, executable, arguments); });
}

double Launcher::time(const std::shared_ptr<const Executable>& executable, const Arguments& arguments, int repeats) {
  if (repeats < 1 || repeats > most_repeats) refuse("repeats must be from 1 to {}, got {}", most_repeats, repeats);
  check(*executable, arguments);
  const Stopwatch stopwatch(*device_);
  queue_.record([&](Recorder& recorder, Ticket) {
    stopwatch.start(recorder);
    for (int i = 0; i < repeats; ++i) record(recorder, executable, arguments);
    stopwatch.stop(recorder);
  });
  wait();
  return stopwatch.microseconds() / repeats;
}

Script Launcher::script(std::span<const Plan> plans, const Arguments& arguments, const ScriptOptions& options) {
  const auto executable = std::make_shared<const Executable>(load(plans));
  check(*executable, arguments);
  std::shared_ptr<const Buffer> scratch = options.scratch;
  if (scratch) {
    memory_.check_owned(scratch.get(), "scratch");
    executable->footprint.check_scratch(*scratch, arguments);
  } else if (const std::int64_t size = executable->footprint.scratch_size(); size > 0) {
    scratch = memory_.allocate(size);
  }

  // Queued work needs only the blocks to stay, since their reuse is ordered after it. A script needs the buffers.
  Script script{.resources = {executable, scratch, arguments.output->buffer}};
  for (const Tensor& input : arguments.inputs) script.resources.push_back(input.buffer);
  Recorder recorder(*device_);
  recorder.start(script, options.neighbours);
  for (const auto [plan, binding] : options.late_tables)
    recorder.update_late(executable->plans.at(plan).table(binding));
  for (const LoadedPlan& plan : executable->plans) plan.record(recorder, arguments, scratch.get());
  recorder.end_job();
  wait();
  return script;
}

Executable Launcher::load(std::span<const Plan> plans) {
  Executable executable{.device = device_, .footprint = Footprint(plans)};
  for (const Plan& plan : plans) executable.plans.emplace_back(plan, pipelines_, memory_);
  return executable;
}

std::shared_ptr<const Scratch> Launcher::reserve_scratch(std::int64_t size) {
  // Under validation each executable has scratch of its own, whose exact size lets the layer see an overrun.
  const std::scoped_lock lock(scratch_mutex_);
  std::shared_ptr<Scratch> scratch = device_->validates() ? nullptr : scratch_.lock();
  if (!scratch) scratch_ = scratch = std::make_shared<Scratch>();
  if (!scratch->get() || scratch->get()->size() < size) scratch->replace(memory_.allocate(size));
  return scratch;
}

void Launcher::check(const Executable& executable, const Arguments& arguments) const {
  if (executable.device != device_) refuse("the work was prepared by another server");
  for (const Tensor& input : arguments.inputs) memory_.check_owned(input.buffer.get(), "an input");
  memory_.check_owned(arguments.output->buffer.get(), "the output");
  executable.footprint.check(arguments);
}

}  // namespace kerncat::vulkan
