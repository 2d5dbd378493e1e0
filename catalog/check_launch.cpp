#include <algorithm>

#include "kerncat/internal/specialization.hpp"
#include "reflection.hpp"

namespace kerncat {
namespace {

using Kind = Scalar::Kind;

std::vector<Scalar> scalars_of(const BlockRule& block) {
  std::vector<Scalar> scalars;
  for (const Field& field : block.fields) {
    std::uint64_t offset = field.offset;
    const auto add = [&](std::size_t count, std::uint32_t size, Kind kind) {
      for (std::size_t i = 0; i < count; ++i, offset += size) scalars.push_back({offset, size, kind, field.value.text});
    };
    switch (field.type) {
      case FieldType::i32:
      case FieldType::u32: add(1, 4, Kind::integer); break;
      case FieldType::i64:
      case FieldType::u64: add(1, 8, Kind::integer); break;
      case FieldType::f32: add(1, 4, Kind::real); break;
      case FieldType::address: add(1, 8, Kind::address); break;
      case FieldType::view:
        add(all_axes.size(), 8, Kind::integer);
        add(all_axes.size() + 1, 4, Kind::integer);
        break;
    }
  }
  return scalars;
}

/// A shader may take an address as a 64-bit integer, to do arithmetic on it.
bool fills(const Scalar& stated, const Scalar& declared) {
  const bool same_kind =
      stated.kind == declared.kind || (stated.kind == Kind::address && declared.kind == Kind::integer);
  return stated.offset == declared.offset && stated.size == declared.size && same_kind;
}

std::string in_words(const Scalar& scalar) {
  if (scalar.kind == Kind::address) return fmt::format("an address ({})", scalar.name);
  return fmt::format("a {}-bit {} ({})", 8 * scalar.size, scalar.kind == Kind::real ? "float" : "integer", scalar.name);
}

void check_block(const BlockRule& block, const BlockLayout& layout, const Module& module, JsonNode node) {
  const std::vector<Scalar> all = scalars_of(block);
  const auto [stated, declared] = std::ranges::mismatch(all, layout.scalars, fills);
  const bool states_more = stated != all.end();
  if (declared == layout.scalars.end()) {
    if (!states_more || (layout.open_from && stated->offset >= *layout.open_from)) return;
  } else if (states_more && stated->offset == declared->offset) {
    node.refuse("at offset {} the descriptor has {}, but {} has {}", stated->offset, in_words(*stated), module.name,
                in_words(*declared));
  } else if (!states_more || declared->offset < stated->offset) {
    node.refuse("at offset {} {} has {}, which no field fills", declared->offset, module.name, in_words(*declared));
  }
  node.refuse("at offset {} the descriptor has {}, but {} has nothing", stated->offset, in_words(*stated), module.name);
}

/// For expressions that use nothing but literals and other such lets.
class FixedScope final : public Scope {
 public:
  explicit FixedScope(const Specialization& rules) { use(rules.lets); }

  std::optional<Number> value_of(const Expression& expression) {
    if (expression.varies != Expression::Varies::never) return std::nullopt;
    try {
      return evaluate(expression);
    } catch (const ArithmeticFault&) {
      return std::nullopt;
    }
  }

 private:
  [[nodiscard]] Number read(const Variable& /*variable*/) const override { return {}; }
};

void check_workgroup(const Descriptor& descriptor, const ShaderInterface& shader, JsonNode node) {
  const Specialization& rules = *descriptor.specialization;
  FixedScope scope(rules);
  for (std::size_t i = 0; i < shader.workgroup.size(); ++i) {
    const auto& [size, id] = shader.workgroup[i];
    const auto& [name, stated] = rules.lets[i];
    const std::optional<Number> fixed = scope.value_of(stated);
    const auto constant = std::ranges::find_if(rules.constants, [&](const auto& c) { return id == c.id; });
    const bool agrees = constant == rules.constants.end()
                            ? fixed == Number(std::int64_t{size})
                            : constant->value.text == name || constant->value.text == stated.text ||
                                  (fixed && fixed == scope.value_of(constant->value));
    if (agrees) continue;
    if (id) {
      node.refuse("{} takes its workgroup size from specialization constant {}, which must be set to {}",
                  descriptor.module->name, *id, name);
    }
    node.refuse("{} is '{}', but {} fixes it at {}", name, stated.text, descriptor.module->name, size);
  }
}

}  // namespace

void check_launch(const Descriptor& descriptor, const ShaderInterface& shader, JsonNode node) {
  const Specialization& rules = *descriptor.specialization;
  check_workgroup(descriptor, shader, node.at("threadgroup"));
  check_block(rules.push_constants, shader.push_constants, *descriptor.module,
              node.find("push_constants").value_or(node));
  for (const Field& field : rules.push_constants.fields) {
    const auto pointee = shader.pointees.find(field.offset);
    if (field.target != Field::Target::parameter_block || pointee == shader.pointees.end()) continue;
    check_block(rules.parameter_block, pointee->second, *descriptor.module,
                node.find("parameter_block").value_or(node));
  }
}

}  // namespace kerncat
