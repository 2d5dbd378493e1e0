#include "packs.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <iterator>

namespace kerncat::test {
namespace {

constexpr std::string_view operations = R"({"format": 1, "name": "ops", "operations": [{
  "name": "smooth", "version": 1, "category": "image", "inputs": ["src", "taps"], "in_place": true,
  "parameters": [
    {"name": "radius", "type": "integer", "min": 0, "max": 1000, "static": true},
    {"name": "axis", "type": "choice", "choices": ["x", "y"], "static": true},
    {"name": "sigma", "type": "real"}]}]})";

constexpr std::string_view base = R"({
  "category": "image", "operation": "smooth@1", "module": "plain.spv", "dtype": ["f32"], "accumulation_dtype": "f32",
  "inputs": [{"name": "src", "extents": {"h": "H", "w": "W", "c": "C"}}, {"name": "taps", "extents": {"w": "2*radius+1"}}],
  "outputs": [{"name": "dst", "extents": {"h": "H", "w": "W", "c": "C"}}],
  "reductions": [{"name": "tap", "operator": "weighted_sum", "extents": ["2*radius+1"]}],
  "static_parameters": {"radius": {"max": 32}, "axis": {}},
  "threadgroup": [32, 4, 1], "grid": ["(W+31)/32", "(H+3)/4", 1]})";

const Files& modules() {
  static const Files files = [] {
    Files found;
    for (const auto& entry : std::filesystem::directory_iterator(KERNCAT_TEST_MODULES)) {
      std::ifstream stream(entry.path(), std::ios::binary);
      found[entry.path().filename().string()].assign(std::istreambuf_iterator<char>(stream), {});
    }
    return found;
  }();
  return files;
}

}  // namespace

const std::string& module_bytes(const std::string& name) { return modules().at(name); }

Pack load_files(Files files, ModuleCheck check) {
  files.insert(modules().begin(), modules().end());
  std::vector<PackFile> list;
  for (const auto& [path, text] : files) list.push_back({path, std::as_bytes(std::span(text))});
  return Pack::load(list, check);
}

Pack operations_pack() { return load_files({{"pack.json", std::string(operations)}}); }

std::string manifest(std::string_view members, std::string_view name) {
  return fmt::format(R"({{"format": 1, "name": "{}", "templates": {{"base": {}}}, {}}})", name, base, members);
}

std::string descriptor(std::string_view id, std::string_view changes) {
  return fmt::format(R"({{"id": "{}", "extends": ["base"]{}{}}})", id, changes.empty() ? "" : ", ", changes);
}

Pack pack_of(const std::vector<std::string>& descriptors, ModuleCheck check, std::string_view name) {
  const std::string list = fmt::format(R"("descriptors": [{}])", fmt::join(descriptors, ",\n"));
  return load_files({{"pack.json", manifest(list, name)}}, check);
}

Catalog catalog_with(std::string_view changes, ModuleCheck check) {
  return Catalog().with(operations_pack()).with(pack_of({descriptor("demo/a", changes)}, check));
}

std::string repeated(std::string_view text, std::size_t count) {
  std::string result;
  for (std::size_t i = 0; i < count; ++i) result += text;
  return result;
}

std::ostream& operator<<(std::ostream& stream, const Message& message) { return stream << message.text; }

Message thrown(ErrorCode code, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.code() != code) throw;
    return {error.what()};
  }
  return {};
}

Message descriptor_error(std::string_view changes) {
  return thrown(ErrorCode::invalid_pack, [&] { std::ignore = catalog_with(changes); });
}

Message manifest_error(const std::string& text, Files others) {
  others["pack.json"] = text;
  return thrown(ErrorCode::invalid_pack, [&] { std::ignore = load_files(others); });
}

}  // namespace kerncat::test
