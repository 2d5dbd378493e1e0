#include "kerncat/catalog.hpp"

#include <algorithm>
#include <map>

#include "kerncat/internal/text.hpp"
#include "manifest.hpp"

namespace kerncat {
namespace {

using Descriptors = std::vector<std::shared_ptr<const Descriptor>>;

std::string_view id_of(const std::shared_ptr<const Descriptor>& descriptor) { return descriptor->id; }

bool outranks(const std::shared_ptr<const Descriptor>& a, const std::shared_ptr<const Descriptor>& b) {
  return std::tie(b->priority, b->specialization->specificity, a->id) <
         std::tie(a->priority, a->specialization->specificity, b->id);
}

void check_names(std::string_view key, const auto& rules, const std::vector<std::string>& names,
                 const Operation& operation) {
  if (std::ranges::equal(rules, names, {}, by_name)) return;
  refuse("{}: {} has {}, got {}", key, operation.id(), in_words(names, "and"), in_words(rules, "and", by_name));
}

void check_parameter(const ParameterRule& rule, const Parameter& parameter) {
  const bool is_choice = parameter.type == ParameterType::choice;
  const auto check = [&](const Value& value) {
    if (parameter.read(value) && std::holds_alternative<std::string>(value) == is_choice) return;
    refuse("static_parameters.{}: the parameter is {}, so it is never '{}'", rule.name, parameter.accepts(),
           printable(text_of(value)));
  };
  std::ranges::for_each(rule.values, check);
  std::ranges::for_each(rule.compared_with, check);
  if (is_choice && (rule.min || rule.max)) refuse("static_parameters.{}: a choice has no min or max", rule.name);
}

/// Each message starts with the key of the descriptor that is at fault.
void check_contract(const Descriptor& descriptor, const Operation* operation) {
  if (operation == nullptr) {
    refuse("operation: neither this pack nor one added before it defines '{}'", printable(descriptor.operation));
  }
  if (operation->id() != descriptor.operation) refuse("operation: must have a version, as in {}", operation->id());
  if (descriptor.category != operation->category) {
    refuse("category: {} has {}, got {}", operation->id(), operation->category, descriptor.category);
  }
  const Specialization& rules = *descriptor.specialization;
  check_names("inputs", rules.inputs, operation->inputs, *operation);
  check_names("outputs", rules.outputs, operation->outputs, *operation);
  std::vector<std::string> statics;
  for (const Parameter& parameter : operation->parameters) {
    if (parameter.is_static) statics.push_back(parameter.name);
  }
  std::ranges::sort(statics);
  check_names("static_parameters", rules.parameters, statics, *operation);
  for (const ParameterRule& rule : rules.parameters) check_parameter(rule, *operation->find_parameter(rule.name));
}

}  // namespace

struct Catalog::Index {
  std::vector<std::shared_ptr<const Operation>> operations;
  Descriptors descriptors;
  std::map<std::string, const Operation*, std::less<>> by_name;  ///< Both "blur" and "blur@1".
  std::map<std::string, Descriptors, std::less<>> ranked;        ///< By operation id.
};

Catalog::Catalog() : index_(std::make_shared<const Index>()) {}

Catalog Catalog::with(const Pack& pack) const {
  const PackContents& contents = *pack.contents_;
  const auto index = std::make_shared<Index>(*index_);
  Catalog result = *this;
  result.index_ = index;

  for (const auto& operation : contents.operations) {
    if (!index->by_name.emplace(operation->id(), operation.get()).second) {
      fail(ErrorCode::invalid_pack, "pack {}: the catalog already has an operation {}", pack.name(), operation->id());
    }
    const Operation*& newest = index->by_name[operation->name];
    if (newest == nullptr || newest->version < operation->version) newest = operation.get();
    index->operations.push_back(operation);
  }
  for (std::size_t i = 0; const auto& descriptor : contents.descriptors) {
    const std::string& place = contents.places[i++];
    try {
      if (find_descriptor(descriptor->id) != nullptr) refuse("id: the catalog already has this descriptor");
      check_contract(*descriptor, result.find_operation(descriptor->operation));
    } catch (const Error& error) {
      fail(ErrorCode::invalid_pack, "{}.{} (in {})", place, error.what(), printable(descriptor->id));
    }
    index->descriptors.push_back(descriptor);
    index->ranked[descriptor->operation].push_back(descriptor);
  }
  std::ranges::sort(index->operations, {}, [](const auto& operation) { return operation->id(); });
  std::ranges::sort(index->descriptors, {}, id_of);
  for (auto& [operation, descriptors] : index->ranked) std::ranges::sort(descriptors, outranks);
  return result;
}

std::span<const std::shared_ptr<const Operation>> Catalog::operations() const { return index_->operations; }
std::span<const std::shared_ptr<const Descriptor>> Catalog::descriptors() const { return index_->descriptors; }

std::span<const std::shared_ptr<const Descriptor>> Catalog::implementations(std::string_view operation) const {
  const auto found = index_->ranked.find(operation);
  if (found == index_->ranked.end()) return {};
  return found->second;
}

const Operation* Catalog::find_operation(std::string_view name) const {
  const auto found = index_->by_name.find(name);
  return found == index_->by_name.end() ? nullptr : found->second;
}

const Descriptor* Catalog::find_descriptor(std::string_view id) const {
  const auto found = std::ranges::lower_bound(index_->descriptors, id, {}, id_of);
  return found != index_->descriptors.end() && (*found)->id == id ? found->get() : nullptr;
}

}  // namespace kerncat
