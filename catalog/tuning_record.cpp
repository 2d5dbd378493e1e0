#include "kerncat/tuning_record.hpp"

#include <nlohmann/json.hpp>

#include "kerncat/internal/json.hpp"

namespace kerncat {
namespace {

constexpr int record_format = 1;

double read_time(const JsonNode& node) {
  if (node.real() <= 0) node.refuse("must be more than 0, got {}", node.real());
  return node.real();
}

}  // namespace

TuningRecord TuningRecord::parse(std::string_view json) {
  const JsonDocument document = JsonDocument::parse(json, "tuning record", ErrorCode::invalid_file);
  const JsonNode root = document.root();
  root.require_format(record_format);
  root.allow_keys({"format", "device", "driver", "catalog_version", "shape_class", "descriptor", "tile", "microseconds",
                   "estimate_microseconds"});
  TuningRecord record{.device = root.at("device").text(),
                      .driver = root.at("driver").text(),
                      .catalog_version = root.at("catalog_version").text(),
                      .shape_class = root.at("shape_class").text(),
                      .descriptor = root.at("descriptor").text(),
                      .microseconds = read_time(root.at("microseconds")),
                      .estimate_microseconds = read_time(root.at("estimate_microseconds"))};
  for (const auto& [name, value] : root.at("tile").members()) record.tile.emplace(name, value.integer());
  return record;
}

std::string TuningRecord::json() const {
  Json choices = Json::object();
  for (const auto& [name, value] : tile) std::visit([&, &key = name](const auto& held) { choices[key] = held; }, value);
  return pretty({{"format", record_format},
                 {"device", device},
                 {"driver", driver},
                 {"catalog_version", catalog_version},
                 {"shape_class", shape_class},
                 {"descriptor", descriptor},
                 {"tile", choices},
                 {"microseconds", microseconds},
                 {"estimate_microseconds", estimate_microseconds}});
}

}  // namespace kerncat
