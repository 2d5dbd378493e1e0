#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "kerncat/catalog.hpp"
#include "module.hpp"
#include "reflection.hpp"

namespace kerncat {

inline constexpr std::size_t max_data_bytes = std::size_t{256} << 20;

/// The files of one pack. Each is read and checked once, and none outside the pack can be reached.
/// A function that takes a node reads the path there, and blames the node for what is wrong with the file.
class PackFiles {
 public:
  explicit PackFiles(const std::filesystem::path& folder);

  /// `files` must outlive this.
  PackFiles(std::span<const PackFile> files, ModuleCheck check);

  /// What stands for the pack in messages until its name is known.
  [[nodiscard]] const std::string& label() const { return label_; }

  /// "pack.json", in the case that the folder has it in.
  [[nodiscard]] std::string manifest_name() const;

  /// Valid until the next call. Throws if the file has more than `limit` bytes.
  [[nodiscard]] std::span<const std::byte> read(const std::string& path, std::size_t limit);

  [[nodiscard]] const ScannedModule& module(JsonNode path) { return module(path.text(), path); }
  [[nodiscard]] const ScannedModule& module(const std::string& path, JsonNode blamed);
  [[nodiscard]] std::shared_ptr<const std::vector<std::byte>> data(JsonNode path);

  /// Null if the pack is loaded without checks.
  [[nodiscard]] const ShaderInterface* interface_of(const Module& code, const std::string& entry_point,
                                                    bool scalar_block_layout, JsonNode blamed);

 private:
  std::string label_;
  ModuleCheck check_ = ModuleCheck::full;
  std::filesystem::path root_;  ///< Empty for a pack in memory.
  std::map<std::string_view, std::span<const std::byte>> in_memory_;
  std::vector<std::byte> last_read_;
  std::map<std::string, ScannedModule> modules_;
  std::map<std::string, std::shared_ptr<const std::vector<std::byte>>> data_;
  std::map<std::tuple<std::string, std::string, bool>, ShaderInterface> interfaces_;
};

/// The path with no "./", so that a file has one name. Refuses a path that is not relative, or that climbs.
[[nodiscard]] std::string relative_path(std::string_view path, JsonNode where);

}  // namespace kerncat
