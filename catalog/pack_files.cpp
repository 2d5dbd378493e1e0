#include "pack_files.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <fstream>
#include <ranges>

#include "kerncat/internal/text.hpp"

namespace kerncat {
namespace {

namespace fs = std::filesystem;

constexpr char path_separator = fs::path::preferred_separator == '/' ? ':' : ';';

std::string display(const fs::path& path) {
  const std::u8string text = path.u8string();
  return printable(std::string(text.begin(), text.end()));
}

void check_size(const std::string& path, std::uintmax_t size, std::size_t limit) {
  if (size > limit) refuse("{} is larger than {} MiB", printable(path), limit >> 20);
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

/// In any case, as Windows and macOS would find it.
std::optional<fs::path> manifest_in(const fs::path& folder) {
  constexpr std::string_view name = "pack.json";
  std::error_code error;
  if (fs::exists(folder / name, error)) return name;
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (std::ranges::equal(entry.path().filename().u8string(), name, {}, lower)) return entry.path().filename();
  }
  return std::nullopt;
}

/// `folder` if it is a pack, or else the packs in it, by name.
std::vector<fs::path> packs_at(const fs::path& folder) {
  std::error_code error;
  if (manifest_in(folder)) return {folder};
  std::vector<fs::path> packs;
  const fs::directory_iterator entries(folder, error);
  if (error) fail(ErrorCode::io, "cannot open {}, which KERNCAT_PACK_PATH names: {}", display(folder), error.message());
  for (const fs::directory_entry& entry : entries) {
    if (manifest_in(entry.path())) packs.push_back(entry.path());
  }
  std::ranges::sort(packs);
  return packs;
}

}  // namespace

std::vector<fs::path> packs_on_path() {
  const char* const variable = std::getenv("KERNCAT_PACK_PATH");  // NOLINT(concurrency-mt-unsafe): only read.
  const std::string_view list = variable != nullptr ? variable : "";
  std::vector<fs::path> packs;
  for (std::size_t begin = 0, end = 0; begin < list.size(); begin = end + 1) {
    end = std::min(list.find(path_separator, begin), list.size());
    if (end > begin) std::ranges::move(packs_at(list.substr(begin, end - begin)), std::back_inserter(packs));
  }
  return packs;
}

std::string relative_path(std::string_view path, JsonNode where) {
  std::string plain;
  bool stays_inside = path.find_first_of("\\:") == std::string_view::npos;
  for (const auto range : path | std::views::split('/')) {
    const std::string_view part(range.begin(), range.end());
    stays_inside = stays_inside && !part.empty() && part != "..";
    if (part != ".") plain.append(plain.empty() ? "" : "/").append(part);
  }
  if (!stays_inside || plain.empty()) {
    where.refuse("'{}' must be a relative path with forward slashes that stays inside the pack", printable(path));
  }
  return plain;
}

PackFiles::PackFiles(const fs::path& folder) : label_(display(folder)) {
  std::error_code error;
  root_ = fs::canonical(folder, error);
  if (error) fail(ErrorCode::io, "cannot open pack {}: {}", label_, error.message());
  if (!fs::is_directory(root_, error)) {
    fail(ErrorCode::io, "cannot open pack {}: give the folder that holds pack.json", label_);
  }
}

PackFiles::PackFiles(std::span<const PackFile> files, ModuleCheck check) : label_("in memory"), check_(check) {
  for (const PackFile& file : files) in_memory_.emplace(file.path, file.bytes);
}

std::string PackFiles::manifest_name() const {
  return (root_.empty() ? std::nullopt : manifest_in(root_)).value_or("pack.json").string();
}

std::span<const std::byte> PackFiles::read(const std::string& path, std::size_t limit) {
  if (!root_.empty()) return last_read_ = read_inside(root_, path, limit);
  const auto found = in_memory_.find(path);
  if (found == in_memory_.end()) refuse("cannot read {}: the pack has no such file", printable(path));
  check_size(path, found->second.size(), limit);
  return found->second;
}

const ScannedModule& PackFiles::module(const std::string& path, JsonNode blamed) {
  const std::string name = relative_path(path, blamed);
  ScannedModule& scanned = modules_[name];
  if (!scanned.module) scanned = blamed.blame([&] { return scan_module(name, read(name, max_module_bytes)); });
  return scanned;
}

std::shared_ptr<const std::vector<std::byte>> PackFiles::data(JsonNode path) {
  const std::string name = relative_path(path.text(), path);
  auto& shared = data_[name];
  if (shared) return shared;
  const std::span<const std::byte> bytes = path.blame([&] { return read(name, max_data_bytes); });
  if (bytes.empty()) path.refuse("{} is empty", printable(name));
  return shared = std::make_shared<const std::vector<std::byte>>(bytes.begin(), bytes.end());
}

const ShaderInterface* PackFiles::interface_of(const Module& code, const std::string& entry_point,
                                               bool scalar_block_layout, JsonNode blamed) {
  if (check_ == ModuleCheck::none) return nullptr;
  const std::tuple key(code.name, entry_point, scalar_block_layout);
  if (const auto known = interfaces_.find(key); known != interfaces_.end()) return &known->second;
  ShaderInterface shader = blamed.blame([&] { return reflect(code, entry_point, scalar_block_layout); });
  return &interfaces_.emplace(key, std::move(shader)).first->second;
}

}  // namespace kerncat
