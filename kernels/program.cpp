#include "kerncat/program.hpp"

#include <algorithm>
#include <utility>

#include "fuse.hpp"
#include "kerncat/internal/fail.hpp"
#include "schedule.hpp"

namespace kerncat {
namespace {

void for_each_operand(const Query& query, auto visit) {
  for (const auto* operands : {&query.inputs, &query.outputs, &query.extras}) {
    for (const Operand& operand : *operands) {
      if (!operand.data) visit(operand, operands == &query.outputs);
      if (!operand.pointees) continue;
      for (const Operand& pointee : *operand.pointees) visit(pointee, false);
    }
  }
}

std::string source_text(const Query& query) {
  const View& source = query.inputs.front().view;
  const auto count = query.facts.find("image_count");
  if (count == query.facts.end()) return source.text();
  return fmt::format("ragged {} batch of {}", name_of(source.dtype), text_of(count->second));
}

/// Works out what the stages ask of the scratch and output buffers.
Program completed(Program program) {
  for (const Stage& stage : program.stages) {
    if (stage.resolution) program.scratch_size = std::max(program.scratch_size, stage.resolution.plan->scratch_size);
    for_each_operand(stage.query, [&](const Operand& operand, bool is_output) {
      if (operand.buffer == scratch_buffer)
        program.scratch_size = std::max(program.scratch_size, operand.view.bytes().end);
      if (operand.buffer == output_buffer && !is_output) program.reads_output = true;
    });
  }
  return program;
}

}  // namespace

Program::operator bool() const {
  return std::ranges::all_of(stages, [](const Stage& stage) { return stage.resolution.plan.has_value(); });
}

std::string Program::explanation() const {
  std::string text;
  int number = 0;
  for (const Stage& stage : stages) {
    const Query& query = stage.query;
    const std::string work = fmt::format(
        "{} ({} -> {})", stage.steps.empty() ? query.operation : fmt::format("{}", fmt::join(stage.steps, " + ")),
        source_text(query), query.outputs.front().view.text());
    if (!stage.resolution) return fmt::format("nothing matches {}\n{}", work, stage.resolution.explanation());
    const Plan& plan = *stage.resolution.plan;
    std::string notes = plan.transfers();
    if (!notes.empty()) notes.insert(0, "; ");
    notes.insert(0, "; " + stage.resolution.grounds());
    if (!stage.split.empty()) notes += "; split: " + stage.split;
    for (std::size_t k = 0; k <= plan.then.size(); ++k) {
      const Plan& kernel = k == 0 ? plan : plan.then[k - 1];
      for (std::size_t i = 0; i < kernel.dispatches.size(); ++i) {
        text += fmt::format("dispatch {}: {} runs {}, {} groups of {}", ++number, plan.descriptor->id, work,
                            fmt::join(kernel.dispatches[i].grid, "x"), fmt::join(kernel.threadgroup, "x"));
        if (!plan.then.empty()) text += ", in " + kernel.descriptor->module->name;
        if (kernel.dispatches.size() > 1) text += fmt::format(", pass {} of {}", i + 1, kernel.dispatches.size());
        text += std::exchange(notes, "") + '\n';
      }
    }
  }
  for (std::size_t i = 0; i < letterboxes.size(); ++i)
    text += fmt::format("letterbox {}: {}\n", i + 1, letterboxes[i].text());
  return text;
}

Program plan(const Catalog& catalog, const Pipeline& pipeline, const Signature& signature,
             const DeviceProfile& profile) {
  Fused fused = fuse(catalog, pipeline, signature);
  Program program{.inputs = signature.inputs, .output = fused.output, .letterboxes = std::move(fused.letterboxes)};
  program.stages = schedule(catalog, std::move(fused), signature.demands, profile);
  return completed(std::move(program));
}

Program plan(const Catalog& catalog, const Query& query, const DeviceProfile& profile) {
  if (query.inputs.empty() || query.outputs.size() != 1 || query.outputs.front().buffer != output_buffer) {
    refuse("a query to launch needs an input, and one output that is in the output buffer");
  }
  Program program{.stages = {{.query = query, .resolution = resolve(catalog, query, profile)}},
                  .output = query.outputs.front().view};
  if (!program.output.has_distinct_elements()) refuse("output: its strides put two elements in the same bytes");
  for_each_operand(query, [&](const Operand& operand, bool /*is_output*/) {
    if (operand.buffer < first_input_buffer) return;
    const auto index = static_cast<std::size_t>(operand.buffer - first_input_buffer);
    if (index > program.inputs.size())
      refuse("operand {} is in input {}, but none before it is in input {}", operand.name, index, index - 1);
    if (index == program.inputs.size()) program.inputs.push_back(operand.view);
  });
  return completed(std::move(program));
}

}  // namespace kerncat
