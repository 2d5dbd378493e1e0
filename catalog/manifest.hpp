#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kerncat/catalog.hpp"
#include "kerncat/internal/json.hpp"
#include "kerncat/internal/specialization.hpp"
#include "module.hpp"
#include "names.hpp"
#include "templates.hpp"

namespace kerncat {

struct PackContents {
  std::string name, version, license;
  std::vector<std::shared_ptr<const Operation>> operations;
  std::vector<std::shared_ptr<const Descriptor>> descriptors;
  std::vector<std::string> places;  ///< For each descriptor, its pack, file and JSON path.
};

[[nodiscard]] Operation read_operation(JsonNode node);

/// Refuses a key that no descriptor or template has.
void allow_descriptor_keys(JsonNode node);

[[nodiscard]] Descriptor read_descriptor(const ExpandedDescriptor& source, const ScannedModule& module);

/// Reads what a descriptor hands to its shader: constants, push constants and the parameter block.
void read_shader_inputs(const ExpandedDescriptor& source, const ScannedModule& module, Names& names,
                        Specialization& rules);

/// Calls `read(axis, value)` for each member of an object whose keys are axis letters.
void for_each_axis(JsonNode node, auto read) {
  node.allow_keys({"n", "c", "d", "h", "w"});
  for (const auto& [letter, value] : node.members()) read(axis_named(letter).value_or(Axis::x), value);
}

/// Reads the optional keys `min` and `max`.
void read_bounds(JsonNode node, std::optional<double>& min, std::optional<double>& max);

}  // namespace kerncat
