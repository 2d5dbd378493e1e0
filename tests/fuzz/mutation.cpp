#include <array>

#include "target.hpp"

namespace kerncat::fuzz {
namespace {

constexpr std::string_view digits = "0123456789.";
constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";
constexpr std::string_view separators = ",: ";

// clang-format off
constexpr auto edge_numbers = std::to_array<std::string_view>({
    "0", "1", "2", "3", "4", "5", "8", "17", "33", "64", "255", "1025", "65536", "1073741824", "2147483648",
    "4294967295", "2305843009213693952", "4611686018427387904", "9223372036854775807", "-1", "-4611686018427387904",
    "-9223372036854775808", "0.5", "1e-9", "1e-320", "1e38", "1e308", "inf"});
// clang-format on

struct Range {
  std::size_t start = 0;
  std::size_t length = 0;
};

class Mutation {
 public:
  explicit Mutation(std::mt19937& random) : random_(random) {}

  void apply(std::string& text, std::string_view donor) {
    const auto put = [&](Range at, std::string_view part) { text.replace(at.start, at.length, part); };
    const auto from_donor = [&](Range part) { return donor.substr(part.start, part.length); };
    const char separator = separators[below(separators.size())];
    const std::size_t kind = below(8);
    if (kind < 3) {
      const Range number = run_of(digits, text);
      put(number, edge_numbers[below(edge_numbers.size())]);
    } else if (kind < 5) {
      const Range word = run_of(letters, text);
      put(word, from_donor(run_of(letters, donor)));
    } else if (kind == 5) {
      put(item(separator, text), "");
    } else if (kind == 6) {
      const Range before = item(separator, text);
      put({before.start + before.length, 0}, from_donor(item(separator, donor)));
    } else {
      const std::size_t place = below(text.size());
      put({place, 1}, std::string(1, static_cast<char>(random_())));
    }
  }

 private:
  std::size_t below(std::size_t count) { return count == 0 ? 0 : random_() % count; }

  /// Where one of these characters stands, or else the end.
  std::size_t find(std::string_view characters, std::string_view text) {
    const std::size_t later = text.find_first_of(characters, below(text.size()));
    return std::min(later != std::string_view::npos ? later : text.find_first_of(characters), text.size());
  }

  Range run_of(std::string_view characters, std::string_view text) {
    const std::size_t inside = find(characters, text);
    const std::size_t start = text.substr(0, inside).find_last_not_of(characters) + 1;
    return {start, std::min(text.find_first_not_of(characters, inside), text.size()) - start};
  }

  /// A separator and what follows it, up to the next one outside brackets.
  Range item(char separator, std::string_view text) {
    const std::size_t start = find({&separator, 1}, text);
    std::size_t end = std::min(start + 1, text.size());
    for (int depth = 0; end < text.size(); ++end) {
      const char next = text[end];
      if (next == '(' || next == '[' || next == '{') ++depth;
      if (next == ')' || next == ']' || next == '}') --depth;
      if (depth < 0 || (depth == 0 && (next == separator || (separator == ':' && next == ' ')))) break;
    }
    return {start, end - start};
  }

  std::mt19937& random_;
};

}  // namespace

std::string mutated(std::string_view input, const Texts& seeds, std::mt19937& random) {
  std::string text(input);
  do {
    Mutation(random).apply(text, seeds[random() % seeds.size()]);
  } while (random() % 3 == 0);
  return text;
}

}  // namespace kerncat::fuzz
