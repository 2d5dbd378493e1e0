#pragma once

// Any number of threads may read these types together, or one may change them.

#include <string>
#include <string_view>

#include "kerncat/value.hpp"

namespace kerncat {

/// An operation's name and keys, as the caller gave them. They are checked when a pipeline is planned.
struct Step {
  std::string operation;
  Values keys;

  /// Reads "name:key=value:key=value". A key alone is a flag that is set.
  [[nodiscard]] static Step parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  bool operator==(const Step&) const = default;
};

}  // namespace kerncat
