#include <list>
#include <set>

#include "kerncat/internal/text.hpp"
#include "manifest.hpp"

namespace kerncat {
namespace {

/// Templates let a small file stand for many large descriptors.
constexpr std::size_t max_expanded_bytes = std::size_t{128} << 20;

/// Parameters, bindings and the like are searched in order, and each operation can copy another's parameters.
constexpr std::size_t max_descriptor_bytes = std::size_t{256} << 10;
constexpr std::size_t max_operation_bytes = std::size_t{64} << 10;
constexpr std::size_t max_operations_in_file = 1024;

constexpr std::size_t max_later_kernels = 63;

JsonDocument parse_manifest(std::span<const std::byte> bytes, std::string_view pack, std::string_view path) {
  return JsonDocument::parse({reinterpret_cast<const char*>(bytes.data()), bytes.size()},
                             fmt::format("pack {}: {}", pack, printable(path)), ErrorCode::invalid_pack);
}

class PackReader {
 public:
  PackReader(PackFiles& files, Problems& problems) : files_(files), problems_(problems) {}

  PackContents read() && {
    if (!problems_.attempt([&] { read_head(); }) && contents_.name.empty()) return {};
    const JsonNode root = documents_.front().root();
    for_each(root, "include", [&](JsonNode node, std::size_t) { include(node); });
    problems_.attempt([&] {
      for (const auto& member : root.members_of("hashes")) problems_.attempt([&] { check_hash(member); });
    });
    for (const JsonDocument& file : documents_) {
      problems_.attempt([&] {
        for (const auto& member : file.root().members_of("templates")) {
          problems_.attempt([&] { allow_descriptor_keys(member.second); });
          problems_.attempt([&] { templates_.add(member.first, member.second); });
        }
      });
      problems_.attempt([&] { add_operations(file.root()); });
    }
    if (!problems_.attempt([&] { check_expanded_size(); })) return std::move(contents_);
    for (const JsonDocument& file : documents_) {
      for_each(file.root(), "descriptors", [&](JsonNode node, std::size_t i) { add_descriptor(node, i); });
      for_each(file.root(), "tests", [&](JsonNode node, std::size_t i) { add_test(node, i); });
    }
    return std::move(contents_);
  }

 private:
  /// Reads each element of a list, whatever is wrong with the others.
  void for_each(JsonNode parent, std::string_view key, auto read) {
    problems_.attempt([&] {
      for (std::size_t i = 0; const JsonNode node : parent.elements_of(key)) {
        if (problems_.overflow()) break;
        problems_.attempt([&] { read(node, i++); });
        problems_.set_subject("");
      }
    });
  }

  void read_head() {
    std::span<const std::byte> bytes;
    try {
      bytes = files_.read(files_.manifest_name(), max_json_bytes);
    } catch (const Error& error) {
      throw JsonError(ErrorCode::invalid_pack, {fmt::format("pack {}: pack.json", files_.label())}, error.what());
    }
    JsonDocument& manifest = documents_.emplace_back(parse_manifest(bytes, files_.label(), "pack.json"));
    const JsonNode root = manifest.root();
    root.require_format(manifest_format);
    const std::string& name = root.at("name").text();
    if (name.empty() || name.find('/') != std::string::npos) root.at("name").refuse("must be a name with no slash");
    contents_.name = name;
    manifest.origin = fmt::format("pack {}: pack.json", printable(name));
    root.allow_keys({"$schema", "format", "name", "version", "license", "include", "hashes", "operations", "templates",
                     "descriptors", "tests"});
    contents_.version = root.text_or("version", "");
    contents_.license = root.text_or("license", "");
  }

  void include(JsonNode node) {
    const std::string path = relative_path(node.text(), node);
    if (!included_.insert(path).second) node.refuse("'{}' is repeated", printable(path));
    const std::span<const std::byte> bytes = node.blame([&] { return files_.read(path, max_json_bytes); });
    documents_.emplace_back(parse_manifest(bytes, printable(contents_.name), path))
        .root()
        .allow_keys({"$schema", "operations", "templates", "descriptors", "tests"});
  }

  void check_hash(const JsonNode::Member& member) {
    const JsonNode node = member.second;
    const std::string path = relative_path(member.first, node);
    const std::string hash = hash_text(node.blame([&] { return files_.read(path, max_data_bytes); }));
    if (hash != node.text()) node.refuse("{} has the hash {}, not {}", printable(path), hash, printable(node.text()));
  }

  void add_operations(JsonNode root) {
    const std::vector<JsonNode> operations = root.elements_of("operations");
    if (operations.size() > max_operations_in_file) {
      root.at("operations").refuse("one file may define at most {} operations", max_operations_in_file);
    }
    NodesByName siblings;
    for (const JsonNode node : operations) {
      if (node.size() > max_operation_bytes) node.refuse("is larger than {} KiB", max_operation_bytes >> 10);
      const std::optional<JsonNode> name = node.is_object() ? node.find("name") : std::nullopt;
      if (name && name->is_text()) siblings.emplace(name->text(), node);
    }
    for_each(root, "operations", [&](JsonNode node, std::size_t i) { add_operation(node, i, siblings); });
  }

