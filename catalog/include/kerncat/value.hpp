#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace kerncat {

/// A parameter's value. A flag is the integer 0 or 1, a choice is text, and a size is a list: width, height, depth.
using Value = std::variant<std::int64_t, double, std::string, std::vector<double>>;
using Values = std::map<std::string, Value, std::less<>>;

/// The value as a step spells it, with commas inside a list. Reading it back gives the same numbers.
[[nodiscard]] std::string text_of(const Value& value);

}  // namespace kerncat
