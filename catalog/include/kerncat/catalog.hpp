#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kerncat/descriptor.hpp"
#include "kerncat/operation.hpp"
#include "kerncat/tuning_record.hpp"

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

/// Something that is wrong with a pack.
struct Problem {
  std::string file;  ///< Relative to the pack.
  std::string path;  ///< In the file's JSON: "descriptors[2].grid". Empty for the whole file.
  std::string cause;
  std::string remedy;
};

/// Steps, their inputs, and the result that a pack's author expects of them.
struct TestVector {
  struct Array {
    View view;
    std::shared_ptr<const std::vector<std::byte>> bytes;
  };

  std::string file, path;  ///< As in a `Problem`.
  std::vector<std::string> steps;
  std::string descriptor;  ///< The id to pin; empty for none.
  std::vector<Array> inputs;
  Array output;
  double tolerance = 0;  ///< For each element, in the output's units.
};

class Problems;
struct PackContents;

/// Operations and descriptors that load together, or not at all. Immutable, cheap to copy, safe to share.
class Pack {
 public:
  /// Reads `folder`/pack.json and the files that it names. Throws `invalid_pack` with a line for each problem.
  /// A pack is code that will run on the device: the checks catch mistakes, and are no sandbox.
  [[nodiscard]] static Pack load(const std::filesystem::path& folder);
  [[nodiscard]] static Pack load(std::span<const PackFile> files, ModuleCheck check = ModuleCheck::full);

  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] const std::string& version() const;
  [[nodiscard]] const std::string& license() const;
  [[nodiscard]] std::span<const TestVector> tests() const;

  /// A problem at the place where one of the pack's descriptors is stated.
  [[nodiscard]] Problem problem_with(std::string_view descriptor, std::string cause, std::string remedy) const;

 private:
  friend class Catalog;
  explicit Pack(std::shared_ptr<const PackContents> contents) : contents_(std::move(contents)) {}

  std::shared_ptr<const PackContents> contents_;
};

/// The pack folders that the environment variable KERNCAT_PACK_PATH names, in order. Its entries are separated as
/// PATH's are, and each is a pack or a folder of packs. The library loads none of them unless it is asked to.
[[nodiscard]] std::vector<std::filesystem::path> packs_on_path();

/// A set of packs, and what has been measured of them. Immutable, cheap to copy, safe to share between threads.
class Catalog {
 public:
  Catalog();

  /// Throws if an id clashes, or a descriptor does not fit the operation that it names.
  [[nodiscard]] Catalog with(const Pack& pack) const;

  /// As adding each in turn, but the descriptors are ranked only once.
  [[nodiscard]] Catalog with(std::span<const Pack> packs) const;

  /// What would keep the pack in `folder` from loading or from joining this catalog: the first hundred problems.
  [[nodiscard]] std::vector<Problem> problems_with(const std::filesystem::path& folder) const;

  /// Sorted by id.
  [[nodiscard]] std::span<const std::shared_ptr<const Operation>> operations() const;
  [[nodiscard]] std::span<const std::shared_ptr<const Descriptor>> descriptors() const;

  /// The descriptors of "blur@1", best first.
  [[nodiscard]] std::span<const std::shared_ptr<const Descriptor>> implementations(std::string_view operation) const;

  /// Indices into `implementations`, in two ascending lists, that leave out only descriptors which are for another
  /// exact size of the first input.
  [[nodiscard]] std::array<std::span<const std::size_t>, 2> shortlist(std::string_view operation,
                                                                      const View& input) const;

  /// "blur" is the newest version of that operation, and "blur@1" is one version. Null when there is none.
  [[nodiscard]] const Operation* find_operation(std::string_view name) const;
  [[nodiscard]] const Descriptor* find_descriptor(std::string_view id) const;

  /// A hash of the descriptors of "blur@1" and their modules. It ignores load order, and packs for other operations.
  [[nodiscard]] std::string version(std::string_view operation) const;

  /// The same packs, with these in place of the records that it has. Of two for one shape class, device and driver,
  /// the later stays.
  [[nodiscard]] Catalog with_records(std::span<const TuningRecord> records) const;

  /// Sorted by shape class.
  [[nodiscard]] std::span<const TuningRecord> records() const { return *records_; }

 private:
  struct Index;
  [[nodiscard]] Catalog joined(std::span<const Pack> packs, Problems& problems) const;

  std::shared_ptr<const Index> index_;
  std::shared_ptr<const std::vector<TuningRecord>> records_;
};

/// A pack.json that launches a compute shader as the shader declares, with guesses for what no binary tells: which
/// operand is which, the shapes, and the grid. `file` is the module's path in the pack. The operation is named after
/// it, but unlike any in `catalog`.
[[nodiscard]] std::string draft_manifest(const Catalog& catalog, const std::string& file,
                                         std::span<const std::byte> module, const std::string& entry_point = "main");

}  // namespace kerncat