  void add_operation(JsonNode node, std::size_t index, const NodesByName& siblings) {
    auto operation = std::make_shared<const Operation>(read_operation(node, siblings));
    if (!ids_.insert(operation->id()).second) node.refuse("the pack already has an operation {}", operation->id());
    contents_.operations.emplace_back(std::move(operation),
                                      JsonPlace{node.document().origin, fmt::format("operations[{}]", index)});
  }

  /// Comes before any descriptor is expanded, so that the refusal costs neither time nor memory.
  void check_expanded_size() const {
    Problems reported_later;
    std::size_t total = 0;
    for (const JsonDocument& file : documents_) {
      reported_later.attempt([&] {
        for (const JsonNode node : file.root().elements_of("descriptors")) {
          if (!reported_later.overflow()) reported_later.attempt([&] { total += templates_.expanded_size(node); });
        }
      });
    }
    if (total <= max_expanded_bytes) return;
    documents_.front().root().refuse("with templates applied, the pack's descriptors pass {} MiB",
                                     max_expanded_bytes >> 20);
  }

  void add_descriptor(JsonNode own, std::size_t index) {
    problems_.attempt([&] { allow_descriptor_keys(own); });
    if (!own.is_object()) return;
    const JsonPlace place{own.document().origin, fmt::format("descriptors[{}]", index)};
    const ExpandedDescriptor source = templates_.expand(own, place.path);
    const JsonNode node = source.document.root();
    problems_.attempt([&] { claim_id(node.at("id")); });
    problems_.set_subject(printable(node.at("id").text()) + (own.find("extends") ? " or its templates" : ""));

    std::optional<Descriptor> descriptor = read_kernel(source);
    if (!descriptor) return;
    const std::vector<JsonNode> later = node.elements_of("then");
    if (later.size() > max_later_kernels) node.at("then").refuse("may list at most {} kernels", max_later_kernels);
    for (const JsonNode kernel : later) {
      std::optional<Descriptor> next = read_kernel(expand_later_kernel(source, kernel));
      if (next) descriptor->then.push_back(std::make_shared<const Descriptor>(std::move(*next)));
    }
    contents_.descriptors.push_back({std::make_shared<const Descriptor>(std::move(*descriptor)), place});
  }

  void claim_id(JsonNode node) {
    const std::string& id = node.text();
    if (!id.starts_with(contents_.name + '/') || id.size() == contents_.name.size() + 1) {
      node.refuse("must be '{}/' and then a name, got '{}'", printable(contents_.name), printable(id));
    }
    if (!ids_.insert(id).second) node.refuse("the pack already has a descriptor {}", printable(id));
  }

  std::optional<Descriptor> read_kernel(const ExpandedDescriptor& source) {
    if (source.text.size() > max_descriptor_bytes) {
      source.document.root().refuse("with templates applied, it is larger than {} KiB", max_descriptor_bytes >> 10);
    }
    return read_descriptor(source, files_, problems_);
  }

  void add_test(JsonNode node, std::size_t index) {
    TestVector& test = contents_.tests.emplace_back(read_test(node, files_));
    test.file = JsonPlace{node.document().origin}.file();
    test.path = fmt::format("tests[{}]", index);
  }

  PackFiles& files_;
  Problems& problems_;
  std::list<JsonDocument> documents_;  // Nodes point into it, so it must not move its elements.
  Templates templates_;
  std::set<std::string> included_, ids_;
  PackContents contents_;
};

std::shared_ptr<const PackContents> read_whole(PackFiles files) {
  Problems problems;
  auto contents = std::make_shared<const PackContents>(read_pack(files, problems));
  problems.throw_if_any();
  return contents;
}

}  // namespace

PackContents read_pack(PackFiles& files, Problems& problems) { return PackReader(files, problems).read(); }

Pack Pack::load(const std::filesystem::path& folder) { return Pack(read_whole(PackFiles(folder))); }
Pack Pack::load(std::span<const PackFile> files, ModuleCheck check) { return Pack(read_whole({files, check})); }

const std::string& Pack::name() const { return contents_->name; }
const std::string& Pack::version() const { return contents_->version; }
const std::string& Pack::license() const { return contents_->license; }
std::span<const TestVector> Pack::tests() const { return contents_->tests; }

Problem Pack::problem_with(std::string_view descriptor, std::string cause, std::string remedy) const {
  for (const auto& [each, place] : contents_->descriptors) {
    if (each->id == descriptor) return {place.file(), place.path, std::move(cause), std::move(remedy)};
  }
  refuse("pack {} has no descriptor '{}'", printable(name()), printable(descriptor));
}

}  // namespace kerncat
