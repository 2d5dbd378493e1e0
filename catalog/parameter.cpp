#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "kerncat/internal/text.hpp"
#include "kerncat/operation.hpp"

namespace kerncat {
namespace {

template <class T>
std::optional<T> read_number(const Parameter& parameter, std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;

  const auto real = static_cast<double>(number);
  const bool may_be_infinite = parameter.type == ParameterType::real && !parameter.min && !parameter.max;
  if (std::isnan(real) || (std::isinf(real) && !may_be_infinite)) return std::nullopt;
  if (real < parameter.min.value_or(real) || real > parameter.max.value_or(real)) return std::nullopt;
  return number;
}

template <class T>
std::optional<Value> read_list(const Parameter& parameter, std::string_view text, std::string_view separators,
                               std::size_t longest) {
  std::vector<double> list;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, begin), text.size());
    const std::optional<T> number = read_number<T>(parameter, text.substr(begin, end - begin));
    if (!number || list.size() == longest) return std::nullopt;
    list.push_back(static_cast<double>(*number));
    begin = end + 1;
  }
  return list;
}

std::optional<Value> read_flag(std::string_view text) {
  if (text == "true" || text == "yes" || text == "1") return std::int64_t{1};
  if (text == "false" || text == "no" || text == "0") return std::int64_t{0};
  return std::nullopt;
}

std::string range_in_words(const Parameter& parameter) {
  const bool is_whole = parameter.type == ParameterType::integer || parameter.type == ParameterType::size;
  const auto text = [&](double bound) { return is_whole ? fmt::format("{:.0f}", bound) : fmt::format("{}", bound); };
  if (parameter.min && parameter.max) return " from " + text(*parameter.min) + " to " + text(*parameter.max);
  if (parameter.min) return " of at least " + text(*parameter.min);
  if (parameter.max) return " of at most " + text(*parameter.max);
  return "";
}

}  // namespace

std::string Parameter::accepts() const {
  switch (type) {
    case ParameterType::integer: return "an integer" + range_in_words(*this);
    case ParameterType::real: return "a number" + range_in_words(*this);
    case ParameterType::flag: return "true or false";
    case ParameterType::choice: return in_words(choices, "or");
    case ParameterType::size: return "one to three integers" + range_in_words(*this) + ", such as 640x360";
    case ParameterType::reals: return "finite numbers" + range_in_words(*this) + " with commas between them";
    case ParameterType::bytes: return "bytes, as two hexadecimal digits each";
    case ParameterType::text: break;
  }
  return "text";
}

std::optional<Value> Parameter::read(const Value& given) const {
  // Text loses nothing, so one reader serves values of every type.
  std::string text = text_of(given);
  switch (type) {
    case ParameterType::integer: return read_number<std::int64_t>(*this, text);
    case ParameterType::real: return read_number<double>(*this, text);
    case ParameterType::flag: return read_flag(text);
    case ParameterType::size: return read_list<std::int64_t>(*this, text, "x,", 3);
    case ParameterType::reals: return read_list<double>(*this, text, ",", text.size());
    case ParameterType::bytes:
      if (text.empty() || text.size() % 2 != 0) return std::nullopt;
      if (text.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) return std::nullopt;
      break;
    case ParameterType::choice:
      if (std::ranges::find(choices, text) == choices.end()) return std::nullopt;
      break;
    case ParameterType::text: break;
  }
  return text;
}

}  // namespace kerncat
