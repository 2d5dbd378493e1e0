#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "kerncat/internal/json.hpp"

namespace kerncat {

/// A descriptor with its templates applied.
struct ExpandedDescriptor {
  JsonDocument document;
  std::string text;  ///< The document as compact JSON.
  JsonNode own;      ///< The keys that the descriptor states itself.
};

/// The named parts of descriptors in one pack. Their documents must outlive it.
class Templates {
 public:
  void add(std::string_view name, JsonNode node);

  /// An upper bound on the bytes of what `expand` gives, and of its later kernels. It copies no template.
  [[nodiscard]] std::size_t expanded_size(JsonNode descriptor) const;

  /// `path` is where the descriptor stands in its file.
  [[nodiscard]] ExpandedDescriptor expand(JsonNode descriptor, std::string path) const;

 private:
  using Chain = std::vector<std::string_view>;

  /// Adds what `node` extends to `order`, bases first and each once. `open` holds the templates being visited.
  void collect(JsonNode node, Chain& open, Chain& order) const;

  struct Template {
    JsonNode node;
    std::size_t size;
  };

  std::map<std::string_view, Template, std::less<>> templates_;
};

/// An entry of a descriptor's `then`, as a descriptor of its own: the first kernel's conditions with this launch.
[[nodiscard]] ExpandedDescriptor expand_later_kernel(const ExpandedDescriptor& first, JsonNode kernel);

}  // namespace kerncat
