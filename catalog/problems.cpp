#include "problems.hpp"

#include <array>

namespace kerncat {
namespace {

constexpr std::size_t max_problems = 100;

struct Remedy {
  std::string_view key;
  std::string_view text;
};

/// The cause says what a value must be. This says where to get one, by the first key that the JSON path holds.
constexpr auto remedies = std::to_array<Remedy>({
    {"hashes", "restore the file or, if it was meant to change, write the hash that it has now"},
    {"tests", "correct the test, whose values or file must fill its view exactly"},
    {"module", "give the path, inside the pack, of a whole compute shader compiled for Vulkan 1.2 or earlier"},
    {"file", "give the path of a file inside the pack"},
    {"include", "list each further manifest once, by its path inside the pack"},
    {"bindings", "list each binding as the shader declares it; `catalog-inspect draft` prints them"},
    {"push_constants", "list the fields as the shader declares them; `catalog-inspect draft` prints them"},
    {"parameter_block", "list the fields of the struct that the pushed address points to"},
    {"threadgroup", "state the shader's local size; `catalog-inspect draft` prints it"},
    {"shared_memory", "state at least what the shader declares, or leave the key out"},
    {"static_parameters", "state exactly the operation's static parameters; `catalog-inspect show` lists them"},
    {"constants", "set only the shader's own constant ids, each once and in its type"},
    {"operation", "name an operation as name@version; load the pack that defines it first"},
    {"id", "give each descriptor an id of its own that starts with the pack's name and a slash"},
    {"inputs", "describe the operation's inputs, in its order; `catalog-inspect show` lists them"},
    {"outputs", "describe the operation's outputs, in its order; `catalog-inspect show` lists them"},
    {"grid", "give three expressions that count workgroups, using only names that the descriptor declares"},
    {"extends", "name templates of this pack that do not build on themselves"},
    {"operations", "correct or rename the operation; docs/manifests.md lists its keys"},
});

std::string_view remedy_for(const std::string& path) {
  if (path == "format") return "use a newer kerncat, or a pack that was written for this one";
  const std::string keys = '.' + path + '.';
  for (const auto& [key, text] : remedies) {
    if (keys.find(fmt::format(".{}.", key)) != std::string::npos) return text;
    if (keys.find(fmt::format(".{}[", key)) != std::string::npos) return text;
  }
  return "correct the JSON there; docs/manifests.md lists every key, and an editor can check them with "
         "pack.schema.json";
}

}  // namespace

void Problems::add(const JsonPlace& place, const std::string& cause) {
  if (++count_ > max_problems) return;
  const std::string whole = subject_.empty() ? cause : fmt::format("{} (in {})", cause, subject_);
  list_.push_back({place.file(), place.path, whole, std::string(remedy_for(place.path))});
  message_ += (message_.empty() ? "" : "\n") + place.text(whole);
}

bool Problems::overflow() const { return count_ >= max_problems; }

void Problems::throw_if_any() const {
  if (count_ > 0) throw Error(ErrorCode::invalid_pack, message_);
}

}  // namespace kerncat
