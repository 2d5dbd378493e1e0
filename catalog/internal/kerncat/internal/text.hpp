#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kerncat {

/// Whether UTF-8 text holds a C0 or C1 control character, or DEL.
[[nodiscard]] bool has_control_character(std::string_view text);

/// Someone else's text, fit for a message: control characters escaped, and cut short past `longest` bytes.
[[nodiscard]] std::string printable(std::string_view text, std::size_t longest = 300);

/// A letter or underscore, then letters, digits and underscores.
[[nodiscard]] bool is_identifier(std::string_view text);

/// "a, b or c", with `last` as the word before the last item; "none" for no items.
[[nodiscard]] std::string in_words(const std::vector<std::string>& items, std::string_view last);

/// As above, for the names that `name` gives to `items`.
[[nodiscard]] std::string in_words(const auto& items, std::string_view last, auto name) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.push_back(printable(name(item)));
  return in_words(names, last);
}

/// Projects anything that has a name.
inline constexpr auto by_name = [](const auto& item) { return std::string_view(item.name); };

}  // namespace kerncat
