#include <algorithm>
#include <fstream>
#include <list>
#include <set>
#include <tuple>

#include "kerncat/internal/text.hpp"
#include "manifest.hpp"
#include "reflection.hpp"

namespace kerncat {
namespace {

namespace fs = std::filesystem;

constexpr int manifest_format = 1;

/// Templates let a small file stand for many large descriptors.
constexpr std::size_t max_expanded_bytes = std::size_t{64} << 20;

/// Gives the bytes of a file of the pack, valid until the next call. Throws if there are more than `limit`.
using ReadFile = std::function<std::span<const std::byte>(const std::string& path, std::size_t limit)>;

std::string display(const fs::path& path) {
  const std::u8string text = path.u8string();
  return printable(std::string(text.begin(), text.end()));
}

void check_size(const std::string& path, std::uintmax_t size, std::size_t limit) {
  if (size > limit) refuse("{} is larger than {} MiB", printable(path), limit >> 20);
}

const std::string& relative_path(JsonNode node) {
  const std::string& path = node.text();
  const std::string parts = '/' + path + '/';
  const auto has = [&](std::string_view text) { return parts.find(text) != std::string::npos; };
  if (has("//") || has("/../") || has("\\") || has(":")) {
    node.refuse("'{}' must be a relative path with forward slashes that stays inside the pack", printable(path));
  }
  return path;
}

std::vector<std::byte> read_inside(const fs::path& root, const std::string& path, std::size_t limit) {
  std::error_code error;
  const fs::path file = fs::canonical(root / std::u8string(path.begin(), path.end()), error);
  if (error) refuse("cannot read {}: {}", printable(path), error.message());
  if (std::mismatch(root.begin(), root.end(), file.begin(), file.end()).first != root.end()) {
    refuse("{} leads outside the pack", printable(path));
  }
  if (!fs::is_regular_file(file, error)) refuse("{} is not a file", printable(path));
  const std::uintmax_t size = fs::file_size(file, error);
  if (error) refuse("cannot read {}: {}", printable(path), error.message());
  check_size(path, size, limit);
  std::vector<std::byte> bytes(size);
  std::ifstream stream(file, std::ios::binary);
  if (!stream.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(size))) {
    refuse("cannot read {}", printable(path));
  }
  return bytes;
}

JsonDocument parse_manifest(std::span<const std::byte> bytes, std::string_view pack, std::string_view path) {
  return JsonDocument::parse({reinterpret_cast<const char*>(bytes.data()), bytes.size()},
                             fmt::format("pack {}: {}", pack, printable(path)), ErrorCode::invalid_pack);
}

class PackReader {
 public:
  PackReader(ReadFile read_file, ModuleCheck check) : read_file_(std::move(read_file)), check_(check) {}

  /// `label` stands for the pack in messages until its name is known.
  PackContents read(std::string_view label) && {
    read_manifests(label);
    for (const JsonDocument& file : files_) {
      for (const auto& [name, node] : file.root().members_of("templates")) templates_.add(name, node);
      for (const JsonNode node : file.root().elements_of("operations")) add_operation(node);
    }
    for (const JsonDocument& file : files_) {
      for (std::size_t i = 0; const JsonNode node : file.root().elements_of("descriptors")) {
        add_descriptor(node, fmt::format("descriptors[{}]", i++));
      }
    }
    return std::move(contents_);
  }

 private:
  void read_manifests(std::string_view label) {
    std::span<const std::byte> bytes;
    try {
      bytes = read_file_("pack.json", max_json_bytes);
    } catch (const Error& error) {
      fail(ErrorCode::invalid_pack, "pack {}: {}", label, error.what());
    }
    JsonDocument& manifest = files_.emplace_back(parse_manifest(bytes, label, "pack.json"));
    const JsonNode root = manifest.root();
    root.require_format(manifest_format);
    contents_.name = root.at("name").text();
    if (contents_.name.empty() || contents_.name.find('/') != std::string::npos) {
      root.at("name").refuse("must be a name with no slash");
    }
    const std::string name = printable(contents_.name);
    manifest.origin = fmt::format("pack {}: pack.json", name);
    root.allow_keys({"format", "name", "version", "license", "include", "operations", "templates", "descriptors"});
    contents_.version = root.text_or("version", "");
    contents_.license = root.text_or("license", "");

    std::set<std::string_view> included;
    for (const JsonNode node : root.elements_of("include")) {
      const std::string& path = relative_path(node);
      if (!included.insert(path).second) node.refuse("'{}' is repeated", printable(path));
      bytes = node.blame([&] { return read_file_(path, max_json_bytes); });
      files_.emplace_back(parse_manifest(bytes, name, path))
          .root()
          .allow_keys({"operations", "templates", "descriptors"});
    }
  }

