#include "kerncat/match.hpp"

#include <algorithm>
#include <array>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/text.hpp"
#include "trial.hpp"

namespace kerncat {
namespace {

using Candidates = std::span<const std::shared_ptr<const Descriptor>>;

/// The descriptor with this id, whatever its operation, or none.
Candidates with_id(const Catalog& catalog, std::string_view id) {
  return std::ranges::equal_range(catalog.descriptors(), id, {},
                                  [](const auto& each) { return std::string_view(each->id); });
}

/// None if nothing is pinned.
Candidates pinned(const Catalog& catalog, const Query& query) {
  const std::string& id = query.demands.descriptor;
  if (id.empty()) return {};
  const Candidates found = with_id(catalog, id);
  if (found.empty()) refuse("the catalog has no descriptor '{}' to pin", printable(id));
  return found;
}

const TuningRecord* record_for(const Catalog& catalog, const Request& request) {
  if (catalog.records().empty() || !request.tile.empty()) return nullptr;
  const std::string wanted = shape_class(request.query);
  for (const TuningRecord& record :
       std::ranges::equal_range(catalog.records(), wanted, {}, &TuningRecord::shape_class)) {
    if (record.device == request.profile.name && record.driver == request.profile.driver) return &record;
  }
  return nullptr;
}

/// Has a plan if a tuning record gives one. A record is only advice: its kernel meets every condition, as any other.
Resolution follow_record(const Catalog& catalog, const Request& request) {
  const std::string& pin = request.query.demands.descriptor;
  Resolution result{.basis = pin.empty() ? Basis::estimated : Basis::pinned};
  const TuningRecord* record = record_for(catalog, request);
  if (record == nullptr || (!pin.empty() && pin != record->descriptor)) return result;
  const Candidates recorded = with_id(catalog, record->descriptor);
  if (recorded.empty() || record->catalog_version != catalog.version(request.operation_id)) {
    result.remark = "its tuning record is for another version of the catalog";
    return result;
  }
  Request tiled = request;
  tiled.choose_tile(record->tile);
  Rejection rejection;
  result.plan = Trial(tiled).run(recorded.front(), &rejection);
  if (!result.plan) {
    result.remark = "its tuning record does not apply, as " + rejection.text();
    return result;
  }
  result.basis = Basis::measured;
  for (const auto& [name, value] : tiled.tile) result.remark += fmt::format("{}={}, ", name, value);
  result.remark +=
      fmt::format("{:.1f} µs against the estimate's {:.1f}", record->microseconds, record->estimate_microseconds);
  return result;
}

Rejection outranked(const Descriptor& loser, const Descriptor& winner) {
  std::string got = "an equal rank and a later id";
  if (loser.priority != winner.priority) {
    got = fmt::format("priority {} against {}", loser.priority, winner.priority);
  } else if (loser.specialization->specificity != winner.specialization->specificity) {
    got = "the same priority and a less specific match";
  }
  return {loser.id, "rank", fmt::format("must be above that of {}", winner.id), got};
}

/// Goes on from what `follow_record` found.
Resolution try_all(Resolution result, Trial& trial, Candidates candidates) {
  const bool is_measured = result.basis == Basis::measured;
  for (const auto& descriptor : candidates) {
    if (result.plan && descriptor->id == result.plan->descriptor->id) continue;
    Rejection rejection;
    std::optional<Plan> plan = trial.run(descriptor, &rejection);
    if (!plan) {
      result.rejections.push_back(std::move(rejection));
    } else if (is_measured) {
      result.rejections.push_back(
          {descriptor->id, "measured time", "must be the least", "a tuning record for another"});
    } else if (result.plan) {
      result.rejections.push_back(outranked(*descriptor, *result.plan->descriptor));
    } else {
      result.plan = std::move(plan);
    }
  }
  if (candidates.empty()) {
    result.rejections.push_back(
        {"catalog", "operation", "must be one that a descriptor implements", printable(trial.request().operation_id)});
  }
  return result;
}

}  // namespace

std::string Rejection::text() const { return fmt::format("{}: {} {}, got {}", descriptor, field, needs, got); }

std::string_view name_of(Basis basis) {
  return std::array{"estimated", "measured", "pinned"}.at(static_cast<std::size_t>(basis));
}

std::string Resolution::grounds() const {
  return fmt::format("{}{}{}", name_of(basis), remark.empty() ? "" : ": ", remark);
}

std::string Resolution::explanation() const {
  std::string text =
      plan ? fmt::format("{} matches ({})\n", plan->descriptor->id, grounds()) : "no descriptor matches\n";
  for (const Rejection& rejection : rejections) text += fmt::format("  {}\n", rejection.text());
  return text;
}

Resolution resolve(const Catalog& catalog, const Query& query, const DeviceProfile& profile) {
  const Request request(catalog, query, profile);
  const Candidates pin = pinned(catalog, query);
  const Candidates candidates = catalog.implementations(request.operation_id);
  Resolution result = follow_record(catalog, request);
  if (result) return result;
  Trial trial(request);
  if (!pin.empty()) return try_all(std::move(result), trial, pin);
  auto [general, exact] = catalog.shortlist(request.operation_id, query.inputs.front().view);
  while (!general.empty() || !exact.empty()) {
    auto& better = exact.empty() || (!general.empty() && general.front() < exact.front()) ? general : exact;
    result.plan = trial.run(candidates[better.front()], nullptr);
    if (result) return result;
    better = better.subspan(1);
  }
  return try_all(std::move(result), trial, candidates);
}

Resolution explain(const Catalog& catalog, const Query& query, const DeviceProfile& profile) {
  const Request request(catalog, query, profile);
  const Candidates pin = pinned(catalog, query);
  const bool pins_another_operation = !pin.empty() && pin[0]->operation != request.operation_id;
  Trial trial(request);
  return try_all(follow_record(catalog, request), trial,
                 pins_another_operation ? pin : catalog.implementations(request.operation_id));
}

}  // namespace kerncat
