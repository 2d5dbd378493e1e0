#include "inspect.hpp"

#include <algorithm>

#include "json_output.hpp"
#include "kerncat/internal/fail.hpp"
#include "kerncat/tune.hpp"
#include "query_file.hpp"
#include "step_help.hpp"

namespace kerncat::cli {
namespace {

using Descriptors = std::vector<std::shared_ptr<const Descriptor>>;

std::string descriptor_table(std::span<const std::shared_ptr<const Descriptor>> descriptors) {
  Table table("<<><<");
  table.add({"id", "operation", "priority", "dtypes", "summary"});
  for (const auto& descriptor : descriptors) {
    std::vector<std::string_view> dtypes;
    for (const DType dtype : descriptor->dtypes) dtypes.push_back(name_of(dtype));
    table.add({descriptor->id, descriptor->operation, std::to_string(descriptor->priority),
               dtypes.size() == all_dtypes.size() ? "all" : fmt::format("{}", fmt::join(dtypes, ",")),
               descriptor->summary});
  }
  return table.text();
}

std::string plain(const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); }

/// The parts of a list or map, as many to a line as fit.
Words lines_of(const Json& value) {
  constexpr std::size_t width = 96;
  Words lines(1);
  for (const auto& [name, part] : value.items()) {
    const std::string text = (value.is_object() ? name + " = " : "") + plain(part);
    if (!lines.back().empty()) {
      lines.back() += ", ";
      if (lines.back().size() + text.size() > width) lines.emplace_back();
    }
    lines.back() += text;
  }
  return lines;
}

/// A descriptor's keys. Templates leave them in any order, so those that say what it is are put first.
std::string key_table(const Json& descriptor) {
  Json ordered{{"id", {}}, {"summary", {}}, {"operation", {}}, {"module", {}}, {"priority", {}}};
  ordered.update(descriptor);
  Table table("<<");
  for (const auto& [key, value] : ordered.items()) {
    if (value.empty()) continue;
    std::string label = key;
    for (const std::string& line : lines_of(value)) table.add({std::exchange(label, ""), line});
  }
  return table.text("  ");
}

Json operation_json(const Catalog& catalog, const Operation& operation) {
  Json json{{"id", operation.id()},       {"category", operation.category}, {"summary", operation.summary},
            {"inputs", operation.inputs}, {"outputs", operation.outputs},   {"in_place", operation.in_place},
            {"step", operation.is_step},  {"parameters", Json::array()},    {"descriptors", Json::array()}};
  for (const Parameter& parameter : operation.parameters) {
    Json entry{{"name", parameter.name},         {"help", parameter.help},        {"accepts", parameter.accepts()},
               {"required", parameter.required}, {"static", parameter.is_static}, {"derived", parameter.derived}};
    if (parameter.default_value) entry["default"] = text_of(*parameter.default_value);
    json["parameters"].push_back(std::move(entry));
  }
  for (const auto& descriptor : catalog.implementations(operation.id())) json["descriptors"].push_back(descriptor->id);
  return json;
}

DeviceProfile profile_for(const MatchOptions& options) {
  if (options.profile.empty() && options.device.empty()) return DeviceProfile::typical();
  const auto same_letter = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
  for (DeviceProfile& profile : options.profile.empty() ? list_devices() : load_profiles(options.profile)) {
    if (options.device.empty() || std::ranges::search(profile.name, options.device, same_letter)) return profile;
  }
  refuse("{} has no device whose name contains '{}'", options.profile.empty() ? "this machine" : options.profile,
         options.device);
}

QueryFile query_for(const MatchOptions& options) {
  if (options.query.empty() && options.inputs.empty()) refuse("match needs --input and steps, or --query");
  const Demands given = options.work.demands();
  if (options.query.empty())
    return {options.work.pipeline(), signature_of(options.inputs, options.output, options.work)};
  QueryFile file = load_query(options.query);
  Demands& demands = file.signature.demands;
  if (!given.descriptor.empty()) demands.descriptor = given.descriptor;
  if (given.threadgroup) demands.threadgroup = given.threadgroup;
  for (const auto& [name, value] : given.tile) demands.tile[name] = value;
  return file;
}

Json stage_json(const Stage& stage) {
  const auto& [plan, rejections, basis, remark] = stage.resolution;
  Json json{{"operation", stage.query.operation},
            {"steps", stage.steps},
            {"split", stage.split},
            {"descriptor", plan ? Json::parse(concrete_json(stage.query, *plan)) : Json()},
            {"basis", name_of(basis)},
            {"remark", remark},
            {"rejections", Json::array()}};
  for (const auto& [descriptor, field, needs, got] : rejections) {
    json["rejections"].push_back({{"descriptor", descriptor}, {"field", field}, {"needs", needs}, {"got", got}});
  }
  return json;
}

void print_stage(const Stage& stage, std::size_t number) {
  print(fmt::format("\nStage {}: {}, for {}", number, stage.query.operation,
                    stage.steps.empty() ? "a copy" : fmt::format("{}", fmt::join(stage.steps, ", "))));
  if (!stage.split.empty()) print("Split: " + stage.split);
  print(stage.resolution.explanation());
  if (const auto& plan = stage.resolution.plan) print("\n" + key_table(Json::parse(concrete_json(stage.query, *plan))));
}

}  // namespace

