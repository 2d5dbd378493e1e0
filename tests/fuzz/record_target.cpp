#include <algorithm>

#include "kerncat/builtin.hpp"
#include "kerncat/error.hpp"
#include "planning.hpp"

namespace kerncat::fuzz {
namespace {

struct Tuned {
  std::string command_line;
  TuningRecord record;
};

/// A record for each stage of the sample steps, that picks the last value of each tunable name.
const std::vector<Tuned>& tuned_samples() {
  static const auto samples = [] {
    const Catalog& catalog = builtin_catalog();
    std::vector<Tuned> list;
    for (const std::string& line : command_lines()) {
      for (const Stage& stage : checked_plan(catalog, line, typical_profile()).stages) {
        const Descriptor& descriptor = *stage.resolution.plan.value().descriptor;
        TuningRecord record{.device = typical_profile().name,
                            .catalog_version = catalog.version(descriptor.operation),
                            .shape_class = shape_class(stage.query),
                            .descriptor = descriptor.id,
                            .microseconds = 9.5,
                            .estimate_microseconds = 12};
        for (const auto& [name, values] : descriptor.tunable) record.tile[name] = values.back();
        list.push_back({line, std::move(record)});
      }
    }
    return list;
  }();
  return samples;
}

void check_record(std::string_view input) {
  const TuningRecord record = TuningRecord::parse(input);
  require(TuningRecord::parse(record.json()) == record, "a record reads back from its JSON");
  const auto sample =
      std::ranges::find(tuned_samples(), record.shape_class, [](const Tuned& each) { return each.record.shape_class; });
  if (sample == tuned_samples().end()) return;
  try {
    const Program program =
        checked_plan(builtin_catalog().with_records({&record, 1}), sample->command_line, typical_profile());
    require(static_cast<bool>(program), "no record keeps steps from matching");
  } catch (const Error& error) {
    require(false, std::string("no record makes steps an error: ") + error.what());
  }
}

Texts record_seeds() {
  Texts texts;
  for (const Tuned& sample : tuned_samples()) texts.push_back(sample.record.json());
  return texts;
}

}  // namespace

const Target record_target{"record", record_seeds, check_record};

}  // namespace kerncat::fuzz
