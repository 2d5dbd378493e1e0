#include "kerncat/internal/expression.hpp"

#include <doctest/doctest.h>

#include <limits>

#include "packs.hpp"

namespace kerncat::test {
namespace {

/// Every name but `doubled` reads as 7, and reads are counted.
class Sevens final : public Scope {
 public:
  mutable int reads = 0;

 private:
  [[nodiscard]] Number read(const Variable& /*variable*/) const override {
    ++reads;
    return std::int64_t{7};
  }
};

Expression parse(std::string_view text) {
  return Expression::parse(text, [](std::string_view name) -> std::optional<Variable> {
    if (name == "unknown") return std::nullopt;
    return Variable{.source = name == "doubled" ? Variable::Source::let : Variable::Source::fact};
  });
}

std::int64_t integer(std::string_view text) { return std::get<std::int64_t>(Sevens().evaluate(parse(text))); }
double real(std::string_view text) { return std::get<double>(Sevens().evaluate(parse(text))); }

std::string fault(std::string_view text) {
  try {
    return spelled(Sevens().evaluate(parse(text)));
  } catch (const ArithmeticFault& met) {
    return met.cause;
  }
}

Message syntax_error(std::string_view text) {
  return thrown(ErrorCode::invalid_argument, [&] { parse(text); });
}

TEST_CASE("operators bind and associate as in C") {
  CHECK(integer("1 + 2 * 3") == 7);
  CHECK(integer("(1 + 2) * 3") == 9);
  CHECK(integer("20 - 5 - 3") == 12);
  CHECK(integer("100 / 10 / 5") == 2);
  CHECK(integer("1 << 2 + 1") == 8);
  CHECK(integer("1 << 3 < 9") == 1);
  CHECK(integer("2 < 1 == 0") == 1);
  CHECK(integer("6 & 3 == 3") == 0);
  CHECK(integer("1 | 6 & 2") == 3);
  CHECK(integer("0 && 0 | 1") == 0);
  CHECK(integer("1 || 0 && 0") == 1);
  CHECK(integer("0 ? 1 : 0 ? 2 : 3") == 3);
  CHECK(integer("1 ? 0 ? 4 : 5 : 6") == 5);
  CHECK(integer("!0 + !5 - -2") == 3);
  CHECK(integer("(3 <= 3) + (3 >= 4) * 2 + (3 > 2) * 4 + (3 != 3) * 8") == 5);
  CHECK(integer(" x*x ") == 49);
  CHECK(integer("0xff + true + false") == 256);
}

TEST_CASE("division truncates, and ceil_div and round_up go up for either sign") {
  CHECK(integer("-7 / 2") == -3);
  CHECK(integer("-7 % 2") == -1);
  CHECK(integer("-7 >> 1") == -4);
  CHECK(integer("ceil_div(7, 2)") == 4);
  CHECK(integer("ceil_div(8, 2)") == 4);
  CHECK(integer("ceil_div(-7, 2)") == -3);
  CHECK(integer("ceil_div(-7, -2)") == 4);
  CHECK(integer("round_up(17, 16)") == 32);
  CHECK(integer("round_up(-17, 16)") == -16);
}

TEST_CASE("functions") {
  CHECK(integer("min(5, 3, 4)") == 3);
  CHECK(integer("max(1, 2, 9)") == 9);
  CHECK(integer("clamp(0, 1, 4) * 100 + clamp(2, 1, 4) * 10 + clamp(9, 1, 4)") == 124);
  CHECK(integer("abs(-3) + abs(4)") == 7);
  CHECK(integer("gcd(-12, 18)") == 6);
  CHECK(integer("floor(-2.5)") == -3);
  CHECK(integer("ceil(2.1) + ceil(4)") == 7);
}

TEST_CASE("an integer meeting a real becomes real") {
  CHECK(real("1 / 2.0") == 0.5);
  CHECK(real("real(7) / 2") == 3.5);
  CHECK(real("max(1, .5)") == 1);
  CHECK(real("abs(-1e3) - 0.5 * 2") == 999);
  CHECK(integer("0.5 < 1") == 1);
  CHECK(integer("9007199254740993 == 9007199254740992") == 0);
}

TEST_CASE("quoted text is a dtype's number") {
  CHECK(integer("'f16'") == static_cast<int>(DType::f16));
  CHECK(integer("'u32' == x") == 1);
}

TEST_CASE("arithmetic is checked at the ends of 64 bits") {
  const std::string max = "9223372036854775807";
  const std::string min = "(-" + max + " - 1)";
  CHECK(integer(min) == std::numeric_limits<std::int64_t>::min());
  CHECK(integer("-1 - " + min) == std::numeric_limits<std::int64_t>::max());
  CHECK(integer(min + " % -1") == 0);
  CHECK(integer("ceil_div(" + max + ", 2)") == std::int64_t{1} << 62);
  for (const std::string& text :
       std::vector<std::string>{max + " + 1", min + " - 1", "0 - " + min, "-" + min, "abs" + min, min + " / -1",
                                min + " * -1", "4294967296 * 2147483648", "1 << 63", "round_up(" + max + ", 2)",
                                "gcd(" + min + ", 0)", "floor(1e19)", "1e308 * 10"}) {
    CAPTURE(text);
    CHECK(fault(text) == "an overflow");
  }
  for (const char* text : {"1 / 0", "1 % 0", "1.0 / 0", "ceil_div(1, 0)", "round_up(1, 0)"}) {
    CHECK(fault(text) == "a division by zero");
  }
  CHECK(fault("1 << 64") == "a shift outside 0 to 63");
  CHECK(fault("1 >> -1") == "a shift outside 0 to 63");
  CHECK(fault("1.5 % 2") == "a real where only integers serve");
}

TEST_CASE("only the operands that decide are evaluated") {
  CHECK(integer("0 && 1 / 0") == 0);
  CHECK(integer("2 || 1 / 0") == 1);
  CHECK(integer("1 ? 5 : 1 / 0") == 5);
  CHECK(integer("0 ? 1 / 0 : 5") == 5);
}

TEST_CASE("a let is evaluated when it is needed, and once") {
  const std::vector<Let> lets{{"doubled", parse("2 * x")}};
  Sevens scope;
  scope.use(lets);
  CHECK(spelled(scope.evaluate(parse("0 && doubled"))) == "0");
  CHECK(scope.reads == 0);
  CHECK(spelled(scope.evaluate(parse("doubled + doubled"))) == "28");
  CHECK(spelled(scope.evaluate(parse("doubled"))) == "14");
  CHECK(scope.reads == 1);
}

TEST_CASE("a syntax error says what and where") {
  CHECK(syntax_error("") == "expected a value at character 1");
  CHECK(syntax_error("1 +") == "expected a value at character 4 of '1 +'");
  CHECK(syntax_error("1 2") == "expected an operator at character 3");
  CHECK(syntax_error("x = 1") == "expected an operator at character 3");
  CHECK(syntax_error("(1") == "expected \")\"");
  CHECK(syntax_error("1 ? 2") == "expected \":\"");
  CHECK(syntax_error("x == 'u8") == "expected \"'\"");
  CHECK(syntax_error("9223372036854775808") == "a number that fits 64 bits");
  CHECK(syntax_error("1e999") == "a number that fits 64 bits");
  CHECK(syntax_error("1 + unknown") == "unknown name 'unknown'");
  CHECK(syntax_error("sqrt(4)") == "unknown function 'sqrt': use min, max, clamp");
  CHECK(syntax_error("min(1)") == "min takes 2 or more values, got 1");
  CHECK(syntax_error("abs(1, 2)") == "abs takes 1 value, got 2");
  CHECK(syntax_error("x == 'u9'") == "unknown dtype 'u9'");
}

TEST_CASE("depth is limited however it arises") {
  CHECK(integer(repeated("1 + ", 200) + "1") == 201);
  CHECK(integer(repeated("(", 200) + "1" + repeated(")", 200)) == 1);
  for (const char* unit : {"(", "-", "!", "1 + ", "1 ? 1 : ", "abs("}) {
    CHECK(syntax_error(repeated(unit, 100'000) + "1") == "more than 256 levels deep");
  }
}

TEST_CASE("bit casts round to the nearest float, with ties to even") {
  CHECK(integer("f32_bits(-2)") == 0xc0000000);
  CHECK(real("f32_of_bits(0x3fc00000)") == 1.5);
  CHECK(real("pow(2, -2)") == 0.25);
  CHECK(integer("f16_bits(0)") == 0);
  CHECK(integer("f16_bits(-1.5)") == 0xbe00);
  CHECK(integer("f16_bits(2049)") == 0x6800);
  CHECK(integer("f16_bits(2051)") == 0x6802);
  CHECK(integer("f16_bits(pow(2, -24))") == 1);
  CHECK(integer("f16_bits(65519)") == 0x7bff);
  CHECK(integer("f16_bits(65520)") == 0x7c00);
  CHECK(fault("f32_bits(1e39)") == "an overflow");
  CHECK(fault("f32_of_bits(-1)") == "bits that are not an integer from 0 to 2^32-1");
}

}  // namespace
}  // namespace kerncat::test
