#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "kerncat/internal/expression.hpp"
#include "target.hpp"

namespace kerncat::fuzz {
namespace {

using Limits = std::numeric_limits<std::int64_t>;

class Names final : public Scope {
  [[nodiscard]] Number read(const Variable& variable) const override {
    if (variable.name == "most") return Limits::max();
    if (variable.name == "least") return Limits::min();
    if (variable.name == "half") return 0.5;
    return std::ssize(variable.name);
  }
};

Expression parse(std::string_view text) {
  return Expression::parse(text, [](std::string_view name) -> std::optional<Variable> {
    if (name.size() > 8) return std::nullopt;
    return Variable{.source = name == "axis" ? Variable::Source::parameter : Variable::Source::fact};
  });
}

/// Empty for a fault.
std::optional<Number> value_of(const Expression& expression) {
  try {
    return Names().evaluate(expression);
  } catch (const ArithmeticFault&) {
    return std::nullopt;
  }
}

void check_expression(std::string_view text) {
  const Expression expression = parse(text);
  require(expression.depth <= max_expression_depth, "the depth is within its limit");
  const std::optional<Number> value = value_of(expression);
  if (!value || !std::isfinite(real_of(*value)) || *value == Number(Limits::min())) return;

  const std::optional<Number> read_back = value_of(parse(spelled(*value)));
  require(read_back && real_of(*read_back) == real_of(*value), "a value reads back from its spelling");
  if (text.size() >= max_expression_depth / 2) return;
  require(value_of(parse(fmt::format("0 ? 1 / 0 : ( {} )", text))) == value, "a part has the value that it has alone");
  if (const auto* whole = std::get_if<std::int64_t>(&*value)) {
    const std::optional<Number> doubled = value_of(parse(fmt::format("2 * ({})", text)));
    const bool fits = *whole >= Limits::min() / 2 && *whole <= Limits::max() / 2;
    require(fits ? doubled == Number(2 * *whole) : !doubled, "an overflow is a fault, and nothing else is");
  }
}

Texts expression_seeds() {
  return {"ceil_div(W * H, 32) + round_up(C, 4) - gcd(most, 6)", "axis == 'x' && dtype != 'f16' ? W % 7 : -(H / 2)",
          "(1 << 4 | 0xff & W) >> 2 <= 3 || !(least + 1 >= 0)",
          "clamp(floor(half * 7.5), min(W, H, 2), max(abs(-3), ceil(1e3)))",
          "f32_of_bits(f32_bits(pow(real(W), 0.5))) > f16_bits(half / 3) ? true : most - 1 < 2"};
}

}  // namespace

const Target expression_target{"expression", expression_seeds, check_expression};

}  // namespace kerncat::fuzz
