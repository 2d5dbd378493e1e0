#include "templates.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "kerncat/descriptor.hpp"
#include "kerncat/internal/specialization.hpp"
#include "kerncat/internal/text.hpp"

namespace kerncat {
namespace {

constexpr std::size_t max_templates_applied = 64;

bool appends(std::string_view key) {
  return key == "push_constants" || key == "parameter_block" || key == "extras" || key == "fuses" || key == "bindings";
}

void apply(Json& descriptor, JsonNode part) {
  for (const auto& [key, node] : part.members()) {
    if (key == "extends") continue;
    const Json& value = node.json();
    if (value.is_null()) {
      descriptor.erase(std::string(key));
    } else if (Json& target = descriptor[std::string(key)]; appends(key) && target.is_array() && value.is_array()) {
      target.insert(target.end(), value.begin(), value.end());
    } else {
      target.merge_patch(value);
    }
  }
}

}  // namespace

void Templates::add(std::string_view name, JsonNode node) {
  if (!node.is_object()) return;
  if (!templates_.emplace(name, Template{node, node.size()}).second)
    node.refuse("the pack already has a template '{}'", printable(name));
}

void Templates::collect(JsonNode node, Chain& open, Chain& order) const {
  for (const JsonNode base : node.elements_of("extends")) {
    const auto found = templates_.find(base.text());
    if (found == templates_.end()) base.refuse("unknown template '{}'", printable(base.text()));
    const std::string_view name = found->first;
    if (std::ranges::find(order, name) != order.end()) continue;
    if (std::ranges::find(open, name) != open.end()) base.refuse("template '{}' extends itself", printable(name));
    if (open.size() + order.size() == max_templates_applied) {
      base.refuse("a descriptor may build on at most {} templates", max_templates_applied);
    }
    open.push_back(name);
    collect(found->second.node, open, order);
    open.pop_back();
    order.push_back(name);
  }
}

std::size_t Templates::expanded_size(JsonNode descriptor) const {
  Chain open;
  Chain order;
  collect(descriptor, open, order);
  const auto later_kernels = [](JsonNode part) { return part.find("then") ? part.at("then").json().size() : 0; };
  std::size_t size = descriptor.size();
  std::size_t later = later_kernels(descriptor);
  for (const std::string_view name : order) {
    size += templates_.at(name).size;
    later = std::max(later, later_kernels(templates_.at(name).node));
  }
  return size * (1 + later);
}

ExpandedDescriptor Templates::expand(JsonNode descriptor, std::string path) const {
  Chain open;
  Chain order;
  collect(descriptor, open, order);

  const auto tree = std::make_shared<Json>(Json::object());
  tree->get_ref<Json::object_t&>().reserve(32);  // Growing would copy every member in depth.
  (*tree)["id"] = descriptor.at("id").text();
  for (const std::string_view name : order) apply(*tree, templates_.at(name).node);
  apply(*tree, descriptor);
  return {{.tree = tree, .origin = descriptor.document().origin, .path = std::move(path)}, tree->dump(), descriptor};
}

ExpandedDescriptor expand_later_kernel(const ExpandedDescriptor& first, JsonNode kernel) {
  const std::initializer_list<std::string_view> launch_keys{
      "module", "entry_point", "features", "shared_memory",  "threadgroup",    "grid",
      "passes", "constants",   "bindings", "push_constants", "parameter_block"};
  kernel.allow_keys(launch_keys);
  const auto tree = std::make_shared<Json>(*first.document.tree);
  tree->erase("then");
  for (const std::string_view key : launch_keys) tree->erase(std::string(key));
  if (const auto parameters = tree->find("static_parameters"); parameters != tree->end()) {
    for (Json& rule : *parameters) {
      if (rule.is_object()) rule.erase("constant_id");
    }
  }
  apply(*tree, kernel);
  return {{.tree = tree, .origin = first.document.origin, .path = kernel.path()}, tree->dump(), kernel};
}

std::string Descriptor::json() const { return pretty(Json::parse(specialization->json)); }

}  // namespace kerncat
