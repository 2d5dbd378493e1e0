#include "kerncat/internal/expression.hpp"

#include <algorithm>
#include <charconv>
#include <initializer_list>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/text.hpp"

namespace kerncat {
namespace {

using Op = Expression::Op;

struct Operator {
  std::string_view symbol;
  int precedence;
  Op op;
};

/// Longer symbols come first, so that "<<" is not read as "<".
constexpr auto operators = std::to_array<Operator>({
    {"||", 1, Op::logical_or},
    {"&&", 2, Op::logical_and},
    {"==", 5, Op::equal},
    {"!=", 5, Op::not_equal},
    {"<=", 6, Op::less_equal},
    {">=", 6, Op::greater_equal},
    {"<<", 7, Op::shift_left},
    {">>", 7, Op::shift_right},
    {"|", 3, Op::bit_or},
    {"&", 4, Op::bit_and},
    {"<", 6, Op::less},
    {">", 6, Op::greater},
    {"+", 8, Op::add},
    {"-", 8, Op::subtract},
    {"*", 9, Op::multiply},
    {"/", 9, Op::divide},
    {"%", 9, Op::remainder},
});

struct Function {
  std::string_view name;
  std::size_t arity;
  Op op;
  bool takes_more = false;
};

/// `clamp` is a max and then a min.
constexpr auto functions = std::to_array<Function>({
    {"min", 2, Op::min, true},
    {"max", 2, Op::max, true},
    {"clamp", 3, Op::max},
    {"abs", 1, Op::abs},
    {"gcd", 2, Op::gcd},
    {"ceil_div", 2, Op::ceil_div},
    {"round_up", 2, Op::round_up},
    {"floor", 1, Op::floor},
    {"ceil", 1, Op::ceil},
    {"real", 1, Op::real},
    {"pow", 2, Op::pow},
    {"f32_bits", 1, Op::f32_bits},
    {"f16_bits", 1, Op::f16_bits},
    {"f32_of_bits", 1, Op::f32_of_bits},
});

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_name_character(char c) { return c == '.' || is_digit(c) || is_identifier({&c, 1}); }

/// Precedence climbing. Quoted text has no node of its own: what it is compared with decides what it means.
class Parser {
 public:
  Parser(std::string_view text, const Expression::Lookup& lookup) : rest_(text), lookup_(lookup) {
    result_.text = text;
  }

  Expression parse() && {
    const Term whole = conditional();
    if (!at_end()) expected("an operator");
    result_.depth = node_of(whole).depth;
    return std::move(result_);
  }

 private:
  struct Term {
    std::uint32_t node = 0;
    int depth = 1;
    std::optional<std::string_view> quoted;
  };

  Term conditional() {
    const Term condition = binary(1);
    if (!take("?")) return condition;
    const Term chosen = nested(&Parser::conditional);
    expect(":");
    return add(Op::select, {condition, chosen, nested(&Parser::conditional)});
  }

  Term binary(int weakest) {
    Term left = unary();
    while (!at_end()) {
      const auto next = std::ranges::find_if(operators, [&](const Operator& o) { return rest_.starts_with(o.symbol); });
      if (next == operators.end() || next->precedence < weakest) break;
      rest_.remove_prefix(next->symbol.size());
      const Term right = binary(next->precedence + 1);
      const bool equality = next->op == Op::equal || next->op == Op::not_equal;
      left = equality ? comparison(next->op, left, right) : add(next->op, {left, right});
    }
    return left;
  }

  Term comparison(Op op, Term left, Term right) {
    if (left.quoted) std::swap(left, right);
    if (right.quoted && !left.quoted && result_.nodes[left.node].op == Op::variable) {
      Variable& variable = result_.variables[result_.nodes[left.node].operands[0]];
      if (variable.source == Variable::Source::parameter) {
        variable.source = Variable::Source::parameter_is;
        variable.key = *right.quoted;
        return op == Op::equal ? left : add(Op::logical_not, {left});
      }
    }
    return add(op, {left, right});
  }

  Term unary() {
    if (take("!")) return add(Op::logical_not, {nested(&Parser::unary)});
    if (take("-")) return add(Op::negate, {nested(&Parser::unary)});
    if (take("(")) {
      const Term inner = nested(&Parser::conditional);
      expect(")");
      return inner;
    }
    if (take("'")) {
      const std::string_view quoted = take_while([](char c) { return c != '\''; });
      expect("'");
      return {.quoted = quoted};
    }
    if (at_end() || !is_name_character(rest_[0])) expected("a value");
    if (is_digit(rest_[0]) || rest_[0] == '.') return literal(number());
    const std::string_view name = take_while(is_name_character);
    return take("(") ? call(name) : variable(name);
  }

