// What `catalog-inspect match` reads: steps, query files and profiles. Each goes on to the planner.
#include <fmt/format.h>

#include <algorithm>

#include "kerncat/builtin.hpp"
#include "planning.hpp"
#include "query_file.hpp"

namespace kerncat::fuzz {
namespace {

bool is_small(const Stage& stage) {
  const auto small = [](const Operand& operand) { return operand.view.element_count() <= 1 << 16; };
  return std::ranges::all_of(stage.query.inputs, small) && std::ranges::all_of(stage.query.outputs, small);
}

void check_steps(std::string_view input) {
  const Program program = checked_plan(builtin_catalog(), input, typical_profile());
  if (program || !std::ranges::all_of(program.stages, is_small)) return;
  const std::string why = program.explanation();
  require(why.find("must fit f32") != std::string::npos, "valid steps on small arrays always match: " + why);
}

void check_query(std::string_view input) {
  const auto [pipeline, signature] = cli::parse_query(input, "query.json");
  const Program program = checked_plan(builtin_catalog(), pipeline, signature, typical_profile());
  require(program.output == signature.output.value_or(program.output), "the output is the one that was asked for");
}

Texts query_seeds() {
  Texts texts;
  for (const std::string_view steps : {R"("flip:axis=y", "crop:size=6x4:fill=1", "pad:size=8x6:y=2")",
                                       R"("resize:size=8x6:filter=cubic", "add:input=1")",
                                       R"("letterbox:size=8x6:like=opencv", "blur:sigma=2", "sum")"}) {
    texts.push_back(fmt::format(
        R"({{"format":1,"inputs":[{{"view":"u8:hwc:9x7x4","strides":[-32,4,1],"offset":256,"mins":[5,-7,0],)"
        R"("straight_alpha":true,"full_scale":255}},"f32:c:4"],"steps":[{}],)"
        R"("output":{{"view":"f16:chw:4x6x8","strides":[128,16,2],"offset":2,"mins":[0,1,2]}}}})",
        steps));
  }
  texts.emplace_back(
      R"({"format":1,"inputs":["image:r32f:8x8"],"steps":["flip","box:radius=2"],"output":"image:r8:8x8"})");
  texts.emplace_back(R"({"format":1,"inputs":["f32:hw:40x64"],"steps":["blur:radius=3"], /* Pinned. */)"
                     R"("demands":{"descriptor":"core/blur.general","threadgroup":[32,4,1],"tile":{"rows":4}}})");
  return texts;
}

void check_profile(std::string_view input) {
  const DeviceProfile profile = DeviceProfile::parse(input);
  require(DeviceProfile::parse(profile.json()) == profile, "a profile reads back from its JSON");
  static const Texts lines = command_lines();
  checked_plan(builtin_catalog(), lines[input.size() % lines.size()], profile);
}

Texts profile_seeds() {
  DeviceProfile plain = typical_profile();
  std::erase_if(plain.features, [](const std::string& name) { return !name.starts_with("s"); });
  plain.features.merge(DeviceProfile().features);
  return {DeviceProfile().json(), plain.json(), R"({"format":1,"max_grid":[9,9,9],"subgroup_size":64})"};
}

}  // namespace

const Target steps_target{"steps", command_lines, check_steps};
const Target query_target{"query", query_seeds, check_query};
const Target profile_target{"profile", profile_seeds, check_profile};

}  // namespace kerncat::fuzz
