#include "kerncat/step.hpp"

#include <ranges>

#include "kerncat/internal/fail.hpp"

namespace kerncat {

Step Step::parse(std::string_view text) {
  Step step;
  for (const auto range : text | std::views::split(':')) {
    const std::string_view part(range.begin(), range.end());
    const std::size_t equals = part.find('=');
    if (part.empty() || equals == 0 || (step.operation.empty() && equals != std::string_view::npos)) {
      refuse("{:?} is not a step: write name:key=value:key=value", text);
    }
    if (step.operation.empty()) {
      step.operation = part;
      continue;
    }
    const std::string key(part.substr(0, equals));
    const std::string value(equals == std::string_view::npos ? "true" : part.substr(equals + 1));
    if (!step.keys.emplace(key, value).second) refuse("{:?} gives the key {:?} twice", text, key);
  }
  if (step.operation.empty()) refuse("a step cannot be empty: write name:key=value:key=value");
  return step;
}

std::string Step::text() const {
  std::string result = operation;
  for (const auto& [key, value] : keys) result += fmt::format(":{}={}", key, text_of(value));
  return result;
}

}  // namespace kerncat
