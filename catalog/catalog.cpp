#include "kerncat/catalog.hpp"

#include <algorithm>
#include <map>

#include "kerncat/internal/checksum.hpp"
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

std::uint64_t hash_of(const Descriptor& descriptor) {
  std::uint64_t hash = checksum(std::as_bytes(std::span(descriptor.specialization->json))) ^ descriptor.module->hash;
  for (const auto& kernel : descriptor.then) hash = 3 * hash + kernel->module->hash;
  return descriptor.for_images ? 3 * hash + descriptor.for_images->module->hash : hash;
}

/// One operation's descriptors.
struct Ranking {
  using Size = std::pair<std::int64_t, std::int64_t>;

  /// Sorts the descriptors, and indexes them by the height and width that they fix for their first input.
  void arrange() {
    std::ranges::sort(descriptors, outranks);
    by_size.clear();
    any_size.clear();
    for (std::size_t i = 0; i < descriptors.size(); ++i) {
      const OperandRule& input = descriptors[i]->specialization->inputs.front();
      const std::optional<std::int64_t> height = input.fixed_extent(Axis::y);
      const std::optional<std::int64_t> width = input.fixed_extent(Axis::x);
      (height && width ? by_size[{*height, *width}] : any_size).push_back(i);
    }
  }

  Descriptors descriptors;
  std::map<Size, std::vector<std::size_t>> by_size;
  std::vector<std::size_t> any_size;
  std::uint64_t version = 0;  ///< The sum of their hashes.
};

}  // namespace

struct Catalog::Index {
  /// Returns whether its id was free.
  bool add(const std::shared_ptr<const Operation>& operation) {
    if (!by_name.emplace(operation->id(), operation.get()).second) return false;
    const Operation*& newest = by_name[operation->name];
    if (newest == nullptr || newest->version < operation->version) newest = operation.get();
    operations.push_back(operation);
    return true;
  }

  void add(const std::shared_ptr<const Descriptor>& descriptor) {
    descriptors.push_back(descriptor);
    Ranking& ranking = ranked[descriptor->operation];
    ranking.descriptors.push_back(descriptor);
    ranking.version += hash_of(*descriptor);
  }

  std::vector<std::shared_ptr<const Operation>> operations;
  Descriptors descriptors;
  std::map<std::string, const Operation*, std::less<>> by_name;  ///< Both "blur" and "blur@1".
  std::map<std::string, Ranking, std::less<>> ranked;            ///< By operation id.
};

Catalog::Catalog()
    : index_(std::make_shared<const Index>()), records_(std::make_shared<const std::vector<TuningRecord>>()) {}

Catalog Catalog::with(const Pack& pack) const { return with({&pack, 1}); }

Catalog Catalog::with(std::span<const Pack> packs) const {
  Problems problems;
  Catalog result = joined(packs, problems);
  problems.throw_if_any();
  return result;
}

std::vector<Problem> Catalog::problems_with(const std::filesystem::path& folder) const {
  PackFiles files(folder);
  Problems problems;
  const Pack pack(std::make_shared<const PackContents>(read_pack(files, problems)));
  std::ignore = joined({&pack, 1}, problems);
  return problems.list();
}

Catalog Catalog::joined(std::span<const Pack> packs, Problems& problems) const {
  const auto index = std::make_shared<Index>(*index_);
  Catalog result = *this;
  result.index_ = index;

  std::map<std::string_view, const Pack*> sources;
  for (const Pack& pack : packs) {
    for (const auto& [operation, place] : pack.contents_->operations) {
      if (!index->add(operation)) problems.add(place, "the catalog already has an operation " + operation->id());
    }
    for (const auto& [descriptor, place] : pack.contents_->descriptors) {
      try {
        // The reader has already reported an id that is repeated within one pack.
        const bool in_earlier_pack = sources.emplace(descriptor->id, &pack).first->second != &pack;
        if (in_earlier_pack || find_descriptor(descriptor->id) != nullptr) {
          refuse("id: the catalog already has this descriptor");
        }
        check_contract(*descriptor, result.find_operation(descriptor->operation));
      } catch (const Error& error) {
        const std::string message = error.what();
        const std::size_t key_end = message.find(": ");
        problems.add({place.origin, place.path + '.' + message.substr(0, key_end)},
                     fmt::format("{} (in {})", message.substr(key_end + 2), printable(descriptor->id)));
      }
      index->add(descriptor);
    }
  }
  std::ranges::sort(index->operations, {}, [](const auto& operation) { return operation->id(); });
  std::ranges::sort(index->descriptors, {}, id_of);
  for (auto& [operation, ranking] : index->ranked) ranking.arrange();
  return result;
}

std::span<const std::shared_ptr<const Operation>> Catalog::operations() const { return index_->operations; }
std::span<const std::shared_ptr<const Descriptor>> Catalog::descriptors() const { return index_->descriptors; }

std::span<const std::shared_ptr<const Descriptor>> Catalog::implementations(std::string_view operation) const {
  const auto found = index_->ranked.find(operation);
  if (found == index_->ranked.end()) return {};
  return found->second.descriptors;
}

std::array<std::span<const std::size_t>, 2> Catalog::shortlist(std::string_view operation, const View& input) const {
  const auto found = index_->ranked.find(operation);
  if (found == index_->ranked.end()) return {};
  const Ranking& ranking = found->second;
  const auto exact = ranking.by_size.find({input.extent(Axis::y), input.extent(Axis::x)});
  if (exact == ranking.by_size.end()) return {ranking.any_size, {}};
  return {ranking.any_size, exact->second};
}

const Operation* Catalog::find_operation(std::string_view name) const {
  const auto found = index_->by_name.find(name);
  return found == index_->by_name.end() ? nullptr : found->second;
}

std::string Catalog::version(std::string_view operation) const {
  const auto found = index_->ranked.find(operation);
  return fmt::format("{:016x}", found == index_->ranked.end() ? 0 : found->second.version);
}

Catalog Catalog::with_records(std::span<const TuningRecord> records) const {
  std::map<std::array<std::string_view, 3>, const TuningRecord*> latest;
  for (const TuningRecord& record : records) latest[{record.shape_class, record.device, record.driver}] = &record;
  const auto sorted = std::make_shared<std::vector<TuningRecord>>();
  for (const auto& [key, record] : latest) sorted->push_back(*record);
  Catalog result = *this;
  result.records_ = sorted;
  return result;
}

const Descriptor* Catalog::find_descriptor(std::string_view id) const {
  const auto found = std::ranges::lower_bound(index_->descriptors, id, {}, id_of);
  return found != index_->descriptors.end() && (*found)->id == id ? found->get() : nullptr;
}

}  // namespace kerncat
