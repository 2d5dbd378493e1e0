#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <span>
#include <string>

#include "kerncat/query.hpp"

namespace kerncat::files {

/// Sees the start of a file, and throws to save reading the rest.
using StartCheck = std::function<void(std::span<const std::byte>)>;

/// All of a file or a pipe. Throws if it is longer than `limit` bytes.
[[nodiscard]] Bytes read_bytes(const std::filesystem::path& path, std::size_t limit, const StartCheck& check = {});
[[nodiscard]] std::string read_text(const std::filesystem::path& path, std::size_t limit);

/// Throws if `path` is a folder, or lies in one that does not exist.
void check_destination(const std::filesystem::path& path);

/// Writes the parts beside `path` and renames them onto it, so that it holds either what it did or all of them.
/// A symbolic link is followed, and a file that is replaced keeps its permissions.
void write_bytes(const std::filesystem::path& path, std::initializer_list<std::span<const std::byte>> parts);

}  // namespace kerncat::files
