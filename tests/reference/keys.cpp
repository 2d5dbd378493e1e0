#include "reference/keys.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace kerncat::reference {

std::string Keys::text(std::string_view key, std::string_view absent) {
  const auto found = step_.keys.find(key);
  if (found == step_.keys.end()) return std::string(absent);
  return text_of(step_.keys.extract(found).mapped());
}

bool Keys::flag(std::string_view key, bool absent) {
  const std::string word = text(key, absent ? "1" : "0");
  if (word != "1" && word != "true" && word != "0" && word != "false") unsupported(word);
  return word == "1" || word == "true";
}

double Keys::number(std::string_view key, double absent) { return numbers(key, absent).front(); }

std::vector<double> Keys::numbers(std::string_view key, double absent) {
  if (!has(key)) return {absent};
  std::string list = text(key);
  std::ranges::replace(list, 'x', ',');
  std::istringstream stream(list);
  std::vector<double> result;
  for (std::string item; std::getline(stream, item, ',');) result.push_back(std::stod(item));
  return result;
}

void Keys::require_all_read() const {
  if (!step_.keys.empty()) unsupported(step_.keys.begin()->first);
}

void Keys::unsupported(std::string_view what) const {
  throw std::invalid_argument("the reference does not model " + step_.operation + " with " + std::string(what));
}

}  // namespace kerncat::reference
