#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kerncat::cli {

enum class Exit : std::uint8_t { done = 0, failed = 1, bad_usage = 2 };

/// Each writes whole lines, with any other control character spelt out: to standard output, and to standard error.
void print(std::string_view text);
void note(std::string_view text);

/// Columns of text, each as wide as its widest cell.
class Table {
 public:
  /// `alignment` has a `<` or `>` for each column.
  explicit Table(std::string_view alignment) : alignment_(alignment) {}

  void add(std::vector<std::string> row);
  [[nodiscard]] std::string text(std::string_view indent = "") const;

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace kerncat::cli
