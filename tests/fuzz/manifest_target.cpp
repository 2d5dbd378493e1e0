// The input is a pack.json, beside the modules of the built-in pack and of the one that tests shader interfaces.
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "kerncat/builtin.hpp"
#include "kerncat/internal/json.hpp"
#include "kerncat/internal/text.hpp"
#include "planning.hpp"

namespace kerncat::fuzz {
namespace {

const std::map<std::string, std::string>& interface_files() {
  static const auto files = [] {
    std::map<std::string, std::string> found;
    for (const auto& entry : std::filesystem::directory_iterator(KERNCAT_INTERFACES_PACK)) {
      std::ifstream stream(entry.path(), std::ios::binary);
      found[entry.path().filename().string()].assign(std::istreambuf_iterator<char>(stream), {});
    }
    return found;
  }();
  return files;
}

Pack load(std::string_view manifest, ModuleCheck check) {
  std::vector<PackFile> files{{"pack.json", std::as_bytes(std::span(manifest))}};
  for (const auto& [path, bytes] : interface_files()) {
    if (path != "pack.json") files.push_back({path, std::as_bytes(std::span(bytes))});
  }
  for (const PackFile& file : builtin_pack_files()) {
    if (file.path.ends_with(".spv")) files.push_back(file);
  }
  return Pack::load(files, check);
}

/// The descriptors that `pack` adds, with their templates applied.
Json descriptors_of(const Pack& pack) {
  const Catalog catalog = builtin_catalog().with(pack);
  Json list = Json::array();
  for (const auto& descriptor : catalog.descriptors()) {
    if (builtin_catalog().find_descriptor(descriptor->id) == nullptr) list.push_back(Json::parse(descriptor->json()));
  }
  return list;
}

/// A template may set constants that its module lacks, so each descriptor goes back into one.
std::string with_descriptors(Json manifest, const Json& descriptors) {
  manifest["templates"] = Json::object();
  manifest["descriptors"] = Json::array();
  for (const Json& descriptor : descriptors) {
    const std::string id = descriptor.at("id");
    manifest["templates"][id] = descriptor;
    manifest["descriptors"].push_back({{"id", id}, {"extends", Json::array({id})}});
  }
  return manifest.dump();
}

void check_manifest(std::string_view input) {
  const Pack pack = load(input, ModuleCheck::full);
  require(!has_control_character(pack.name() + pack.version() + pack.license()), "a pack's strings are plain text");

  const Json descriptors = descriptors_of(pack);
  const std::string restated =
      with_descriptors(*JsonDocument::parse(input, "", ErrorCode::invalid_pack).tree, descriptors);
  try {
    require(descriptors_of(load(restated, ModuleCheck::none)) == descriptors, "descriptors read back from their JSON");
  } catch (const Error& error) {
    require(false, std::string("descriptors load from their JSON: ") + error.what());
  }

  const Catalog catalog = builtin_catalog().with(pack);
  for (const TestVector& test : pack.tests()) {
    Pipeline pipeline;
    for (const std::string& step : test.steps) pipeline.then(step);
    Signature signature{.demands = {.descriptor = test.descriptor}};
    for (const TestVector::Array& array : test.inputs) signature.inputs.push_back(array.view);
    checked_plan(catalog, pipeline, signature, typical_profile());
  }
}

/// A pack for each descriptor of the interfaces pack, with its operation and its tests.
void add_interface_seeds(Texts& texts) {
  const Json whole = Json::parse(interface_files().at("pack.json"));
  const Json tests = Json::parse(interface_files().at("vectors.json")).at("tests");
  for (const Json& descriptor : whole.at("descriptors")) {
    const std::string id = descriptor.at("id");
    const std::string name = id.substr(0, id.find('.')).substr(id.find('/') + 1);
    Json part{{"format", 1}, {"name", whole.at("name")}, {"descriptors", Json::array({descriptor})}};
    for (const std::string base : descriptor.value("extends", Json::array())) {
      part["templates"][base] = whole.at("templates").at(base);
    }
    if (descriptor.contains("tables")) part["hashes"] = whole.at("hashes");
    for (const Json& operation : whole.at("operations")) {
      if (operation.at("name") == name) part["operations"].push_back(operation);
    }
    for (const Json& test : tests) {
      const bool suits = test.at("steps")[0].get<std::string>().starts_with(name) && test.value("descriptor", id) == id;
      if (suits) part["tests"].push_back(test);
    }
    texts.push_back(part.dump());
  }
}

/// Copies of built-in descriptors, which use tunable names, passes and parameter blocks.
void add_builtin_seeds(Texts& texts) {
  const Json array{{"view", "f32:hw:2x2"}, {"values", {1, 2, 3, 4}}};
  for (const auto& [operation, step] : {std::pair("copy@1", "relu"), std::pair("blur@1", "blur:radius=1")}) {
    const auto ranked = builtin_catalog().implementations(operation);
    Json descriptor = Json::parse((step == std::string_view("relu") ? ranked.front() : ranked.back())->json());
    descriptor.update({{"id", "mine/copy"}, {"priority", 1000}});
    const Json test{{"steps", Json::array({step})}, {"inputs", Json::array({array})}, {"output", array}};
    const Json pack{{"format", 1}, {"name", "mine"}, {"tests", Json::array({test})}};
    texts.push_back(with_descriptors(pack, Json::array({descriptor})));
  }
}

Texts manifest_seeds() {
  Texts texts;
  add_interface_seeds(texts);
  add_builtin_seeds(texts);
  return texts;
}

}  // namespace

const Target manifest_target{"manifest", manifest_seeds, check_manifest};

}  // namespace kerncat::fuzz
