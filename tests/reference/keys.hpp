#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kerncat/step.hpp"

namespace kerncat::reference {

/// A step's keys. Reading a key uses it up, so that one the reference does not model is an error and is not ignored.
class Keys {
 public:
  explicit Keys(Step step) : step_(std::move(step)) {}

  [[nodiscard]] const std::string& operation() const { return step_.operation; }
  [[nodiscard]] bool has(std::string_view key) const { return step_.keys.contains(key); }

  [[nodiscard]] std::string text(std::string_view key, std::string_view absent = "");
  [[nodiscard]] bool flag(std::string_view key, bool absent);
  [[nodiscard]] double number(std::string_view key, double absent = 0);

  /// A list with commas, or a size with "x".
  [[nodiscard]] std::vector<double> numbers(std::string_view key, double absent = 0);

  void require_all_read() const;

  /// Throws `std::invalid_argument`.
  [[noreturn]] void unsupported(std::string_view what) const;

 private:
  Step step_;
};

}  // namespace kerncat::reference
