#include "tune.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device.hpp"
#include "json_output.hpp"
#include "kerncat/internal/fail.hpp"
#include "kerncat/tune.hpp"
#include "tuning/variants.hpp"

namespace kerncat::cli {
namespace {

Json tuned_json(const TunedStage& stage) {
  Json json{{"shape_class", stage.shape_class},
            {"record", stage.record ? Json::parse(stage.record->json()) : Json()},
            {"candidates", Json::array()}};
  for (const auto& [descriptor, tile, is_estimate, is_finalist, microseconds, fault] : stage.candidates) {
    Json entry{{"descriptor", descriptor},
               {"tile", Json::object()},
               {"estimate", is_estimate},
               {"finalist", is_finalist},
               {"device_us", microseconds}};
    for (const auto& [name, value] : tile) entry["tile"][name] = std::get<std::int64_t>(value);
    if (!fault.empty()) entry["fault"] = fault;
    json["candidates"].push_back(std::move(entry));
  }
  return json;
}

std::string tuned_text(const TunedStage& stage, bool is_stored) {
  Table table("><<");
  for (const auto& [descriptor, tile, is_estimate, is_finalist, microseconds, fault] : stage.candidates) {
    if (!is_finalist && fault.empty()) continue;
    table.add({fault.empty() ? fmt::format("{:.1f} µs", microseconds) : "FAILED", tuning::label_of(descriptor, tile),
               is_estimate ? "the estimate" : fault});
  }
  std::string verdict = fmt::format("None leads the estimate by {:g}%, so it stands.", 100 * least_tuning_lead);
  if (const auto& record = stage.record) {
    verdict = fmt::format("{} {}, which takes {:.1f}% less time.", is_stored ? "Stored" : "Would store",
                          tuning::label_of(record->descriptor, record->tile),
                          100 * (1 - record->microseconds / record->estimate_microseconds));
  }
  return fmt::format("\n{}\n{}Tried {}. {}", stage.shape_class, table.text("  "), stage.candidates.size(), verdict);
}

}  // namespace

Exit tune(const Catalog& catalog, const TuneCommand& command) {
  const Pipeline pipeline = command.work.pipeline();
  const Signature signature = signature_of(command.inputs, command.output, command.work);
  if (!command.dry_run && default_cache_folder().empty()) {
    fail(ErrorCode::io,
         "there is nowhere to store a record: set XDG_CACHE_HOME to an absolute path, or give --dry-run");
  }
  Server server = open_device(command.device, catalog);
  const std::vector<TunedStage> stages = kerncat::tune(server, pipeline, signature, {.dry_run = command.dry_run});

  Json report{{"device", server.profile().name}, {"stages", Json::array()}};
  std::string text = fmt::format("{} on {}", fmt::join(command.inputs, ", "), server.profile().name);
  bool sound = true;
  for (const TunedStage& stage : stages) {
    report["stages"].push_back(tuned_json(stage));
    text += '\n' + tuned_text(stage, !command.dry_run);
    sound = sound && stage.candidates.back().fault.empty();
  }
  command.json ? print_json(report, -1) : print(text);
  return sound ? Exit::done : Exit::failed;
}

}  // namespace kerncat::cli
