// The key `image_operands`, and the second module that it implies.
#include <algorithm>

#include "kerncat/internal/text.hpp"
#include "manifest.hpp"

namespace kerncat {
namespace {

void read_names(JsonNode list, const Names& names, Specialization& rules) {
  for (const JsonNode name : some_elements(list)) {
    const std::size_t operand = names.find_operand(name.text()).value_or(rules.first_own());
    if (operand >= rules.first_own())
      name.refuse("'{}' is not an input, an output or an extra", printable(name.text()));
    if (std::ranges::count(rules.image_operands, operand) != 0) name.refuse("'{}' is repeated", name.text());
    rules.image_operands.push_back(operand);
  }
}

void check_resource(const Descriptor& descriptor, const ShaderResource& resource, JsonNode list) {
  const Specialization& rules = *descriptor.specialization;
  const bool is_listed = resource.set == 0 && resource.binding < rules.image_operands.size();
  const bool is_output = is_listed && rules.is_output(rules.image_operands[resource.binding]);
  if (is_listed && resource.type == (is_output ? SlotType::storage_image : SlotType::sampled_image) &&
      resource.image_type == ImageType::layered && resource.texel_kind == TexelFormat::Kind::real &&
      resource.format == nullptr) {
    return;
  }
  list.refuse(
      "{} declares '{}' at set {}, binding {}, but each operand here is the next binding of set 0: a texture2DArray, "
      "or for an output an image2DArray with no format",
      descriptor.module->name, resource.name, resource.set, resource.binding);
}

}  // namespace

void read_image_operands(JsonNode node, PackFiles& files, const Names& names, Specialization& rules,
                         Descriptor& descriptor) {
  const std::optional<JsonNode> list = node.find("image_operands");
  if (!list) return;
  if (node.find("bindings") || node.find("then")) list->refuse("cannot go with 'bindings' or 'then'");
  if (!rules.constants.empty() && rules.constants.back().id >= first_format_constant) {
    list->refuse("takes the specialization ids from {} on for the images' formats", first_format_constant);
  }
  read_names(*list, names, rules);

  const JsonNode module = node.at("module");
  const std::string path = module.text().substr(0, module.text().rfind('.')) + ".images.spv";
  Descriptor twin = descriptor;
  twin.module = files.module(path, module).module;
  const bool scalar_layout = std::ranges::count(rules.features, "scalarBlockLayout") != 0;
  if (const ShaderInterface* shader = files.interface_of(*twin.module, twin.entry_point, scalar_layout, module)) {
    check_workgroup(twin, *shader, node.at("threadgroup"));
    check_shared_memory(twin, *shader, node);
    check_push_constants(twin, *shader, node);
    for (const ShaderResource& resource : shader->resources) {
      if (resource.is_used) check_resource(twin, resource, *list);
    }
  }
  descriptor.for_images = std::make_shared<const Descriptor>(std::move(twin));
}

}  // namespace kerncat
