#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kerncat/internal/json.hpp"
#include "kerncat/internal/specialization.hpp"

namespace kerncat {

/// Reads a formula, a number or a flag.
[[nodiscard]] Expression read_expression(JsonNode node, const Expression::Lookup& lookup);

/// The names that one descriptor's expressions may use. All are declared before any expression is read.
class Names {
 public:
  /// Reading fills in the lets of `rules`, and notes which choices its parameters are compared with.
  explicit Names(Specialization& rules);

  void declare_operand(JsonNode name);
  void declare_parameter(std::string_view name, std::size_t index, JsonNode where);
  void declare_let(std::string_view name, JsonNode value, bool tunable);
  void declare_threadgroup(JsonNode node);

  /// If `extent` is a new symbol that stands alone, it becomes another name for `source`.
  void offer_symbol(JsonNode extent, const Variable& source);

  /// Reads every let, and refuses cycles. Comes between the declarations and `read`.
  void read_lets();

  /// `limit` is how often the place where the expression stands lets it change.
  [[nodiscard]] Expression read(JsonNode node, Expression::Varies limit = Expression::Varies::by_query);

  [[nodiscard]] std::optional<Variable> find(std::string_view name) const;
  [[nodiscard]] std::optional<std::size_t> find_operand(std::string_view name) const;

 private:
  enum class Progress : std::uint8_t { unread, open, done };

  struct LetSource {
    JsonNode node;
    bool tunable = false;
    Progress progress = Progress::unread;
  };

  void declare(std::string_view name, const Variable& variable, JsonNode where);
  void add_let(std::string_view name, JsonNode value, bool tunable);
  const Expression& let(std::size_t index, int nesting);
  Expression compile(JsonNode node, int nesting);

  Specialization& rules_;
  std::map<std::string_view, Variable, std::less<>> variables_;
  std::map<std::string_view, std::size_t, std::less<>> operands_;
  std::vector<LetSource> lets_;
};

}  // namespace kerncat
