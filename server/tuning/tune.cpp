#include "kerncat/tune.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "kerncat/internal/fail.hpp"
#include "record_folder.hpp"
#include "variants.hpp"

namespace kerncat {
namespace tuning {
namespace {

/// The fastest of hundreds of brief timings is partly the luckiest, so a few meet the estimate again.
constexpr std::size_t finalist_count = 4;
constexpr std::size_t final_rounds = 9;
constexpr std::chrono::milliseconds final_round{4};

/// On a noisy device a median can lead by chance. Chance wins this many of the rounds once in fifty times.
constexpr std::ptrdiff_t least_rounds_won = 8;

using Rounds = std::array<double, final_rounds>;

double median_of(Rounds values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The default, and then the fastest of the other sound variants.
std::vector<Variant*> finalists_among(std::vector<Variant>& variants) {
  std::vector<Variant*> field{&*std::ranges::find_if(variants, &Variant::is_default)};
  for (Variant& variant : variants) {
    if (variant.is_sound() && !variant.is_default && field.size() <= finalist_count) field.push_back(&variant);
  }
  return field;
}

/// Times the finalists by turns, so that a drift of the clock reaches all alike. Returns the fastest that leads the
/// first by enough, if any does.
const Variant* run_final(Testbed& testbed, const std::vector<Variant*>& field) {
  if (field.size() == 1) return nullptr;

  testbed.warm_up(field[0]->prepared.value());
  std::vector<Rounds> times(field.size());
  for (std::size_t round = 0; round < final_rounds; ++round) {
    for (std::size_t turn = 0; turn < field.size(); ++turn) {
      const std::size_t i = (round + turn) % field.size();
      const Testbed::Microseconds expected(field[i]->microseconds);
      times[i][round] = testbed.time_round(field[i]->prepared.value(), final_round, expected).count();
    }
  }
  const Variant* winner = nullptr;
  for (std::size_t i = 0; i < field.size(); ++i) {
    field[i]->microseconds = median_of(times[i]);
    Rounds leads{};
    std::ranges::transform(times[i], times[0], leads.begin(), [](double own, double base) { return base - own; });
    const bool leads_enough = field[i]->microseconds > 0 &&
                              median_of(leads) >= least_tuning_lead * field[0]->microseconds &&
                              std::ranges::count_if(leads, [](double lead) { return lead > 0; }) >= least_rounds_won;
    if (leads_enough && (winner == nullptr || field[i]->microseconds < winner->microseconds)) winner = field[i];
  }
  return winner;
}

std::vector<Candidate> candidates_of(const std::vector<Variant>& variants, const std::vector<Variant*>& finalists) {
  std::vector<Candidate> candidates;
  for (const Variant& variant : variants) {
    const auto [off, tolerable] = variant.difference;
    candidates.push_back({.descriptor = variant.demands.descriptor,
                          .tile = variant.demands.tile,
                          .is_estimate = variant.is_default,
                          .is_finalist = std::ranges::count(finalists, &variant) != 0,
                          .microseconds = variant.microseconds,
                          .fault = tolerable ? variant.error : fmt::format("its output differs by up to {:.3g}", off)});
  }
  std::ranges::sort(candidates, {}, [](const Candidate& one) {
    return std::tuple(!one.fault.empty(), !one.is_finalist, one.microseconds);
  });
  return candidates;
}

/// Tries each candidate as the record that it would become. So it runs beside the other stages, and in the route, that
/// later queries will get.
class Tuner {
 public:
  Tuner(Server& server, const Pipeline& pipeline, const Signature& signature)
      : server_(server),
        pipeline_(pipeline),
        signature_(signature),
        narrowing_(std::exchange(signature_.demands, {})),
        catalog_(server.catalog()),
        records_(catalog_.records().begin(), catalog_.records().end()) {}

  /// What runs when there is no record.
  [[nodiscard]] Program estimate() const {
    Program program = plan(catalog_.with_records({}), pipeline_, signature_, server_.profile());
    if (!program) fail(ErrorCode::no_match, "{}", program.explanation());
    const Descriptor* pinned = catalog_.find_descriptor(narrowing_.descriptor);
    const auto binds = [&](const Stage& stage) {
      return pinned != nullptr && stage.query.operation == pinned->operation;
    };
    if (!narrowing_.descriptor.empty() && std::ranges::none_of(program.stages, binds)) {
      refuse("{:?} is pinned, but is no descriptor of a stage's operation", narrowing_.descriptor);
    }
    return program;
  }

  [[nodiscard]] bool concerns(const Query& query) const {
    const Descriptor* pinned = catalog_.find_descriptor(narrowing_.descriptor);
    return pinned == nullptr || pinned->operation == query.operation;
  }

  TunedStage tune(const Stage& stage, Testbed& testbed) {
    TuningRecord record{server_.profile().name, server_.profile().driver, catalog_.version(stage.query.operation),
                        shape_class(stage.query)};
    std::erase_if(records_, [&](const TuningRecord& old) { return old.shape_class == record.shape_class; });
    const Program standard = plan(catalog_.with_records(records_), pipeline_, signature_, server_.profile());
    std::vector<Variant> variants = variants_of(catalog_, {stage.query.operation}, narrowing_, standard,
                                                [&](const Demands& demands) { return plan_with(record, demands); });
    measure(server_, testbed, variants);
    const std::vector<Variant*> finalists = finalists_among(variants);
    Variant& estimate = *finalists.front();
    estimate.demands = {stage.resolution.plan.value().descriptor->id};

    const Variant* winner = run_final(testbed, finalists);
    if (winner == nullptr) return {record.shape_class, candidates_of(variants, finalists)};
    record.descriptor = winner->demands.descriptor;
    record.tile = winner->demands.tile;
    record.microseconds = winner->microseconds;
    record.estimate_microseconds = estimate.microseconds;
    records_.push_back(record);
    return {record.shape_class, candidates_of(variants, finalists), record};
  }

  [[nodiscard]] const std::vector<TuningRecord>& records() const { return records_; }

 private:
  [[nodiscard]] std::optional<Program> plan_with(TuningRecord record, const Demands& demands) const {
    record.descriptor = demands.descriptor;
    record.tile = demands.tile;
    std::vector<TuningRecord> records = records_;
    records.push_back(record);
    Program program = plan(catalog_.with_records(records), pipeline_, signature_, server_.profile());
    const auto follows_it = [&](const Stage& stage) {
      const auto& [plan, rejections, basis, remark] = stage.resolution;
      return plan && basis == Basis::measured && shape_class(stage.query) == record.shape_class &&
             demands.threadgroup.value_or(plan->threadgroup) == plan->threadgroup;
    };
    if (!program || std::ranges::none_of(program.stages, follows_it)) return std::nullopt;
    return program;
  }

  Server& server_;
  const Pipeline& pipeline_;
  Signature signature_;
  Demands narrowing_;
  Catalog catalog_;
  std::vector<TuningRecord> records_;
};

}  // namespace
}  // namespace tuning

std::vector<TunedStage> tune(Server& server, const Pipeline& pipeline, const Signature& signature,
                             const TuneOptions& options) {
  tuning::Tuner tuner(server, pipeline, signature);
  const Program estimate = tuner.estimate();
  const tuning::RecordFolder folder(options.dry_run ? "" : server.cache_folder(), server.profile());
  folder.make();  // Fails now, if it will, rather than after the timing.
  tuning::Testbed testbed(server, estimate, options.timer);

  std::vector<TunedStage> tuned;
  for (const Stage& stage : estimate.stages) {
    const bool is_done = std::ranges::count(tuned, shape_class(stage.query), &TunedStage::shape_class) != 0;
    if (is_done || !tuner.concerns(stage.query)) continue;
    const TunedStage& outcome = tuned.emplace_back(tuner.tune(stage, testbed));
    outcome.record ? folder.store(*outcome.record) : folder.remove(outcome.shape_class);
  }
  if (!options.dry_run) server.set_catalog(server.catalog().with_records(tuner.records()));
  return tuned;
}

}  // namespace kerncat
