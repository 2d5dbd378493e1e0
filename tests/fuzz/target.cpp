#include "target.hpp"

#include <algorithm>
#include <array>

#include "kerncat/error.hpp"
#include "kerncat/internal/text.hpp"

namespace kerncat::fuzz {

bool Target::accepts(std::string_view input) const {
  try {
    check(input);
    return true;
  } catch (const Error& error) {
    std::string message = error.what();
    std::ranges::replace(message, '\n', ' ');
    require(!message.empty() && printable(message, std::string::npos) == message, "printable message: " + message);
    require(error.code() <= ErrorCode::invalid_file, "a refusal blames the input: " + message);
    return false;
  }
}

std::span<const Target* const> targets() {
  static constexpr std::array all{&cache_target,   &expression_target, &manifest_target, &npy_target,
                                  &profile_target, &query_target,      &record_target,   &steps_target};
  return all;
}

void require(bool holds, std::string_view property) {
  if (!holds) throw Violation("broken property: " + printable(property, 1000));
}

}  // namespace kerncat::fuzz