  Number number() {
    const bool hexadecimal = take("0x");
    const char* const last = rest_.data() + rest_.size();
    std::int64_t integer = 0;
    double real = 0;
    const auto as_integer = std::from_chars(rest_.data(), last, integer, hexadecimal ? 16 : 10);
    const auto as_real = hexadecimal ? as_integer : std::from_chars(rest_.data(), last, real);
    const bool is_real = as_real.ptr > as_integer.ptr;
    const auto [end, error] = is_real ? as_real : as_integer;
    if (error != std::errc{}) expected("a number that fits 64 bits");
    rest_ = {end, last};
    return is_real ? Number(real) : Number(integer);
  }

  Term variable(std::string_view name) {
    if (name == "true" || name == "false") return literal(std::int64_t{name == "true" ? 1 : 0});
    std::optional<Variable> found = lookup_(name);
    if (!found) refuse("unknown name '{}' in '{}'", printable(name), printable(result_.text));
    found->name = name;
    result_.variables.push_back(std::move(*found));
    return push({.op = Op::variable, .operands = {static_cast<std::uint32_t>(result_.variables.size() - 1)}}, 1);
  }

  Term call(std::string_view name) {
    const auto function = std::ranges::find(functions, name, &Function::name);
    if (function == functions.end()) {
      refuse("unknown function '{}': use {}", printable(name), in_words(functions, "or", by_name));
    }
    std::vector<Term> values{nested(&Parser::conditional)};
    while (take(",")) values.push_back(nested(&Parser::conditional));
    expect(")");
    if (values.size() < function->arity || (values.size() > function->arity && !function->takes_more)) {
      refuse("{} takes {}{} value{}, got {}", name, function->arity, function->takes_more ? " or more" : "",
             function->arity == 1 ? "" : "s", values.size());
    }
    if (values.size() == 1) return add(function->op, {values[0]});
    Term result = add(function->op, {values[0], values[1]});
    for (std::size_t i = 2; i < values.size(); ++i) {
      result = add(name == "clamp" ? Op::min : function->op, {result, values[i]});
    }
    return result;
  }

  Term nested(Term (Parser::*rule)()) {
    check_depth(++nesting_);
    const Term term = (this->*rule)();
    --nesting_;
    return term;
  }

  /// Quoted text that no parameter has claimed is a dtype.
  Term node_of(const Term& term) {
    return term.quoted ? literal(static_cast<std::int64_t>(parse_dtype(*term.quoted))) : term;
  }

  Term literal(Number value) { return push({.literal = value}, 1); }

  Term add(Op op, std::initializer_list<Term> terms) {
    Expression::Node node{.op = op};
    int depth = 0;
    for (std::size_t i = 0; const Term& term : terms) {
      node.operands[i++] = node_of(term).node;
      depth = std::max(depth, term.depth);
    }
    return push(node, depth + 1);
  }

  Term push(const Expression::Node& node, int depth) {
    check_depth(depth);
    result_.nodes.push_back(node);
    return {.node = static_cast<std::uint32_t>(result_.nodes.size() - 1), .depth = depth};
  }

  static void check_depth(int depth) {
    if (depth > max_expression_depth) refuse("the expression is more than {} levels deep", max_expression_depth);
  }

  std::string_view take_while(auto accepts) {
    const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, accepts));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool at_end() {
    take_while([](char c) { return c == ' '; });
    return rest_.empty();
  }

  bool take(std::string_view symbol) {
    if (at_end() || !rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(symbol.size());
    return true;
  }

  void expect(std::string_view symbol) {
    if (!take(symbol)) expected(fmt::format("\"{}\"", symbol));
  }

  [[noreturn]] void expected(std::string_view what) const {
    refuse("expected {} at character {} of '{}'", what, result_.text.size() - rest_.size() + 1,
           printable(result_.text));
  }

  std::string_view rest_;
  const Expression::Lookup& lookup_;
  Expression result_;
  int nesting_ = 0;
};

}  // namespace

Expression Expression::parse(std::string_view text, const Lookup& lookup) { return Parser(text, lookup).parse(); }

Expression Expression::of(Number literal) { return {.text = spelled(literal), .nodes = {{.literal = literal}}}; }

}  // namespace kerncat
