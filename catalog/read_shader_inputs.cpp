#include <algorithm>
#include <charconv>

#include "kerncat/internal/integer.hpp"
#include "kerncat/internal/text.hpp"
#include "manifest.hpp"

namespace kerncat {
namespace {

constexpr std::int64_t max_block_bytes = 65536;

struct FieldTraits {
  std::string_view name;
  FieldType type;
  std::int64_t size;
  std::int64_t alignment;
};

constexpr auto field_traits = std::to_array<FieldTraits>({
    {"i32", FieldType::i32, 4, 4},
    {"u32", FieldType::u32, 4, 4},
    {"i64", FieldType::i64, 8, 8},
    {"u64", FieldType::u64, 8, 8},
    {"f32", FieldType::f32, 4, 4},
    {"address", FieldType::address, 8, 8},
    {"view", FieldType::view, sizeof(ViewField), 8},
    {"bytes", FieldType::bytes, 0, 1},
});

Field read_field(FieldType type, JsonNode node, Names& names, const Specialization& rules, Expression::Varies limit) {
  if (type < FieldType::address) return {.type = type, .value = names.read(node, limit)};
  Field field{.type = type, .value = {.text = node.text()}};
  if (const std::optional<std::size_t> operand = names.find_operand(node.text())) {
    field.operand = *operand;
    const OperandRule* rule = rules.rule_of(*operand);
    if (type != FieldType::view && rule != nullptr && rule->image) {
      node.refuse("{} is an image, which a shader reaches only through a binding", rule->name);
    }
  } else if (type == FieldType::address && node.text() == "scratch") {
    field.target = Field::Target::scratch;
  } else if (type == FieldType::address && node.text() == "parameter_block") {
    field.target = Field::Target::parameter_block;
  } else {
    node.refuse("'{}' is not one of the descriptor's inputs, outputs or extras, nor a table or an intermediate",
                printable(node.text()));
  }
  return field;
}

/// An entry's type, with the size that it states for raw bytes.
FieldTraits read_traits(JsonNode entry) {
  entry.allow_keys({"i32", "u32", "i64", "u64", "f32", "address", "view", "bytes", "size", "offset", "stride"});
  const auto is_stated = [&](const FieldTraits& traits) { return entry.find(traits.name).has_value(); };
  if (std::ranges::count_if(field_traits, is_stated) != 1) entry.refuse("a field must have exactly one type");
  FieldTraits traits = *std::ranges::find_if(field_traits, is_stated);
  if (traits.type == FieldType::bytes) {
    traits.size = entry.at("size").integer(1, max_block_bytes);
  } else if (const auto size = entry.find("size")) {
    size->refuse("only 'bytes' have a size");
  }
  return traits;
}

/// Gathers a descriptor's constants, from `constants` and from its static parameters.
class ConstantList {
 public:
  explicit ConstantList(const ScannedModule& module) : module_(module) {}

  /// Templates serve several modules, so only the descriptor's `own` ids must be in this one.
  /// A constant with no stated type takes the module's.
  void add(std::uint32_t id, Expression value, std::optional<bool> is_real, bool own, JsonNode node) {
    const std::string& module = module_.module->name;
    const auto declared = module_.constants.find(id);
    if (declared == module_.constants.end()) {
      if (own) node.refuse("{} has no specialization constant {}", module, id);
      return;
    }
    const ConstantType type = declared->second;
    if (type == ConstantType::unsupported) node.refuse("constant {} of {} must be a bool or 32 bits wide", id, module);
    if (is_real && *is_real != (type == ConstantType::real)) {
      node.refuse("constant {} of {} is {}", id, module,
                  *is_real ? "not a float" : R"(a float: write {"f32": expression})");
    }
    if (!constants_.emplace(id, ConstantRule{id, type, std::move(value)}).second) {
      node.refuse("specialization constant {} is set twice", id);
    }
  }

  std::vector<ConstantRule> sorted() && {
    std::vector<ConstantRule> list;
    list.reserve(constants_.size());
    for (auto& [id, constant] : constants_) list.push_back(std::move(constant));
    return list;
  }

 private:
  const ScannedModule& module_;
  std::map<std::uint32_t, ConstantRule> constants_;
};

bool states(JsonNode node, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    const std::optional<JsonNode> child = node.is_object() ? node.find(key) : std::nullopt;
    if (!child) return false;
    node = *child;
  }
  return true;
}

}  // namespace

std::vector<ConstantRule> read_constants(const ExpandedDescriptor& source, const ScannedModule& module, Names& names) {
  const JsonNode node = source.document.root();
  ConstantList constants(module);
  for (const auto& [key, value] : node.members_of("constants")) {
    std::uint32_t id = 0;
    const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), id);
    if (error != std::errc{} || end != key.data() + key.size()) value.refuse("the key must be a specialization id");
    if (value.is_object()) value.allow_keys({"f32"});
    constants.add(id, names.read(value.is_object() ? value.at("f32") : value), value.is_object(),
                  states(source.own, {"constants", key}), value);
  }
  for (const auto& [name, rule] : node.members_of("static_parameters")) {
    if (!states(rule, {"constant_id"})) continue;
    const JsonNode id = rule.at("constant_id");
    Expression value = Expression::parse(name, [&](std::string_view word) { return names.find(word); });
    value.varies = Expression::Varies::by_query;
    constants.add(static_cast<std::uint32_t>(id.integer(0, std::numeric_limits<std::uint32_t>::max())),
                  std::move(value), std::nullopt, states(source.own, {"static_parameters", name, "constant_id"}), id);
  }
  return std::move(constants).sorted();
}

BlockRule read_block(const std::vector<JsonNode>& entries, Names& names, const Specialization& rules,
                     Expression::Varies limit) {
  BlockRule block;
  std::int64_t end = 0;
  for (const JsonNode entry : entries) {
    const FieldTraits traits = read_traits(entry);
    const auto aligned = [&](std::string_view key, std::int64_t least) {
      const std::optional<JsonNode> stated = entry.find(key);
      const std::int64_t value = stated ? stated->integer(least, max_block_bytes) : round_up(least, traits.alignment);
      if (value % traits.alignment == 0) return value;
      entry.refuse("the {} must be a multiple of {}, got {}", key, traits.alignment, value);
    };
    std::int64_t offset = aligned("offset", end);
    const std::int64_t stride = aligned("stride", traits.size);
    const JsonNode values = entry.at(traits.name);
    for (const JsonNode value : values.is_list() ? values.elements() : std::vector{values}) {
      end = offset + traits.size;
      if (end > max_block_bytes) entry.refuse("a block may have at most {} bytes", max_block_bytes);
      Field& field = block.fields.emplace_back(read_field(traits.type, value, names, rules, limit));
      field.offset = static_cast<std::uint32_t>(std::exchange(offset, offset + stride));
      field.size = static_cast<std::uint32_t>(traits.size);
    }
  }
  block.size = static_cast<std::uint32_t>(end);
  return block;
}

}  // namespace kerncat
