#include "kerncat/match.hpp"

#include <algorithm>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/text.hpp"
#include "trial.hpp"

namespace kerncat {
namespace {

using Candidates = std::span<const std::shared_ptr<const Descriptor>>;

/// The pinned descriptor, whatever its operation; none if nothing is pinned.
Candidates pinned(const Catalog& catalog, const Query& query) {
  const std::string& id = query.demands.descriptor;
  if (id.empty()) return {};
  const Candidates found = std::ranges::equal_range(catalog.descriptors(), std::string_view(id), {},
                                                    [](const auto& each) { return std::string_view(each->id); });
  if (found.empty()) refuse("the catalog has no descriptor '{}' to pin", printable(id));
  return found;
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

Resolution try_all(Trial& trial, Candidates candidates) {
  Resolution result;
  for (const auto& descriptor : candidates) {
    Rejection rejection;
    std::optional<Plan> plan = trial.run(descriptor, &rejection);
    if (!plan) {
      result.rejections.push_back(std::move(rejection));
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

std::string Resolution::explanation() const {
  std::string text = plan ? fmt::format("{} matches\n", plan->descriptor->id) : "no descriptor matches\n";
  for (const Rejection& rejection : rejections) text += fmt::format("  {}\n", rejection.text());
  return text;
}

Resolution resolve(const Catalog& catalog, const Query& query, const DeviceProfile& profile) {
  const Request request(catalog, query, profile);
  const Candidates pin = pinned(catalog, query);
  const Candidates candidates = catalog.implementations(request.operation_id);
  Trial trial(request);
  if (!pin.empty()) return try_all(trial, pin);
  auto [general, exact] = catalog.shortlist(request.operation_id, query.inputs.front().view);
  while (!general.empty() || !exact.empty()) {
    auto& better = exact.empty() || (!general.empty() && general.front() < exact.front()) ? general : exact;
    if (std::optional<Plan> plan = trial.run(candidates[better.front()], nullptr)) return {.plan = std::move(plan)};
    better = better.subspan(1);
  }
  return try_all(trial, candidates);
}

Resolution explain(const Catalog& catalog, const Query& query, const DeviceProfile& profile) {
  const Request request(catalog, query, profile);
  const Candidates pin = pinned(catalog, query);
  const bool pins_another_operation = !pin.empty() && pin[0]->operation != request.operation_id;
  Trial trial(request);
  return try_all(trial, pins_another_operation ? pin : catalog.implementations(request.operation_id));
}

}  // namespace kerncat
