#include "arguments.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "kerncat/builtin.hpp"
#include "kerncat/internal/fail.hpp"

namespace kerncat::cli {
namespace {

template <class Integer>
bool parse_integer(std::string_view text, Integer& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size();
}

Size3 parse_threadgroup(std::string_view text) {
  Size3 size{1, 1, 1};
  std::string_view rest = text;
  for (std::uint32_t& side : size) {
    const std::size_t end = rest.find('x');
    if (!parse_integer(rest.substr(0, end), side) || side == 0) break;
    if (end == std::string_view::npos) return size;
    rest.remove_prefix(end + 1);
  }
  refuse("--threadgroup takes one to three positive integers, such as 32x4x1, got '{}'", text);
}

}  // namespace

Pipeline Work::pipeline() const {
  Pipeline result;
  for (const std::string& step : steps) result.then(step);
  return result;
}

Demands Work::demands() const {
  Demands result{.descriptor = pin};
  if (!threadgroup.empty()) result.threadgroup = parse_threadgroup(threadgroup);
  for (const std::string_view choice : tile) {
    const std::size_t equals = choice.find('=');
    std::int64_t value = 0;
    if (equals == 0 || equals == std::string_view::npos || !parse_integer(choice.substr(equals + 1), value)) {
      refuse("--tile takes NAME=INTEGER, such as rows=4, got '{}'", choice);
    }
    result.tile[std::string(choice.substr(0, equals))] = value;
  }
  return result;
}

Catalog catalog_with(const Words& packs, const std::string& left_out) {
  std::vector<std::filesystem::path> folders = packs_on_path();
  folders.insert(folders.end(), packs.begin(), packs.end());
  std::error_code missing;
  std::set seen{std::filesystem::canonical(left_out, missing)};
  std::vector<Pack> loaded;
  for (const std::filesystem::path& folder : folders) {
    if (seen.insert(canonical(folder, missing)).second || missing) loaded.push_back(Pack::load(folder));
  }
  return loaded.empty() ? builtin_catalog() : builtin_catalog().with(loaded);
}

Signature signature_of(const Words& inputs, const std::string& output, const Work& work) {
  Signature signature{.demands = work.demands()};
  for (const std::string& input : inputs) signature.inputs.push_back(View::parse(input));
  if (!output.empty()) signature.output = View::parse(output);
  return signature;
}

Words descriptors_of(const Program& program) {
  Words ids;
  for (const Stage& stage : program.stages) ids.push_back(stage.resolution.plan.value().descriptor->id);
  return ids;
}

void check_pin(const Program& program, const Demands& demands) {
  if (demands.descriptor.empty() || !program) return;
  const Words used = descriptors_of(program);
  if (std::ranges::count(used, demands.descriptor) != 0) return;
  refuse("{} is pinned, but no stage has its operation: the steps run on {}", demands.descriptor,
         fmt::join(used, ", "));
}

const Operation& operation_named(const Catalog& catalog, std::string_view name) {
  if (const Operation* operation = catalog.find_operation(name)) return *operation;
  Words known;
  for (const auto& operation : catalog.operations()) known.push_back(operation->name);
  refuse("there is no operation '{}': the catalog has {}", name, fmt::join(known, ", "));
}

}  // namespace kerncat::cli
