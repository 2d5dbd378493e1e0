#include "pipelines/batch.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

namespace kerncat::test {
namespace {

struct Outcome {
  Program program;
  std::vector<HostTensor> inputs;
  HostTensor held;
  HostTensor output;
};

Outcome outcome_of(const Pipeline& steps, const Signature& signature, Server& server) {
  const Prepared prepared = server.prepare(steps, signature);
  Outcome outcome{prepared.program(), random_tensors(signature.inputs),
                  random_tensors({prepared.program().output}).front()};
  const Tensor output = server.upload(outcome.held);
  server.launch(prepared, uploaded(outcome.inputs, server), output);
  outcome.output = outcome.held;
  server.read(output.buffer, 0, outcome.output.bytes);
  return outcome;
}

/// One row of a batch as a job of its own.
struct Single {
  Pipeline steps;
  std::vector<HostTensor> inputs;
};

Single single_of(const Pipeline& steps, const Signature& signature, const Outcome& outcome, std::int64_t n) {
  Single single{.inputs = outcome.inputs};
  std::span rest(steps.steps());
  if (!rest.empty() && rest.front().operation == "yuv") {
    single.steps.then(rest.front());
    rest = rest.subspan(1);
  }
  if (signature.is_batch) {
    const std::int64_t planes = std::ssize(outcome.inputs) / outcome.output.view.extent(Axis::n);
    single.inputs.assign(outcome.inputs.begin() + n * planes, outcome.inputs.begin() + (n + 1) * planes);
  } else {
    const Box& box = signature.boxes.at(n);
    single.steps.then(fmt::format("crop:size={}x{}:x={}:y={}", box.width, box.height, box.x, box.y));
    if (box.flip_x) single.steps.then("flip:axis=x");
    if (box.flip_y) single.steps.then("flip:axis=y");
  }
  for (const Step& step : rest) single.steps.then(step);
  if (outcome.output.view.dtype == DType::u16 && single.inputs.front().view.dtype == DType::u8) {
    single.steps.then("convert:dtype=u16:scale=257");
  }
  return single;
}

}  // namespace

std::vector<View> views_of(std::initializer_list<std::string_view> texts) {
  std::vector<View> views(texts.size());
  std::ranges::transform(texts, views.begin(), View::parse);
  return views;
}

std::vector<HostTensor> random_tensors(const std::vector<View>& views) { return random_inputs({.inputs = views}); }

std::vector<Tensor> uploaded(const std::vector<HostTensor>& tensors, Server& server) {
  std::vector<Tensor> result(tensors.size());
  std::ranges::transform(tensors, result.begin(), [&](const HostTensor& host) { return server.upload(host); });
  return result;
}

reference::Array row_of(const HostTensor& batch, std::int64_t n) {
  return {batch.bytes, batch.view.cropped(Axis::n, n, 1)};
}

Program check_batch(const Pipeline& steps, const Signature& signature, Server& server) {
  const Outcome outcome = outcome_of(steps, signature, server);
  INFO(outcome.program.explanation());
  for (std::int64_t n = 0; n < outcome.output.view.extent(Axis::n); ++n) {
    const Single single = single_of(steps, signature, outcome, n);
    std::vector<reference::Array> arrays(single.inputs.size());
    std::ranges::transform(single.inputs, arrays.begin(), array_of);
    const reference::Verdict verdict =
        reference::Oracle(single.steps, arrays, row_of(outcome.held, n)).check(row_of(outcome.output, n));
    INFO("row ", n, " from ", describe(single.inputs.front().view), "\n", verdict.first_wrong, "of ", verdict.checked);
    CHECK(verdict.wrong == 0);
    CHECK(verdict.unbounded <= verdict.checked / 2);
  }
  return outcome.program;
}

Program check_batch_against_singles(const Pipeline& steps, const Signature& signature) {
  const Outcome outcome = outcome_of(steps, signature, quick_server());
  INFO(outcome.program.explanation());
  for (std::int64_t n = 0; n < outcome.output.view.extent(Axis::n); ++n) {
    const Single single = single_of(steps, signature, outcome, n);
    const reference::Array row = row_of(outcome.output, n);
    Job job{single.steps, {}, View::with_extents(row.view.dtype, row.view.layout, row.view.extents())};
    for (const HostTensor& input : single.inputs) job.inputs.push_back(input.view);
    INFO("row ", n, " from ", describe(job.inputs.front()));
    CHECK((values_of(launch(job, single.inputs)) == values_of({outcome.output.bytes, row.view})));
  }
  return outcome.program;
}

HostTensor check_fused(const Job& job) {
  const Program program = plan_of(job);
  INFO(program.explanation());
  CHECK(program.stages.size() == 1);
  return check(job);
}

}  // namespace kerncat::test
