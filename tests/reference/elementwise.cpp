// Activations, binary operations, sum, normalize and convert.
#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "reference/field.hpp"

namespace kerncat::reference {
namespace {

constexpr double absolute_tolerance = 1e-6;

/// Where a step's terms cancel, its result keeps their rounding to f32, which no bound relative to the result covers.
/// This is that rounding, relative to the term: half a unit in the last place for a coefficient, and half for a
/// product.
constexpr double term_rounding = 0x1p-23;

struct Activation {
  std::function<double(double)> formula;
  double turn = 0;  ///< Apart from here and at 0, the formula is monotonic.
  double term = 0;  ///< A constant that the rest of the formula can cancel.
};

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double log_one_plus_exp(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
double clamped(double x, double low, double high) { return std::min(std::max(x, low), high); }

double gelu_tanh(double x) {
  return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
}

std::optional<Activation> plain_activation(const std::string& name) {
  static const std::map<std::string, Activation> activations{
      {"relu", {[](double x) { return x > 0 ? x : 0; }}},
      {"logistic", {logistic}},
      {"gelu", {[](double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }, -0.751792}},
      {"gelu_tanh", {gelu_tanh, -0.752461}},
      {"mish", {[](double x) { return x * std::tanh(log_one_plus_exp(x)); }, -1.192431}},
      {"hard_swish", {[](double x) { return x * clamped(x + 3, 0, 6) / 6; }, -1.5}},
      {"abs", {[](double x) { return std::abs(x); }}},
      {"square", {[](double x) { return x * x; }}},
      {"sqrt", {[](double x) { return std::sqrt(x); }}},
      {"exp", {[](double x) { return std::exp(x); }}},
      {"log", {[](double x) { return std::log(x); }}},
      {"round", {[](double x) { return std::nearbyint(x); }}},
  };
  const auto found = activations.find(name);
  return found == activations.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Activation> activation_of(Keys& keys) {
  const std::string& name = keys.operation();
  if (name == "clip" || name == "bounded_relu") {
    const double low = keys.number("min", name == "clip" ? -HUGE_VAL : 0);
    const double high = keys.number("max", name == "clip" ? HUGE_VAL : 6);
    return Activation{[=](double x) { return clamped(x, low, high); }};
  }
  if (name == "tanh") {
    return Activation{[a = keys.number("a", 1), b = keys.number("b", 1)](double x) { return a * std::tanh(b * x); }};
  }
  const double a = keys.number("alpha", name == "leaky_relu" ? 0.01 : name == "hard_sigmoid" ? 0.2 : 1);
  const double b = keys.number("beta", name == "hard_sigmoid" ? 0.5 : 0);
  if (name == "leaky_relu") return Activation{[=](double x) { return x > 0 ? x : a * x; }};
  if (name == "elu") return Activation{[=](double x) { return x > 0 ? x : a * std::expm1(x); }};
  if (name == "swish") return Activation{[=](double x) { return x * logistic(a * x); }, -1.278465 / a};
  if (name == "softplus") return Activation{[=](double x) { return log_one_plus_exp(a * x) / a; }};
  if (name == "hard_sigmoid") return Activation{[=](double x) { return clamped(a * x + b, 0, 1); }, 0, b};
  if (name == "linear") return Activation{[=](double x) { return a * x + b; }, 0, b};
  if (name == "pow") return Activation{[=](double x) { return a * std::pow(x, b); }};
  return plain_activation(name);
}

Estimate with_step_error(const Estimate& exact, double term = 0) {
  return exact.widened(tolerance, absolute_tolerance + term_rounding * std::abs(term));
}

Estimate activated(const Estimate& x, const Activation& activation) {
  Estimate result = Estimate::exactly(activation.formula(x.value));
  if (x.may_be_nan) result.allow(activation.formula(std::nan("")));
  for (const double point : {x.low, x.high, activation.turn, 0.0, -0.0}) {
    if (!x.allows(point)) continue;
    const double y = activation.formula(point);
    if (std::isinf(point) && (std::isnan(y) || x.low < x.high)) return Estimate::anything(result.value);
    result.allow(y);
  }
  return with_step_error(result, activation.term);
}

using Binary = double (*)(double, double);

Binary binary_of(const std::string& name) {
  static const std::map<std::string, Binary> operations{
      {"add", [](double x, double y) { return x + y; }},
      {"sub", [](double x, double y) { return x - y; }},
      {"mul", [](double x, double y) { return x * y; }},
      {"div", [](double x, double y) { return x / y; }},
      {"min", [](double x, double y) { return std::min(x, y); }},
      {"max", [](double x, double y) { return std::max(x, y); }},
      {"eq", [](double x, double y) -> double { return x == y; }},
      {"ne", [](double x, double y) -> double { return x != y; }},
      {"lt", [](double x, double y) -> double { return x < y; }},
      {"le", [](double x, double y) -> double { return x <= y; }},
      {"gt", [](double x, double y) -> double { return x > y; }},
      {"ge", [](double x, double y) -> double { return x >= y; }},
  };
  const auto found = operations.find(name);
  return found == operations.end() ? nullptr : found->second;
}

/// Every result of a binary operation. Its extremes are at the corners, where the operands meet, or at a divisor of 0.
Estimate combined(const Estimate& x, const Estimate& y, Binary operation) {
  Estimate result = Estimate::exactly(operation(x.value, y.value));
  for (const double a : {x.low, x.high, y.low, 0.0, std::nan("")}) {
    for (const double b : {y.low, y.high, x.low, 0.0, -0.0, std::nan("")}) {
      if (x.allows(a) && y.allows(b)) result.allow(operation(a, b));
    }
  }
  return result;
}

ByIndex<Estimate> second_operand(Keys& keys, std::span<const Field> inputs) {
  if (!keys.has("input")) {
    return
        [values = keys.numbers("value")](const Extents& index) { return Estimate::in_f32(for_channel(values, index)); };
  }
  const auto number = static_cast<std::size_t>(keys.number("input"));
  if (number >= inputs.size()) keys.unsupported("an input that it was not given");
  return [input = inputs[number]](Extents index) {
    for (const Axis axis : all_axes) index[axis] = input.extents[axis] == 1 ? 0 : index[axis];
    return input.at(index);
  };
}

ByIndex<Estimate> binary(const Field& source, Keys& keys, std::span<const Field> inputs) {
  const std::string& name = keys.operation();
  const bool chooses = name == "min" || name == "max";
  const bool compares = name.size() == 2;
  return [=, operation = binary_of(name), second = second_operand(keys, inputs)](const Extents& index) {
    const Estimate x = source.at(index);
    const Estimate y = second(index);
    const Estimate result = combined(x, y, operation);
    // The contract does not say which operand `min` and `max` take when one is NaN.
    if (chooses && (x.may_be_nan || y.may_be_nan)) return Estimate::anything(result.value);
    return compares ? result : with_step_error(result);
  };
}

Estimate with_number(const Estimate& x, const char* operation, double number) {
  return combined(x, Estimate::exactly(number), binary_of(operation));
}

ByIndex<Estimate> sum(const Field& source, Keys& keys, const std::optional<Field>& held) {
  if (!held) keys.unsupported("an output whose contents it was not given");
  return [=, scale = keys.number("scale", 1), zero = keys.number("zero_point")](const Extents& index) {
    const Estimate term = with_number(with_number(held->at(index), "sub", zero), "mul", scale);
    const double terms = term.is_finite() ? std::abs(term.value) + std::abs(scale * zero) : 0;
    return with_step_error(combined(source.at(index), term, binary_of("add")), terms);
  };
}

Field normalize(const Field& source, Keys& keys) {
  Field result = source;
  result.dtype = DType::f32;
  result.full_scale = 1;
  const std::vector<double> means = keys.numbers("mean");
  const std::vector<double> deviations = keys.numbers("std", 1);
  if (means.back() != 0 || deviations.back() < 0) result.straight_alpha = false;
  result.at = [=](const Extents& index) {
    const double mean = for_channel(means, index);
    const double deviation = for_channel(deviations, index);
    const Estimate unit = with_number(source.at(index), "div", source.full_scale);
    return with_step_error(with_number(with_number(unit, "sub", mean), "div", deviation), mean / deviation);
  };
  return result;
}

/// One channel is grey, two are grey and alpha, three are RGB and four are RGBA.
Field with_channels(const Field& source, const std::string& wanted) {
  const std::string_view has = std::array{"l", "la", "rgb", "rgba"}.at(source.extents[Axis::c] - 1);
  Field result = source;
  result.set_extent(Axis::c, std::ssize(wanted));
  result.straight_alpha = wanted.ends_with('a') && (source.straight_alpha || !has.ends_with('a'));
  result.at = [=](Extents index) {
    const char letter = wanted.at(index[Axis::c]);
    const std::size_t channel = has.find(letter != 'a' && has.starts_with('l') ? 'l' : letter);
    if (channel == std::string_view::npos) return Estimate::in_f32(source.full_scale);
    index[Axis::c] = static_cast<std::int64_t>(channel);
    return source.at(index);
  };
  return result;
}

Field convert(const Field& input, Keys& keys) {
  const Field source = keys.has("channels") ? with_channels(input, keys.text("channels")) : input;
  (void)keys.text("layout");  // It places elements and changes none.
  Field result = source;
  result.dtype = parse_dtype(keys.text("dtype", name_of(source.dtype)));
  const DType dtype = channel_dtype(result.dtype);
  const double scale = keys.number("scale", 1);
  if (scale > 0) result.full_scale *= scale;
  if (size_of(dtype) == 1) result.full_scale = full_scale_of(dtype);
  result.at = [=](const Extents& index) {
    const Estimate x = source.at(index);
    return (scale == 1 ? x : with_step_error(with_number(x, "mul", scale))).rounded(dtype);
  };
  return result;
}

}  // namespace

std::optional<Field> apply_elementwise(const Field& source, Keys& keys, std::span<const Field> inputs,
                                       const std::optional<Field>& held) {
  const std::string& name = keys.operation();
  if (name == "normalize") return normalize(source, keys);
  if (name == "convert") return convert(source, keys);
  Field result = source;
  if (name == "sum") {
    result.at = sum(source, keys, held);
  } else if (binary_of(name) != nullptr) {
    result.at = binary(source, keys, inputs);
  } else if (const std::optional<Activation> activation = activation_of(keys)) {
    result.at = [source, activation](const Extents& index) { return activated(source.at(index), *activation); };
  } else {
    return std::nullopt;
  }
  return result;
}

}  // namespace kerncat::reference
