#include "variants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace kerncat::cli {
namespace {

/// A name that is left out takes the manifest's own value, which `tunable` need not list. It comes after the listed
/// ones, so that of two tiles that mean the same, the first is the one that says more.
std::vector<Values> tiles_of(const Descriptor& descriptor, const Values& fixed) {
  std::vector<Values> tiles{fixed};
  for (const auto& [name, values] : descriptor.tunable) {
    if (fixed.contains(name)) continue;
    std::vector<Values> longer;
    for (const Values& tile : tiles) {
      for (const std::int64_t value : values) longer.emplace_back(tile)[name] = value;
      longer.push_back(tile);
    }
    tiles = std::move(longer);
  }
  return tiles;
}

/// Text that is equal for programs that make the device do the same.
std::string fingerprint(const Program& program) {
  std::string text;
  const auto add_block = [&](const Block& block) {
    text.append(reinterpret_cast<const char*>(block.bytes.data()), block.bytes.size());
  };
  for (const Stage& stage : program.stages) {
    if (!stage.resolution.plan) continue;
    const Plan& plan = *stage.resolution.plan;
    text += plan.descriptor->id;
    for (const auto& [id, bits] : plan.constants) text += fmt::format(" {}={}", id, bits);
    add_block(plan.parameter_block);
    for (const Dispatch& dispatch : plan.dispatches) {
      text += fmt::format(" {} ", fmt::join(dispatch.grid, "x"));
      add_block(dispatch.push_constants);
    }
  }
  return text;
}

}  // namespace

std::vector<Variant> variants_of(const Catalog& catalog, const Pipeline& pipeline, const Signature& signature,
                                 const DeviceProfile& profile) {
  const Program chosen = plan(catalog, pipeline, signature, profile);
  std::set<std::string> operations;
  for (const Stage& stage : chosen.stages) operations.insert(stage.query.operation);

  const Demands& fixed = signature.demands;
  std::vector<Variant> variants;
  std::set<std::string> seen;
  const auto consider = [&](const Demands& demands) {
    const Program program = plan(catalog, pipeline, {signature.inputs, signature.output, demands}, profile);
    if (!program) return;
    const std::string print = fingerprint(program);
    if (seen.insert(print).second) variants.push_back({demands, print == fingerprint(chosen)});
  };
  for (const std::string& operation : operations) {
    for (const auto& descriptor : catalog.implementations(operation)) {
      if (!fixed.descriptor.empty() && descriptor->id != fixed.descriptor) continue;
      for (const Values& tile : tiles_of(*descriptor, fixed.tile)) consider({descriptor->id, fixed.threadgroup, tile});
    }
  }
  consider(fixed);  // Stages of one operation may each have a descriptor of their own, which no pin gives.
  return variants;
}

}  // namespace kerncat::cli
