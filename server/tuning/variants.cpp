#include "variants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "kerncat/internal/fail.hpp"
#include "parallel.hpp"

namespace kerncat::tuning {
namespace {

constexpr std::size_t max_tiles = 100'000;
constexpr std::chrono::milliseconds brief_round{1};

/// A name that is left out takes the manifest's own value, which `tunable` need not list. It comes after the listed
/// ones, so that of two tiles that mean the same, the first is the one that says more.
std::vector<Values> tiles_of(const Descriptor& descriptor, const Values& fixed) {
  std::vector<Values> tiles{fixed};
  for (const auto& [name, values] : descriptor.tunable) {
    if (fixed.contains(name)) continue;
    if (tiles.size() * (values.size() + 1) > max_tiles) {
      refuse("{} has more than {} tiles to try: demand a value for some of its tunable names", descriptor.id,
             max_tiles);
    }
    std::vector<Values> longer;
    for (const Values& tile : tiles) {
      for (const std::int64_t value : values) longer.emplace_back(tile)[name] = value;
      longer.push_back(tile);
    }
    tiles = std::move(longer);
  }
  return tiles;
}

void add_fingerprint(std::string& text, const Plan& plan) {
  const auto add_block = [&](const Block& block) {
    text.append(reinterpret_cast<const char*>(block.bytes.data()), block.bytes.size());
  };
  text += plan.descriptor->id;
  for (const auto& [id, bits] : plan.constants) text += fmt::format(" {}={}", id, bits);
  add_block(plan.parameter_block);
  for (const Dispatch& dispatch : plan.dispatches) {
    text += fmt::format(" {} ", fmt::join(dispatch.grid, "x"));
    add_block(dispatch.push_constants);
  }
  for (const Plan& next : plan.then) add_fingerprint(text, next);
}

/// Text that is equal for programs that make the device do the same.
std::string fingerprint(const Program& program) {
  std::string text;
  for (const Stage& stage : program.stages) add_fingerprint(text, stage.resolution.plan.value());
  return text;
}

}  // namespace

std::vector<Variant> variants_of(const Catalog& catalog, const std::vector<std::string>& operations,
                                 const Demands& fixed, const Program& standard, const Planner& plan_with) {
  const std::string standard_print = fingerprint(standard);
  std::vector<Variant> variants;
  std::set<std::string> seen;
  const auto consider = [&](const Demands& demands, std::optional<Program> program) {
    if (!program) return;
    const auto [print, is_new] = seen.insert(fingerprint(*program));
    if (is_new) variants.push_back({demands, std::move(*program), *print == standard_print});
  };
  for (const std::string& operation : std::set(operations.begin(), operations.end())) {
    for (const auto& descriptor : catalog.implementations(operation)) {
      if (!fixed.descriptor.empty() && descriptor->id != fixed.descriptor) continue;
      for (const Values& tile : tiles_of(*descriptor, fixed.tile)) {
        const Demands demands{descriptor->id, fixed.threadgroup, tile};
        consider(demands, plan_with(demands));
      }
    }
  }
  consider(fixed, standard);  // Stages of one operation may each have a descriptor of their own, which no pin gives.
  return variants;
}

/// It compiles all before it times any, and checks them last, so that the device's clock stays up in between.
void measure(Server& server, Testbed& testbed, std::vector<Variant>& variants) {
  in_parallel(variants.size(), [&](std::size_t index) {
    Variant& variant = variants[index];
    try {
      variant.prepared = server.prepare_planned(variant.program);
    } catch (const Error& error) {
      if (variant.is_default) throw;
      variant.error = error.what();
    }
  });

  const Prepared standard = std::ranges::find_if(variants, &Variant::is_default)->prepared.value();
  testbed.warm_up(standard);
  for (Variant& variant : variants) {
    if (variant.prepared) variant.microseconds = testbed.device_time(*variant.prepared, brief_round).count();
  }

  HostTensor expected;
  HostTensor got;
  testbed.run(standard, expected);
  for (Variant& variant : variants) {
    if (!variant.prepared || variant.is_default) continue;
    testbed.run(*variant.prepared, got);
    variant.difference = difference_between(expected, got);
  }
  std::ranges::sort(variants, {}, &Variant::microseconds);
}

std::string label_of(const std::string& descriptor, const Values& tile) {
  std::string label = descriptor;
  for (const auto& [name, value] : tile) label += fmt::format(" {}={}", name, text_of(value));
  return label;
}

}  // namespace kerncat::tuning
