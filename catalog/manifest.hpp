#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kerncat/catalog.hpp"
#include "kerncat/internal/json.hpp"
#include "kerncat/internal/specialization.hpp"
#include "names.hpp"
#include "pack_files.hpp"
#include "problems.hpp"
#include "templates.hpp"

namespace kerncat {

inline constexpr int manifest_format = 1;

using NodesByName = std::map<std::string_view, JsonNode>;

struct PackContents {
  template <class T>
  using Placed = std::pair<std::shared_ptr<const T>, JsonPlace>;

  std::string name, version, license;
  std::vector<Placed<Operation>> operations;
  std::vector<Placed<Descriptor>> descriptors;
  std::vector<TestVector> tests;
};

/// What could be read of a pack. It is fit to use only if there are no problems.
[[nodiscard]] PackContents read_pack(PackFiles& files, Problems& problems);

/// `siblings` are the operations of its file, by name.
[[nodiscard]] Operation read_operation(JsonNode node, const NodesByName& siblings);
[[nodiscard]] TestVector read_test(JsonNode node, PackFiles& files);

/// Refuses a key that no descriptor or template has.
void allow_descriptor_keys(JsonNode node);

/// Reads one kernel, and checks it against its module. Empty if too little is right to compare it with its operation.
[[nodiscard]] std::optional<Descriptor> read_descriptor(const ExpandedDescriptor& source, PackFiles& files,
                                                        Problems& problems);

/// Reads the inputs, outputs, tables and intermediates of a descriptor whose first input has one of `dtypes`.
void read_operands(JsonNode node, const std::vector<DType>& dtypes, PackFiles& files, Names& names,
                   Specialization& rules);

/// Reads `image_operands`, if it is there, and gives a descriptor that is otherwise whole its `for_images`.
void read_image_operands(JsonNode node, PackFiles& files, const Names& names, Specialization& rules,
                         Descriptor& descriptor);

// What a descriptor hands to its shader. The operands must have been read.
[[nodiscard]] std::vector<ConstantRule> read_constants(const ExpandedDescriptor& source, const ScannedModule& module,
                                                       Names& names);
[[nodiscard]] BlockRule read_block(const std::vector<JsonNode>& entries, Names& names, const Specialization& rules,
                                   Expression::Varies limit);
[[nodiscard]] SlotRule read_slot(JsonNode node, Names& names, const Specialization& rules);

/// Adds the device features that the images and samplers of `rules.slots` need.
void add_slot_features(Specialization& rules);

[[nodiscard]] std::vector<JsonNode> some_elements(JsonNode node);
[[nodiscard]] DType read_dtype(JsonNode node);
[[nodiscard]] std::vector<DType> read_dtypes(JsonNode node);

/// Reads the optional keys `image` and `image_type`.
[[nodiscard]] std::optional<ImageForm> read_image_form(JsonNode node);

/// Calls `read(axis, value)` for each member of an object whose keys are axis letters.
void for_each_axis(JsonNode node, auto read) {
  node.allow_keys({"n", "c", "d", "h", "w"});
  for (const auto& [letter, value] : node.members()) read(axis_named(letter).value_or(Axis::x), value);
}

/// Reads the optional keys `min` and `max`.
void read_bounds(JsonNode node, std::optional<double>& min, std::optional<double>& max);

}  // namespace kerncat
