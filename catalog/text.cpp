#include "kerncat/internal/text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kerncat {
namespace {

struct Character {
  std::size_t length = 1;
  bool is_control = false;
  bool is_stray = false;  ///< A byte that starts no well-formed UTF-8.
};

/// By the table of well-formed byte sequences in the Unicode standard.
Character first_of(std::string_view text) {
  const auto byte = [&](std::size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0; };
  const int lead = byte(0);
  if (lead < 0x80) return {.is_control = lead < 0x20 || lead == 0x7f};
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  const int least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const int most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  bool well_formed = lead >= 0xc2 && lead <= 0xf4 && byte(1) >= least && byte(1) <= most;
  for (std::size_t i = 2; i < length; ++i) well_formed = well_formed && (byte(i) & 0xc0) == 0x80;
  if (!well_formed) return {.is_stray = true};
  return {.length = length, .is_control = lead == 0xc2 && byte(1) < 0xa0};
}

}  // namespace

bool has_control_character(std::string_view text) {
  for (; !text.empty(); text.remove_prefix(1)) {
    if (first_of(text).is_control) return true;
  }
  return false;
}

std::string printable(std::string_view text, std::size_t longest) {
  std::string result;
  while (!text.empty()) {
    if (result.size() >= longest) return result + "...";
    const auto [length, is_control, is_stray] = first_of(text);
    if (is_control || is_stray) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[length - 1]));
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(length);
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
