#include "request.hpp"

#include <algorithm>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/text.hpp"

namespace kerncat {
namespace {

void check_operands(const Query& query) {
  if (query.inputs.empty() || query.outputs.empty()) refuse("a query needs at least one input and one output");
  std::vector<std::string_view> names;
  names.reserve(query.inputs.size() + query.outputs.size() + query.extras.size());
  for (const auto* group : {&query.inputs, &query.outputs, &query.extras}) {
    for (const Operand& operand : *group) {
      if (!is_identifier(operand.name)) {
        refuse("an operand's name must be letters, digits and underscores, got '{}'", printable(operand.name));
      }
      operand.view.validate(operand.name);
      names.push_back(operand.name);
      if (!operand.data) continue;
      if (group == &query.outputs) refuse("{}: an output cannot be a table", operand.name);
      if (std::cmp_greater(operand.view.bytes().end, operand.data->size())) {
        refuse("{}: the view needs {} bytes, but its table has {}", operand.name, operand.view.bytes().end,
               operand.data->size());
      }
    }
  }
  std::ranges::sort(names);
  const auto repeated = std::ranges::adjacent_find(names);
  if (repeated != names.end()) refuse("the query has two operands called {}", *repeated);
}

void check_numbers(const Query& query) {
  for (const auto& [name, value] : query.facts) {
    if (std::holds_alternative<std::int64_t>(value) || std::holds_alternative<double>(value)) continue;
    refuse("the fact {} must be a number, got '{}'", printable(name), printable(text_of(value)));
  }
  constexpr std::int64_t max_offset = std::int64_t{1} << 61;
  if (query.scratch_offset < 0 || query.scratch_offset > max_offset || query.scratch_offset % 16 != 0) {
    refuse("the scratch offset must be a multiple of 16 from 0 to 2^61, got {}", query.scratch_offset);
  }
}

StaticParameter read_static(const Operation* operation, std::string_view name, const Value& given) {
  const Parameter* parameter = operation != nullptr ? operation->find_parameter(name) : nullptr;
  if (parameter == nullptr || !parameter->is_static) return {name, given};
  Value value = operation->checked(*parameter, given);
  const Number number = number_of(*parameter, value).value_or(Number());
  return {name, std::move(value), number};
}

std::int64_t read_tile(std::string_view name, const Value& given) {
  const std::optional<Value> value = Parameter{.type = ParameterType::integer}.read(given);
  if (!value) refuse("the tile choice {} must be an integer, got '{}'", printable(name), printable(text_of(given)));
  return std::get<std::int64_t>(*value);
}

}  // namespace

Request::Request(const Catalog& catalog, const Query& asked, const DeviceProfile& device)
    : query(asked),
      profile(device),
      operation(catalog.find_operation(asked.operation)),
      operation_id(operation != nullptr ? operation->id() : asked.operation) {
  check_operands(query);
  check_numbers(query);
  parameters.reserve(query.parameters.size());
  for (const auto& [name, value] : query.parameters) parameters.push_back(read_static(operation, name, value));
  choose_tile(query.demands.tile);
}

void Request::choose_tile(const Values& choices) {
  for (const auto& [name, value] : choices) tile.emplace_back(name, read_tile(name, value));
}

bool Request::fuses(std::string_view work) const { return std::ranges::find(query.fused, work) != query.fused.end(); }

}  // namespace kerncat