  void add_operation(JsonNode node) {
    const auto& operation = contents_.operations.emplace_back(std::make_shared<const Operation>(read_operation(node)));
    if (!ids_.insert(operation->id()).second) node.refuse("the pack already has an operation {}", operation->id());
  }

  void add_descriptor(JsonNode own, const std::string& path) {
    const ExpandedDescriptor source = templates_.expand(own, path);
    const JsonNode node = source.document.root();
    const std::string& id = node.at("id").text();
    if (!id.starts_with(contents_.name + '/') || id.size() == contents_.name.size() + 1) {
      node.at("id").refuse("must be '{}/' and then a name, got '{}'", printable(contents_.name), printable(id));
    }
    if (!ids_.insert(id).second) node.at("id").refuse("the pack already has a descriptor {}", printable(id));
    expanded_bytes_ += source.text.size();
    if (expanded_bytes_ > max_expanded_bytes) {
      node.refuse("with templates applied, the pack's descriptors pass {} MiB", max_expanded_bytes >> 20);
    }
    try {
      auto descriptor = std::make_shared<const Descriptor>(read_descriptor(source, module_at(node.at("module"))));
      if (check_ == ModuleCheck::full) check_launch(*descriptor, interface_of(*descriptor, node.at("module")), node);
      contents_.descriptors.push_back(std::move(descriptor));
      contents_.places.push_back(fmt::format("{}: {}", source.document.origin, path));
    } catch (const Error& error) {
      fail(error.code(), "{} (in {}{})", error.what(), printable(id), own.find("extends") ? " or its templates" : "");
    }
  }

  const ScannedModule& module_at(JsonNode node) {
    const std::string& path = relative_path(node);
    ScannedModule& module = modules_[path];
    if (!module.module) module = node.blame([&] { return scan_module(path, read_file_(path, max_module_bytes)); });
    return module;
  }

  const ShaderInterface& interface_of(const Descriptor& descriptor, JsonNode node) {
    const std::vector<std::string>& features = descriptor.specialization->features;
    const bool scalar_layout = std::ranges::find(features, "scalarBlockLayout") != features.end();
    const auto [entry, is_new] =
        interfaces_.try_emplace({descriptor.module->name, descriptor.entry_point, scalar_layout});
    if (is_new) {
      entry->second = node.blame([&] { return reflect(*descriptor.module, descriptor.entry_point, scalar_layout); });
    }
    return entry->second;
  }

  ReadFile read_file_;
  ModuleCheck check_;
  std::list<JsonDocument> files_;  // Nodes point into it, so it must not move its elements.
  Templates templates_;
  std::map<std::string, ScannedModule> modules_;
  std::map<std::tuple<std::string, std::string, bool>, ShaderInterface> interfaces_;
  std::set<std::string> ids_;
  std::size_t expanded_bytes_ = 0;
  PackContents contents_;
};

}  // namespace

Pack Pack::load(const fs::path& folder) {
  std::error_code error;
  const fs::path root = fs::canonical(folder, error);
  if (error) fail(ErrorCode::io, "cannot open pack {}: {}", display(folder), error.message());
  if (!fs::is_directory(root, error)) {
    fail(ErrorCode::io, "cannot open pack {}: give the folder that holds pack.json", display(folder));
  }
  std::vector<std::byte> bytes;
  const auto read_file = [&](const std::string& path, std::size_t limit) {
    bytes = read_inside(root, path, limit);
    return std::span<const std::byte>(bytes);
  };
  return Pack(std::make_shared<const PackContents>(PackReader(read_file, ModuleCheck::full).read(display(folder))));
}

Pack Pack::load(std::span<const PackFile> files, ModuleCheck check) {
  std::map<std::string_view, std::span<const std::byte>> by_path;
  for (const PackFile& file : files) by_path.emplace(file.path, file.bytes);
  const auto read_file = [&](const std::string& path, std::size_t limit) {
    const auto found = by_path.find(path);
    if (found == by_path.end()) refuse("cannot read {}: the pack has no such file", printable(path));
    check_size(path, found->second.size(), limit);
    return found->second;
  };
  return Pack(std::make_shared<const PackContents>(PackReader(read_file, check).read("in memory")));
}

const std::string& Pack::name() const { return contents_->name; }
const std::string& Pack::version() const { return contents_->version; }
const std::string& Pack::license() const { return contents_->license; }

}  // namespace kerncat
