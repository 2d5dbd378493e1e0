#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "kerncat/descriptor.hpp"
#include "kerncat/operation.hpp"

namespace kerncat {

/// A file of a pack that is held in memory. `path` is relative to the pack, with forward slashes.
struct PackFile {
  std::string_view path;
  std::span<const std::byte> bytes;
};

enum class ModuleCheck : std::uint8_t {
  full,  ///< Validate each module, and check each descriptor against it.
  none,  ///< Only for a pack that passed the full check when it was built.
};

struct PackContents;

/// Operations and descriptors that load together, or not at all. Immutable, cheap to copy, safe to share.
class Pack {
 public:
  /// Reads `folder`/pack.json and the files that it names.
  [[nodiscard]] static Pack load(const std::filesystem::path& folder);
  [[nodiscard]] static Pack load(std::span<const PackFile> files, ModuleCheck check = ModuleCheck::full);

  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] const std::string& version() const;
  [[nodiscard]] const std::string& license() const;

 private:
  friend class Catalog;
  explicit Pack(std::shared_ptr<const PackContents> contents) : contents_(std::move(contents)) {}

  std::shared_ptr<const PackContents> contents_;
};

/// A set of packs. Immutable, cheap to copy, safe to share between threads.
class Catalog {
 public:
  Catalog();

  /// Throws if an id clashes, or a descriptor does not fit the operation that it names.
  [[nodiscard]] Catalog with(const Pack& pack) const;

  /// Sorted by id.
  [[nodiscard]] std::span<const std::shared_ptr<const Operation>> operations() const;
  [[nodiscard]] std::span<const std::shared_ptr<const Descriptor>> descriptors() const;

  /// The descriptors of "blur@1", best first.
  [[nodiscard]] std::span<const std::shared_ptr<const Descriptor>> implementations(std::string_view operation) const;

  /// "blur" is the newest version of that operation, and "blur@1" is one version. Null when there is none.
  [[nodiscard]] const Operation* find_operation(std::string_view name) const;
  [[nodiscard]] const Descriptor* find_descriptor(std::string_view id) const;

 private:
  struct Index;
  std::shared_ptr<const Index> index_;
};

}  // namespace kerncat
