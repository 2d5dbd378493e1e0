#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>

#include "kerncat/internal/json.hpp"
#include "kerncat/internal/specialization.hpp"
#include "kerncat/match.hpp"

namespace kerncat {
namespace {

Json operands_json(const std::vector<Operand>& operands) {
  Json list = Json::array();
  for (const auto& [name, view, buffer, data, pointees] : operands) {
    Json extents = Json::object();
    for (const Axis axis : view.layout.axes()) extents[std::string(1, letter_of(axis))] = view.extent(axis);
    list.push_back({{"name", name}, {"dtype", name_of(view.dtype)}, {"extents", extents}});
  }
  return list;
}

Json reductions_json(const std::vector<Reduction>& reductions) {
  Json list = Json::array();
  for (const auto& [name, op, extents] : reductions) {
    list.push_back({{"name", name}, {"operator", op}, {"extents", extents}});
  }
  return list;
}

Json values_json(const Values& values) {
  Json object = Json::object();
  for (const auto& [name, value] : values) object[name] = std::visit([](const auto& v) { return Json(v); }, value);
  return object;
}

Json constants_json(const Plan& plan) {
  Json object = Json::object();
  const std::vector<ConstantRule>& rules = plan.descriptor->specialization->constants;
  for (const auto& [id, bits] : plan.constants) {
    const auto rule = std::ranges::find(rules, id, &ConstantRule::id);  // An image's format has none.
    const bool is_real = rule != rules.end() && rule->type == ConstantType::real;
    object[std::to_string(id)] = is_real ? Json{{"f32", std::bit_cast<float>(bits)}} : Json(bits);
  }
  return object;
}

}  // namespace

std::string concrete_json(const Query& query, const Plan& plan) {
  const Descriptor& descriptor = *plan.descriptor;
  Json json({{"id", descriptor.id},
             {"category", descriptor.category},
             {"operation", descriptor.operation},
             {"module", descriptor.module->name},
             {"entry_point", descriptor.entry_point},
             {"dtype", name_of(query.inputs.at(0).view.dtype)},
             {"accumulation_dtype", descriptor.specialization->accumulation_dtype},
             {"inputs", operands_json(query.inputs)},
             {"outputs", operands_json(query.outputs)},
             {"reductions", reductions_json(query.reductions)},
             {"static_parameters", values_json(query.parameters)},
             {"fuses", query.fused},
             {"threadgroup", plan.threadgroup},
             {"grid", plan.dispatches.at(0).grid},
             {"passes", plan.dispatches.size()},
             {"scratch", plan.scratch_size > 0 ? plan.scratch_size - query.scratch_offset : 0},
             {"constants", constants_json(plan)}});
  if (const std::string transfers = plan.transfers(); !transfers.empty()) json["transfers"] = transfers;
  for (const Plan& next : plan.then) {
    json["then"].push_back({{"module", next.descriptor->module->name},
                            {"threadgroup", next.threadgroup},
                            {"grid", next.dispatches.at(0).grid},
                            {"passes", next.dispatches.size()}});
  }
  return pretty(json);
}

}  // namespace kerncat
