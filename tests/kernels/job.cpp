#include "kernels/job.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

#include "support/test_server.hpp"

namespace kerncat::test {
namespace {

using reference::channel_dtype;
using reference::channel_extents;

constexpr std::int64_t guard_size = 64;

void for_each_index(const Extents& extents, auto visit) {
  const std::int64_t count = reference::count_of(extents);
  for (std::int64_t number = 0; number < count; ++number) visit(reference::index_of(number, extents));
}

/// Where random values lie.
std::pair<double, double> range_of(DType dtype) {
  switch (channel_dtype(dtype)) {
    case DType::u8: return {-20, 275};
    case DType::s8: return {-140, 140};
    case DType::u16: return {-3000, 68000};
    case DType::s32: return {-0x1p20, 0x1p20};
    default: return {-4, 4};
  }
}

/// What an output holds before the launch: noise, but in its elements numbers that `sum` can use.
HostTensor poisoned(const View& view) {
  Random random("poison");
  HostTensor tensor{Bytes(view.bytes().end), view};
  std::ranges::generate(tensor.bytes, [&] { return static_cast<std::byte>(random.bits()); });
  if (!is_floating(view.dtype) && view.dtype != DType::s32) return tensor;
  for_each_index(view.extents(), [&](const Extents& index) {
    reference::store(tensor.bytes, view, index, reference::encode(random.real(-99, 99), view.dtype));
  });
  return tensor;
}

HostTensor guarded(HostTensor tensor, std::int64_t guard) {
  tensor.bytes.insert(tensor.bytes.begin(), guard, std::byte{0xff});
  tensor.bytes.insert(tensor.bytes.end(), guard, std::byte{0xff});
  tensor.view.offset += guard;
  return tensor;
}

void check_surroundings(const HostTensor& before, const HostTensor& after) {
  const View& view = after.view;
  const Extents extents = channel_extents(view);
  Extents with_lanes = extents;
  with_lanes[Axis::c] += (view.layout.block() - extents[Axis::c] % view.layout.block()) % view.layout.block();
  Bytes expected = before.bytes;
  for_each_index(with_lanes, [&](const Extents& index) {
    const bool is_padding_lane = index[Axis::c] >= extents[Axis::c];
    reference::store(expected, view, index, is_padding_lane ? 0 : reference::load(array_of(after), index));
  });
  const auto wrong = std::ranges::mismatch(expected, after.bytes).in1;
  const std::int64_t from_first_element = wrong - expected.begin() - view.offset;
  CHECK_MESSAGE((wrong == expected.end()), "a gap changed, or a padding lane is not 0, at byte ", from_first_element);
}

HostTensor held_by(const Job& job, const std::vector<HostTensor>& inputs) {
  return job.in_place ? HostTensor{inputs.front().bytes, on_host(job.output)} : poisoned(on_host(job.output));
}

/// What surrounds the elements on the device: guard bytes, or the rest of the image if `wanted` is a view of one.
HostTensor surrounded(HostTensor tensor, const View& wanted, std::int64_t guard) {
  if (!wanted.is_image()) return guarded(std::move(tensor), guard);
  tensor.bytes.resize(whole_image_of(wanted).element_count() * size_of(wanted.dtype), std::byte{0x3c});
  return tensor;
}

Tensor uploaded(Server& server, const HostTensor& host, const View& wanted) {
  if (!wanted.is_image()) return server.upload(host);
  return {server.upload(host.bytes, whole_image_of(wanted)).buffer, wanted};
}

reference::Array array_for(const HostTensor& host, const View& wanted) {
  return {host.bytes, host.view, wanted.is_image() && wanted.image_format->is_srgb()};
}

}  // namespace

Server& server_for(const Job& job) {
  if (job.guaranteed_limits) {
    static auto* const limited = new Server({.device = device_name(), .narrow_profile = cut_to_guaranteed_limits});
    return *limited;
  }
  if (job.exact_buffers || wants_validation(/*software=*/false)) return shared_server();
  // Never destroyed, as the shared one.
  static auto* const unvalidated = new Server({.device = device_name(), .narrow_profile = narrow_as_asked});
  return *unvalidated;
}

Pipeline pipeline_of(std::initializer_list<std::string_view> steps) {
  Pipeline pipeline;
  for (const std::string_view step : steps) pipeline.then(step);
  return pipeline;
}

std::string describe(const Job& job) {
  std::string text = "steps";
  for (const Step& step : job.steps.steps()) text += " " + step.text().substr(0, 120);
  for (const View& input : job.inputs) text += "\nfrom " + describe(input);
  text += "\nto " + describe(job.output);
  for (const auto& [name, value] : job.demands.tile) text += fmt::format("\nwith {}={}", name, text_of(value));
  return text;
}

Job job_of(std::string_view input, std::initializer_list<std::string_view> steps) {
  Job job{pipeline_of(steps), {View::parse(input)}};
  job.output = plan(builtin_catalog(), job.steps, {job.inputs}, DeviceProfile::typical()).output;
  return job;
}

Program plan_of(const Job& job, const DeviceProfile& profile) {
  return plan(builtin_catalog(), job.steps, {job.inputs, job.output, job.demands}, profile);
}

Program plan_of(const Job& job) { return plan_of(job, server_for(job).profile()); }

bool uses(const Program& program, std::string_view descriptor) {
  return program && std::ranges::any_of(program.stages, [&](const Stage& stage) {
           return stage.resolution.plan->descriptor->id == descriptor;
         });
}

std::vector<Job> on_each_descriptor(const Job& job) {
  const Program unpinned = plan_of(job);
  const auto is_core = [](const Stage& stage) { return stage.query.operation != "copy@1"; };
  const auto core = std::ranges::find_if(unpinned.stages, is_core);
  std::vector<Job> jobs;
  for (const auto& descriptor :
       builtin_catalog().implementations(core == unpinned.stages.end() ? "copy@1" : core->query.operation)) {
    Job pinned = job;
    pinned.demands.descriptor = descriptor->id;
    if (uses(plan_of(pinned), descriptor->id)) jobs.push_back(std::move(pinned));
  }
  REQUIRE(!jobs.empty());
  return jobs;
}

HostTensor tensor_of(const View& view, const std::function<std::uint32_t(const Extents&)>& bits_at) {
  HostTensor tensor{Bytes(view.bytes().end, std::byte{0xff}), view};
  for_each_index(channel_extents(view),
                 [&](const Extents& index) { reference::store(tensor.bytes, view, index, bits_at(index)); });
  return tensor;
}

HostTensor tensor_of(const View& view, const std::vector<double>& values) {
  auto next = values.begin();
  REQUIRE(std::ssize(values) == reference::count_of(channel_extents(view)));
  return tensor_of(view, [&](const Extents&) { return reference::encode(*next++, view.dtype); });
}

HostTensor random_tensor(const View& view, Random& random, DType narrowed_to) {
  const bool narrows = !is_floating(narrowed_to) &&
                       (is_floating(view.dtype) || range_of(narrowed_to).second < range_of(view.dtype).second);
  const std::pair range = range_of(narrows ? narrowed_to : view.dtype);
  const std::int64_t alpha_channel = view.straight_alpha ? channel_extents(view)[Axis::c] - 1 : -1;
  return tensor_of(view, [&](const Extents& index) {
    double value = random.real(range.first, range.second);
    if (index[Axis::c] == alpha_channel) value = random.one_in(3) ? 0 : std::abs(value);
    return reference::encode(view.dtype == DType::f16 ? std::clamp(value, -65504.0, 65504.0) : value, view.dtype);
  });
}

std::vector<HostTensor> random_inputs(const Job& job) {
  Random random("inputs");
  std::vector<HostTensor> inputs;
  for (const View& view : job.inputs) inputs.push_back(random_tensor(on_host(view), random, job.output.dtype));
  return inputs;
}

std::vector<double> values_of(const HostTensor& tensor) {
  std::vector<double> values;
  for_each_index(channel_extents(tensor.view), [&](const Extents& index) {
    values.push_back(reference::decode(reference::load(array_of(tensor), index), tensor.view.dtype));
  });
  return values;
}

HostTensor launch(const Job& job, const std::vector<HostTensor>& inputs) {
  Server& server = server_for(job);
  const std::int64_t guard = job.exact_buffers ? 0 : guard_size;
  const HostTensor before = surrounded(held_by(job, inputs), job.output, guard);
  Signature signature{.demands = job.demands};
  std::vector<Tensor> tensors;
  for (const HostTensor& input : inputs) {
    const View& wanted = job.inputs.at(tensors.size());
    tensors.push_back(uploaded(server, surrounded(input, wanted, guard), wanted));
    signature.inputs.push_back(tensors.back().view);
  }
  Tensor output = uploaded(server, before, job.output);
  if (job.in_place) output.buffer = tensors.front().buffer;
  signature.output = output.view;

  INFO(describe(job));
  const Prepared prepared = server.prepare(job.steps, signature);
  INFO(prepared.program().explanation());
  server.launch(prepared, tensors, output);
  HostTensor after = before;
  if (job.output.is_image()) {
    after.bytes = server.download({output.buffer, whole_image_of(job.output)}).bytes;
  } else {
    server.read(output.buffer, 0, after.bytes);
  }
  check_surroundings(before, after);
  return after;
}

HostTensor check(const Job& job, const std::vector<HostTensor>& inputs) {
  const HostTensor output = launch(job, inputs);
  const HostTensor held = held_by(job, inputs);
  std::vector<reference::Array> arrays(inputs.size());
  std::ranges::transform(inputs, job.inputs, arrays.begin(), array_for);
  const reference::Verdict verdict =
      reference::Oracle(job.steps, arrays, array_for(held, job.output)).check(array_for(output, job.output));

  INFO(describe(job), "\n", plan_of(job).explanation(), verdict.first_wrong, "of ", verdict.checked);
  CHECK(verdict.wrong == 0);
  WARN(verdict.unbounded <= verdict.checked / 2);
  return output;
}

HostTensor check(const Job& job) { return check(job, random_inputs(job)); }

void check_against_general(const Job& job) {
  const std::vector<HostTensor> inputs = random_inputs(job);
  const Job general = on_each_descriptor({job.steps, job.inputs, job.output}).back();
  const std::vector<double> expected = values_of(launch(general, inputs));
  const std::vector<double> got = values_of(launch(job, inputs));
  const auto first_difference = std::ranges::mismatch(expected, got).in1 - expected.begin();
  INFO(describe(job), "\n", plan_of(job).explanation(), "against\n", plan_of(general).explanation());
  CHECK(first_difference == std::ssize(expected));
}

}  // namespace kerncat::test