void list_descriptors(const Catalog& catalog, const ListOptions& options, bool json) {
  const Operation* only = options.operation.empty() ? nullptr : &operation_named(catalog, options.operation);
  std::vector<DType> dtypes(all_dtypes.begin(), all_dtypes.end());
  if (!options.dtype.empty()) dtypes = {parse_dtype(options.dtype)};
  Descriptors listed;
  for (const auto& operation : catalog.operations()) {
    if (only != nullptr && operation.get() != only) continue;
    for (const auto& descriptor : catalog.implementations(operation->id())) {
      if (std::ranges::find_first_of(dtypes, descriptor->dtypes) != dtypes.end()) listed.push_back(descriptor);
    }
  }
  if (!json) return print(descriptor_table(listed));
  Json list = Json::array();
  for (const auto& descriptor : listed) list.push_back(Json::parse(descriptor->json()));
  print_json(list);
}

void show_entry(const Catalog& catalog, const std::string& name, bool json) {
  if (const Descriptor* descriptor = catalog.find_descriptor(name)) {
    const Json stated = Json::parse(descriptor->json());
    return json ? print_json(stated) : print(key_table(stated));
  }
  const Operation* operation = catalog.find_operation(name);
  if (operation == nullptr) refuse("'{}' is neither a descriptor nor an operation; see catalog-inspect list", name);
  if (json) return print_json(operation_json(catalog, *operation));
  const auto descriptors = catalog.implementations(operation->id());
  print(describe(*operation) + "\n" +
        (descriptors.empty() ? "It has no descriptors of its own." : descriptor_table(descriptors)));
}

Exit show_match(const Catalog& packs, const MatchOptions& options, bool json) {
  const auto [pipeline, signature] = query_for(options);
  const DeviceProfile profile = profile_for(options);
  const Catalog catalog = with_stored_records(packs, profile);
  Program program = plan(catalog, pipeline, signature, profile);
  check_pin(program, signature.demands);
  for (Stage& stage : program.stages) stage.resolution = explain(catalog, stage.query, profile);

  const bool matched = static_cast<bool>(program);
  if (json) {
    Json stages = Json::array();
    for (const Stage& stage : program.stages) stages.push_back(stage_json(stage));
    print_json({{"matched", matched},
                {"device", profile.name},
                {"output", program.output.text()},
                {"scratch_size", program.scratch_size},
                {"stages", std::move(stages)}});
  } else {
    print(fmt::format("Device: {}\nOutput: {}\nScratch: {} bytes", profile.name, program.output.text(),
                      program.scratch_size));
    for (std::size_t i = 0; i < program.stages.size(); ++i) print_stage(program.stages[i], i + 1);
  }
  return matched ? Exit::done : Exit::failed;
}

void show_devices(bool json) {
  Json list = Json::array();
  Table table("<<>>>><");
  table.add({"name", "type", "subgroup", "invocations", "shared bytes", "push bytes", "driver"});
  for (const DeviceProfile& device : list_devices()) {
    list.push_back(Json::parse(device.json()));
    table.add({device.name, device.type, std::to_string(device.subgroup_size), std::to_string(device.max_invocations),
               std::to_string(device.max_shared_memory), std::to_string(device.max_push_constants), device.driver});
  }
  json ? print_json(list) : print(table.text());
}

}  // namespace kerncat::cli
