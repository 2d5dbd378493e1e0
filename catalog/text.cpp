#include "kerncat/internal/text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kerncat {
namespace {

/// The length in bytes of the control character that starts `text`, or 0.
std::size_t control_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  if (byte(0) < 0x20 || byte(0) == 0x7f) return 1;
  return text.size() > 1 && byte(0) == 0xc2 && byte(1) >= 0x80 && byte(1) < 0xa0 ? 2 : 0;
}

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80; }

}  // namespace

bool has_control_character(std::string_view text) {
  for (; !text.empty(); text.remove_prefix(1)) {
    if (control_length(text) > 0) return true;
  }
  return false;
}

std::string printable(std::string_view text, std::size_t longest) {
  std::string result;
  while (!text.empty()) {
    if (result.size() >= longest + (continues_character(text[0]) ? 3 : 0)) return result + "...";
    const std::size_t length = control_length(text);
    if (length == 0) {
      result += text[0];
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[length - 1]));
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

bool is_identifier(std::string_view text) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; };
  return !text.empty() && is_letter(text[0]) &&
         std::ranges::all_of(text, [&](char c) { return is_letter(c) || (c >= '0' && c <= '9'); });
}

std::string in_words(const std::vector<std::string>& items, std::string_view last) {
  if (items.empty()) return "none";
  if (items.size() == 1) return items[0];
  return fmt::format("{} {} {}", fmt::join(items.begin(), items.end() - 1, ", "), last, items.back());
}

}  // namespace kerncat
