#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "kerncat/internal/expression.hpp"
#include "kerncat/internal/integer.hpp"

namespace kerncat {
namespace {

using Op = Expression::Op;

constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
constexpr const char* overflow = "an overflow";
constexpr const char* division_by_zero = "a division by zero";

Number truth(bool value) { return std::int64_t{value ? 1 : 0}; }

std::int64_t fitting(std::optional<std::int64_t> result) {
  if (!result) throw ArithmeticFault(overflow);
  return *result;
}

std::int64_t difference(std::int64_t a, std::int64_t b) {
  if (b != lowest) return fitting(checked_add(a, -b));
  if (a >= 0) throw ArithmeticFault(overflow);
  return a - b;
}

std::int64_t magnitude(std::int64_t a) { return a < 0 ? difference(0, a) : a; }

std::int64_t quotient(std::int64_t a, std::int64_t b) {
  if (b == 0) throw ArithmeticFault(division_by_zero);
  return b == -1 ? difference(0, a) : a / b;
}

std::int64_t remainder(std::int64_t a, std::int64_t b) {
  if (b == 0) throw ArithmeticFault(division_by_zero);
  return b == -1 ? 0 : a % b;
}

std::int64_t quotient_up(std::int64_t a, std::int64_t b) {
  return quotient(a, b) + (remainder(a, b) != 0 && (a < 0) == (b < 0) ? 1 : 0);
}

std::int64_t shifted(Op op, std::int64_t a, std::int64_t count) {
  if (count < 0 || count > 63) throw ArithmeticFault("a shift outside 0 to 63");
  if (op == Op::shift_right) return a >> count;
  if ((a << count) >> count != a) throw ArithmeticFault(overflow);
  return a << count;
}

std::int64_t whole(double value) {
  const bool fits = value >= -0x1p63 && value < 0x1p63;
  if (!fits) throw ArithmeticFault(overflow);
  return static_cast<std::int64_t>(value);
}

Number unary(Op op, std::int64_t a) {
  switch (op) {
    case Op::negate: return difference(0, a);
    case Op::abs: return magnitude(a);
    case Op::real: return static_cast<double>(a);
    default: return a;
  }
}

Number unary(Op op, double a) {
  switch (op) {
    case Op::negate: return -a;
    case Op::abs: return std::abs(a);
    case Op::floor: return whole(std::floor(a));
    case Op::ceil: return whole(std::ceil(a));
    default: return a;
  }
}

std::int64_t arithmetic(Op op, std::int64_t a, std::int64_t b) {
  switch (op) {
    case Op::add: return fitting(checked_add(a, b));
    case Op::subtract: return difference(a, b);
    case Op::multiply: return fitting(checked_multiply(a, b));
    case Op::divide: return quotient(a, b);
    case Op::remainder: return remainder(a, b);
    case Op::bit_or: return a | b;
    case Op::bit_and: return a & b;
    case Op::ceil_div: return quotient_up(a, b);
    case Op::round_up: return fitting(checked_multiply(quotient_up(a, b), b));
    case Op::gcd: return std::gcd(magnitude(a), magnitude(b));
    default: return shifted(op, a, b);
  }
}

double arithmetic(Op op, double a, double b) {
  if (op == Op::divide && b == 0) throw ArithmeticFault(division_by_zero);
  double result = 0;
  switch (op) {
    case Op::add: result = a + b; break;
    case Op::subtract: result = a - b; break;
    case Op::multiply: result = a * b; break;
    case Op::divide: result = a / b; break;
    case Op::pow: result = std::pow(a, b); break;
    default: throw ArithmeticFault("a real where only integers serve");
  }
  if (!std::isfinite(result) && std::isfinite(a) && std::isfinite(b)) throw ArithmeticFault(overflow);
  return result;
}

Number cast_bits(Op op, Number a) {
  const double real = real_of(a);
  if (op == Op::f16_bits) return std::int64_t{f16_bits(real)};
  if (op == Op::f32_bits) {
    if (std::isfinite(real) && std::abs(real) > std::numeric_limits<float>::max()) throw ArithmeticFault(overflow);
    return std::int64_t{std::bit_cast<std::uint32_t>(static_cast<float>(real))};
  }
  const auto* bits = std::get_if<std::int64_t>(&a);
  if (bits == nullptr || *bits >> 32 != 0) throw ArithmeticFault("bits that are not an integer from 0 to 2^32-1");
  return double{std::bit_cast<float>(static_cast<std::uint32_t>(*bits))};
}

template <class T>
Number binary(Op op, T a, T b) {
  switch (op) {
    case Op::equal: return truth(a == b);
    case Op::not_equal: return truth(a != b);
    case Op::less: return truth(a < b);
    case Op::less_equal: return truth(a <= b);
    case Op::greater: return truth(a > b);
    case Op::greater_equal: return truth(a >= b);
    case Op::min: return std::min(a, b);
    case Op::max: return std::max(a, b);
    default: return arithmetic(op, a, b);
  }
}

Number combine(Op op, Number a, Number b) {
  const auto* left = std::get_if<std::int64_t>(&a);
  const auto* right = std::get_if<std::int64_t>(&b);
  return left != nullptr && right != nullptr && op != Op::pow ? binary(op, *left, *right)
                                                              : binary(op, real_of(a), real_of(b));
}

}  // namespace

double real_of(Number number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

std::uint16_t f16_bits(double value) {
  const int sign = std::signbit(value) ? 0x8000 : 0;
  const double size = std::abs(value);
  if (std::isnan(value) || size >= 65520)
    return static_cast<std::uint16_t>(sign | (std::isnan(value) ? 0x7e00 : 0x7c00));
  // The leading bit of the rounded significand carries into the exponent's field.
  const int exponent = std::max(std::ilogb(size), -14);
  const auto significand = static_cast<int>(std::nearbyint(std::ldexp(size, 10 - exponent)));
  return static_cast<std::uint16_t>(sign | (((exponent + 14) << 10) + significand));
}

bool is_true(Number number) { return real_of(number) != 0; }

std::string spelled(Number number) {
  return std::visit([](auto value) { return text_of(Value(value)); }, number);
}

void Scope::use(std::span<const Let> lets) {
  lets_ = lets;
  values_.assign(lets.size(), std::nullopt);
}

void Scope::forget_pass() {
  for (std::size_t i = 0; i < lets_.size(); ++i) {
    if (lets_[i].value.varies == Expression::Varies::by_pass) values_[i].reset();
  }
}

std::optional<Number> Scope::peek(const Variable& variable) const {
  return variable.source == Variable::Source::let ? values_[variable.index] : read(variable);
}

Number Scope::evaluate(const Expression& expression) {
  try {
    return evaluate(expression, expression.nodes.back());
  } catch (ArithmeticFault& fault) {
    if (fault.expression.empty()) fault.expression = expression.text;
    throw;
  }
}

Number Scope::evaluate(const Expression& expression, const Expression::Node& node) {
  const auto operand = [&](std::size_t i) { return evaluate(expression, expression.nodes[node.operands[i]]); };
  switch (node.op) {
    case Op::literal: return node.literal;
    case Op::variable: {
      const Variable& variable = expression.variables[node.operands[0]];
      if (const std::optional<Number> known = peek(variable)) return *known;
      return values_[variable.index].emplace(evaluate(lets_[variable.index].value));
    }
    case Op::select: return operand(is_true(operand(0)) ? 1 : 2);
    case Op::logical_or: return truth(is_true(operand(0)) || is_true(operand(1)));
    case Op::logical_and: return truth(is_true(operand(0)) && is_true(operand(1)));
    case Op::logical_not: return truth(!is_true(operand(0)));
    case Op::negate:
    case Op::abs:
    case Op::floor:
    case Op::ceil:
    case Op::real: return std::visit([&](auto a) { return unary(node.op, a); }, operand(0));
    case Op::f32_bits:
    case Op::f16_bits:
    case Op::f32_of_bits: return cast_bits(node.op, operand(0));
    default: {
      const Number first = operand(0);
      return combine(node.op, first, operand(1));
    }
  }
}

}  // namespace kerncat
