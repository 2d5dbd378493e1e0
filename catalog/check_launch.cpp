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
      case FieldType::bytes: break;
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

std::string scalar_in_words(const Scalar& scalar) {
  if (scalar.kind == Kind::address) return fmt::format("an address ({})", scalar.name);
  return fmt::format("a {}-bit {} ({})", 8 * scalar.size, scalar.kind == Kind::real ? "float" : "integer", scalar.name);
}

void check_block(const BlockRule& block, BlockLayout layout, const Module& module, JsonNode node) {
  for (const Field& raw : block.fields) {
    if (raw.type != FieldType::bytes) continue;
    std::erase_if(layout.scalars, [&](const Scalar& scalar) {
      return scalar.offset >= raw.offset && scalar.offset + scalar.size <= raw.offset + raw.size;
    });
  }
  const std::vector<Scalar> all = scalars_of(block);
  const auto [stated, declared] = std::ranges::mismatch(all, layout.scalars, fills);
  const bool states_more = stated != all.end();
  if (declared == layout.scalars.end()) {
    if (!states_more || (layout.open_from && stated->offset >= *layout.open_from)) return;
  } else if (states_more && stated->offset == declared->offset) {
    node.refuse("at offset {} the descriptor has {}, but {} has {}", stated->offset, scalar_in_words(*stated),
                module.name, scalar_in_words(*declared));
  } else if (!states_more || declared->offset < stated->offset) {
    node.refuse("at offset {} {} has {}, which no field fills", declared->offset, module.name,
                scalar_in_words(*declared));
  }
  node.refuse("at offset {} the descriptor has {}, but {} has nothing", stated->offset, scalar_in_words(*stated),
              module.name);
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

void check_image(const Module& module, const ImageForm& form, const ShaderResource& resource, JsonNode node) {
  const auto type_name = [](ImageType type) { return image_type_names.at(static_cast<std::size_t>(type)); };
  if (form.type != resource.image_type) {
    node.refuse("the image_type is {}, but {} declares '{}' as {}", type_name(form.type), module.name, resource.name,
                type_name(resource.image_type));
  }
  if (resource.type == SlotType::storage_image && resource.format != nullptr && resource.format != form.format) {
    node.refuse("the image is {}, but {} declares '{}' as {}", form.format->name, module.name, resource.name,
                resource.format->name);
  }
  if (form.format->kind != resource.texel_kind) {
    constexpr std::array kinds{"reals", "unsigned integers", "signed integers"};
    node.refuse("the image is {}, but {} takes {} from '{}'", form.format->name, module.name,
                kinds.at(static_cast<std::size_t>(resource.texel_kind)), resource.name);
  }
}

std::string_view name_of(SlotType type) { return slot_type_names.at(static_cast<std::size_t>(type)); }

bool is_at(const SlotRule& slot, const ShaderResource& resource) {
  return slot.set == resource.set && slot.binding == resource.binding;
}

/// Vulkan lets a shader take the two halves of a combined image sampler as variables of their own.
bool serves(SlotType stated, SlotType declared) {
  return stated == declared || (stated == SlotType::combined_image_sampler &&
                                (declared == SlotType::sampled_image || declared == SlotType::sampler));
}

void check_resource(const Descriptor& descriptor, const SlotRule& slot, const ShaderResource& resource, JsonNode node) {
  const Module& module = *descriptor.module;
  const Specialization& rules = *descriptor.specialization;
  if (!serves(slot.type, resource.type)) {
    node.refuse("set {}, binding {} is a {}, but {} declares '{}' there as a {}", slot.set, slot.binding,
                name_of(slot.type), module.name, resource.name, name_of(resource.type));
  }
  if (resource.type == SlotType::sampler) return;
  if (slot.image) check_image(module, *slot.image, resource, node);
  if (slot.block && slot.type == SlotType::uniform_buffer) check_block(*slot.block, resource.block, module, node);
  const bool is_written = slot.operand && rules.is_written(*slot.operand);
  if (resource.write_only && !is_written && (slot.operand || slot.block)) {
    node.refuse("{} only writes '{}', so it must be an output or an intermediate", module.name, resource.name);
  }
  if (resource.read_only && slot.operand && rules.is_output(*slot.operand) &&
      !rules.rule_of(*slot.operand)->starts_as) {
    node.refuse("{} only reads '{}', so it cannot be an output", module.name, resource.name);
  }
}

}  // namespace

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

void check_shared_memory(const Descriptor& descriptor, const ShaderInterface& shader, JsonNode node) {
  const Specialization& rules = *descriptor.specialization;
  const std::optional<Number> stated = FixedScope(rules).value_of(rules.shared_memory);
  if (!stated || real_of(*stated) >= static_cast<double>(shader.shared_memory)) return;
  node.at("shared_memory")
      .refuse("is {}, but {} declares {} bytes", spelled(*stated), descriptor.module->name, shader.shared_memory);
}

void check_slot(const Descriptor& descriptor, const SlotRule& slot, const ShaderInterface& shader, JsonNode node) {
  const auto is_there = [&](const ShaderResource& resource) { return is_at(slot, resource); };
  if (std::ranges::none_of(shader.resources, is_there)) {
    node.refuse("{} declares nothing at set {}, binding {}", descriptor.module->name, slot.set, slot.binding);
  }
  for (const ShaderResource& resource : shader.resources) {
    if (is_there(resource) && resource.is_used) check_resource(descriptor, slot, resource, node);
  }
}

void check_is_bound(const Descriptor& descriptor, const ShaderResource& resource, JsonNode node) {
  const auto fills = [&](const SlotRule& slot) { return is_at(slot, resource); };
  if (!resource.is_used || std::ranges::any_of(descriptor.specialization->slots, fills)) return;
  throw JsonError(
      ErrorCode::invalid_pack, {node.document().origin, node.path() + ".bindings"},
      fmt::format("{} binds '{}' at set {}, binding {} as a {}, which no entry fills", descriptor.module->name,
                  resource.name, resource.set, resource.binding, name_of(resource.type)));
}

void check_push_constants(const Descriptor& descriptor, const ShaderInterface& shader, JsonNode node) {
  const Specialization& rules = *descriptor.specialization;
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
