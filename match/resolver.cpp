#include "kerncat/resolver.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <string_view>

namespace kerncat {
namespace {

constexpr std::size_t most_answers = 1024;
constexpr std::size_t most_table_bytes = std::size_t{16} << 20;

std::string_view letters_of(const Bytes& table) { return {reinterpret_cast<const char*>(table.data()), table.size()}; }

/// Of what most often differs between one caller's queries.
std::size_t hash_of(const Query& query) {
  std::size_t hash = std::hash<std::string>()(query.operation);
  const auto mix = [&](std::int64_t number) { hash = hash * 1'000'003 + static_cast<std::size_t>(number); };
  for (const auto* operands : {&query.inputs, &query.outputs}) {
    for (const Operand& operand : *operands) {
      if (operand.data) hash ^= std::hash<std::string_view>()(letters_of(*operand.data).substr(0, 64));
      mix(operand.view.offset);
      for (const Dimension& dim : operand.view.dims.values) mix(dim.extent);
    }
  }
  return hash;
}

std::size_t table_bytes_of(const Query& query) {
  std::size_t total = 0;
  for (const auto* operands : {&query.inputs, &query.extras}) {
    for (const Operand& operand : *operands) total += operand.data ? operand.data->size() : 0;
  }
  return total;
}

bool same_operand(const Operand& a, const Operand& b) {
  const auto& [name, view, buffer, data, pointees] = a;
  return view == b.view && buffer == b.buffer && name == b.name && pointees == b.pointees &&
         (data == b.data || (data && b.data && letters_of(*data) == letters_of(*b.data)));
}

bool same_reduction(const Reduction& a, const Reduction& b) {
  const auto& [name, op, extents] = a;
  return extents == b.extents && name == b.name && op == b.op;
}

/// A kernel can tell 0 from -0.
bool same_value(const Values::value_type& a, const Values::value_type& b) {
  const auto* x = std::get_if<double>(&a.second);
  const auto* y = std::get_if<double>(&b.second);
  if (x == nullptr || y == nullptr) return a == b;
  return a.first == b.first && std::bit_cast<std::uint64_t>(*x) == std::bit_cast<std::uint64_t>(*y);
}

bool same_query(const Query& a, const Query& b) {
  // Naming every member makes a new one fail to compile here, rather than go uncompared.
  const auto& [category, operation, inputs, outputs, reductions, parameters, fused, extras, facts, scratch, demands] =
      a;
  using std::ranges::equal;
  return operation == b.operation && equal(inputs, b.inputs, same_operand) && equal(outputs, b.outputs, same_operand) &&
         equal(parameters, b.parameters, same_value) && equal(facts, b.facts, same_value) &&
         equal(extras, b.extras, same_operand) && equal(reductions, b.reductions, same_reduction) && fused == b.fused &&
         category == b.category && scratch == b.scratch_offset && demands == b.demands;
}

}  // namespace

std::shared_ptr<const Resolution> Resolver::resolve(const Query& query) {
  const std::size_t hash = hash_of(query);
  for (auto [known, end] = answers_.equal_range(hash); known != end; ++known) {
    if (same_query(known->second.first, query)) return known->second.second;
  }
  auto answer = std::make_shared<const Resolution>(kerncat::resolve(catalog_, query, profile_));
  const std::size_t bytes = table_bytes_of(query);
  if (bytes > most_table_bytes) return answer;
  if (answers_.size() == most_answers || table_bytes_ + bytes > most_table_bytes) {
    answers_.clear();
    table_bytes_ = 0;
  }
  answers_.emplace(hash, std::pair(query, answer));
  table_bytes_ += bytes;
  return answer;
}

}  // namespace kerncat
