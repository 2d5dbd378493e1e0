#include "query_file.hpp"

#include "kerncat/internal/disk.hpp"
#include "kerncat/internal/json.hpp"

namespace kerncat::cli {
namespace {

constexpr int query_format = 1;

/// Sets one member of each dimension from a list in the layout's order.
void read_per_axis(View& view, std::int64_t Dimension::* member, const std::optional<JsonNode>& list) {
  if (!list) return;
  const std::span<const Axis> axes = view.layout.axes();
  const std::vector<JsonNode> values = list->elements(axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) view.dims[axes[i]].*member = values[i].integer();
}

View read_view(JsonNode node) {
  const JsonNode dense = node.is_object() ? node.at("view") : node;
  const std::string& text = dense.text();
  View view = dense.blame([&] { return View::parse(text); });
  if (!node.is_object()) return view;
  node.allow_keys({"view", "strides", "mins", "offset", "straight_alpha", "full_scale"});
  read_per_axis(view, &Dimension::stride, node.find("strides"));
  read_per_axis(view, &Dimension::min, node.find("mins"));
  if (const auto offset = node.find("offset")) view.offset = offset->integer();
  if (const auto full_scale = node.find("full_scale")) view.full_scale = full_scale->real();
  view.straight_alpha = node.flag_or("straight_alpha", false);
  node.blame([&] { view.validate(text); });
  return view;
}

Demands read_demands(JsonNode node) {
  node.allow_keys({"descriptor", "threadgroup", "tile"});
  Demands demands{.descriptor = node.text_or("descriptor", "")};
  if (const auto threadgroup = node.find("threadgroup")) {
    Size3& size = demands.threadgroup.emplace();
    const std::vector<JsonNode> sides = threadgroup->elements(size.size());
    for (std::size_t i = 0; i < size.size(); ++i) {
      size[i] = static_cast<std::uint32_t>(sides[i].integer(1, std::numeric_limits<std::uint32_t>::max()));
    }
  }
  for (const auto& [name, value] : node.members_of("tile")) demands.tile.emplace(name, value.integer());
  return demands;
}

}  // namespace

QueryFile load_query(const std::filesystem::path& path) {
  return parse_query(files::read_text(path, max_json_bytes), path.string());
}

QueryFile parse_query(std::string_view json, std::string origin) {
  const JsonDocument document = JsonDocument::parse(json, std::move(origin), ErrorCode::invalid_file);
  const JsonNode root = document.root();
  root.require_format(query_format);
  root.allow_keys({"format", "inputs", "output", "steps", "demands"});
  QueryFile file;
  for (const JsonNode input : root.at("inputs").elements()) file.signature.inputs.push_back(read_view(input));
  if (const auto output = root.find("output")) file.signature.output = read_view(*output);
  if (const auto demands = root.find("demands")) file.signature.demands = read_demands(*demands);
  for (const JsonNode step : root.elements_of("steps")) {
    const std::string& text = step.text();
    step.blame([&] { file.pipeline.then(text); });
  }
  return file;
}

std::vector<DeviceProfile> load_profiles(const std::filesystem::path& path) {
  const JsonDocument document =
      JsonDocument::parse(files::read_text(path, max_json_bytes), path.string(), ErrorCode::invalid_file);
  const JsonNode root = document.root();
  std::vector<DeviceProfile> profiles;
  for (const JsonNode node : root.is_list() ? root.elements() : std::vector{root}) {
    profiles.push_back(node.blame([&] { return DeviceProfile::parse(pretty(node.json())); }));
  }
  if (profiles.empty()) root.refuse("lists no device");
  return profiles;
}

}  // namespace kerncat::cli
