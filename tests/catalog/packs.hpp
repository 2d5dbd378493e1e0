#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "kerncat/catalog.hpp"
#include "kerncat/error.hpp"

namespace kerncat::test {

using Files = std::map<std::string, std::string>;

/// The bytes of a compiled test shader, such as "rows.spv".
[[nodiscard]] const std::string& module_bytes(const std::string& name);

/// Loads `files`, beside every test shader that they do not replace.
[[nodiscard]] Pack load_files(Files files, ModuleCheck check = ModuleCheck::full);

/// A pack that defines the operation smooth@1, and no descriptor.
[[nodiscard]] Pack operations_pack();

/// A manifest whose template "base" is a descriptor of smooth@1 for plain.spv. `members` is JSON without its braces.
[[nodiscard]] std::string manifest(std::string_view members, std::string_view name = "demo");

/// The descriptor `id`, which is "base" with `changes`: JSON without its braces.
[[nodiscard]] std::string descriptor(std::string_view id, std::string_view changes = "");

[[nodiscard]] Pack pack_of(const std::vector<std::string>& descriptors, ModuleCheck check = ModuleCheck::full,
                           std::string_view name = "demo");

/// A catalog of smooth@1 and the one descriptor demo/a.
[[nodiscard]] Catalog catalog_with(std::string_view changes, ModuleCheck check = ModuleCheck::full);

[[nodiscard]] std::string repeated(std::string_view text, std::size_t count);

/// The message of an Error. It is equal to any part of itself, so that a failed check prints both.
struct Message {
  std::string text;

  bool operator==(std::string_view part) const { return text.find(part) != std::string::npos; }
};

std::ostream& operator<<(std::ostream& stream, const Message& message);

/// What `action` throws. Its text is empty if nothing is thrown, and the Error escapes if it has another code.
[[nodiscard]] Message thrown(ErrorCode code, const std::function<void()>& action);

/// Why demo/a with these changes does not load, or does not join a catalog.
[[nodiscard]] Message descriptor_error(std::string_view changes);

/// Why a pack with this pack.json does not load.
[[nodiscard]] Message manifest_error(const std::string& text, Files others = {});

}  // namespace kerncat::test
