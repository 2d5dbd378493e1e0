// The steps that work on each element alone: activations, binary operations, normalize and convert.
#include <algorithm>
#include <array>
#include <cmath>

#include "fusion.hpp"
#include "kerncat/internal/fail.hpp"

namespace kerncat {
namespace {

struct Elementwise {
  std::string_view step;
  PostOpCode code;
  std::string_view a, b;  ///< The keys that give `PostOp::a` and `b`.
};

using enum PostOpCode;

constexpr auto elementwise_steps = std::to_array<Elementwise>({
    {"relu", relu},
    {"leaky_relu", leaky_relu, "alpha"},
    {"elu", elu, "alpha"},
    {"bounded_relu", clip, "", "max"},
    {"clip", clip, "min", "max"},
    {"logistic", logistic},
    {"tanh", PostOpCode::tanh, "a", "b"},
    {"gelu", gelu},
    {"gelu_tanh", gelu_tanh},
    {"swish", swish, "alpha"},
    {"mish", mish},
    {"softplus", softplus, "alpha"},
    {"hard_sigmoid", hard_sigmoid, "alpha", "beta"},
    {"hard_swish", hard_swish},
    {"linear", linear, "alpha", "beta"},
    {"pow", PostOpCode::pow, "alpha", "beta"},
    {"abs", PostOpCode::abs},
    {"square", square},
    {"sqrt", PostOpCode::sqrt},
    {"exp", PostOpCode::exp},
    {"log", PostOpCode::log},
    {"round", PostOpCode::round},
    {"add", add},
    {"sub", sub},
    {"mul", mul},
    {"div", PostOpCode::div},
    {"min", min},
    {"max", max},
    {"eq", eq},
    {"ne", ne},
    {"lt", lt},
    {"le", le},
    {"gt", gt},
    {"ge", ge},
    {"sum", sum, "scale", "zero_point"},
});

/// An input stretched to the value's extents, along the axes where it has one element.
Operand broadcast_input(const Fusion& fusion, const Arguments& arguments) {
  Operand operand = fusion.input(arguments.integer("input"));
  View& view = operand.view = operand.view.unpacked();
  const View value = fusion.value();
  for (const Axis axis : all_axes) {
    if (view.extent(axis) == value.extent(axis)) continue;
    if (view.extent(axis) != 1) {
      refuse("{}: input {} is {}, which does not broadcast to {}: axis {} must have 1 or {}", arguments.operation(),
             arguments.integer("input"), view.text(), value.text(), letter_of(axis), value.extent(axis));
    }
    view.layout = axis == Axis::c ? view.layout.blocked_by(1).with(axis) : view.layout.with(axis);
    view.dims[axis] = {.extent = value.extent(axis), .stride = 0};
  }
  return operand;
}

void add_elementwise(Fusion& fusion, const Arguments& arguments, const Elementwise& step) {
  const auto number = [&](std::string_view key, double absent) {
    return key.empty() ? 0 : arguments.has(key) ? arguments.real(key) : absent;
  };
  PostOp op{.code = step.code, .a = number(step.a, -HUGE_VAL), .b = number(step.b, HUGE_VAL)};
  if (step.code == softplus && op.a == 0) refuse("softplus: alpha must be a number other than 0");
  if (step.code == sum) {
    op.tensor = {.view = fusion.value(), .buffer = output_buffer};
  } else if (step.code >= add) {
    if (arguments.has("value") == arguments.has("input")) refuse("{}: give either value or input", step.step);
    if (arguments.has("value")) op.values = channel_values(fusion, arguments, "value");
    if (arguments.has("input")) op.tensor = broadcast_input(fusion, arguments);
  }
  fusion.append(std::move(op));
}

void add_normalize(Fusion& fusion, const Arguments& arguments) {
  const double white = fusion.value().white();
  std::vector<double> means = channel_values(fusion, arguments, "mean");
  std::vector<double> factors = channel_values(fusion, arguments, "std");
  if (std::ranges::count(factors, 0.0) > 0) refuse("normalize: std must be numbers other than 0");
  // Alpha that is shifted or negated no longer says how much a pixel counts.
  if (means.back() != 0 || factors.back() < 0) fusion.set_alpha(false);
  for (double& mean : means) mean *= white;
  for (double& factor : factors) factor = 1 / (factor * white);
  if (means != std::vector{0.0}) fusion.append({.code = sub, .values = std::move(means)});
  if (factors != std::vector{1.0}) fusion.append({.code = mul, .values = std::move(factors)});
  fusion.set_dtype(DType::f32);
  fusion.set_white(1);
}

/// Takes one channel as grey, two as grey and alpha, three as RGB and four as RGBA.
void convert_channels(Fusion& fusion, const std::string& wanted) {
  const View value = fusion.value();
  const std::int64_t channels = value.extent(Axis::c);
  if (channels > 4) refuse("convert: channels needs an input of 1 to 4 channels, got {}", channels);
  const bool has_alpha = channels % 2 == 0;
  std::vector<int> picks;
  for (const char letter : wanted) {
    const auto in_rgba = static_cast<int>(std::string_view("rgba").find(letter));
    picks.push_back(letter == 'a' ? static_cast<int>(channels - 1) : channels <= 2 ? 0 : in_rgba);
  }
  if (std::string_view("rgba").substr(0, channels) != wanted) fusion.pick_channels(picks);
  if (wanted.ends_with('a') && !has_alpha) fusion.append({.code = set_alpha, .values = {value.white()}});
  fusion.set_alpha((value.straight_alpha || !has_alpha) && wanted.ends_with('a'));
}

void add_convert(Fusion& fusion, const Arguments& arguments) {
  const View before = fusion.value();
  if (arguments.has("channels")) convert_channels(fusion, arguments.text("channels"));
  if (arguments.has("layout")) fusion.set_layout(Layout::parse(arguments.text("layout")));
  if (arguments.has("dtype")) fusion.set_dtype(parse_dtype(arguments.text("dtype")));

  const DType dtype = fusion.value().dtype;
  const bool is_deep = before.dtype == DType::u16 || before.white() == full_scale_of(DType::u16);
  if (is_deep && size_of(dtype) == 1 && !arguments.has("scale")) {
    refuse("convert: u16 to {} needs a scale: {:.8g} keeps the picture, and 1 keeps the numbers", name_of(dtype),
           full_scale_of(dtype) / full_scale_of(DType::u16));
  }
  const double scale = arguments.has("scale") ? arguments.real("scale") : 1;
  if (scale != 1) fusion.append({.code = mul, .values = {scale}});
  const double white = scale > 0 ? before.white() * scale : before.white();
  const bool is_own = size_of(dtype) == 1 || std::abs(white / full_scale_of(dtype) - 1) < 1e-6;
  fusion.set_white(is_own ? full_scale_of(dtype) : white);
  fusion.round();
}

}  // namespace

bool add_value_step(Fusion& fusion, const Arguments& arguments) {
  const std::string& name = arguments.operation();
  if (name == "normalize") {
    add_normalize(fusion, arguments);
  } else if (name == "convert") {
    add_convert(fusion, arguments);
  } else if (const auto step = std::ranges::find(elementwise_steps, name, &Elementwise::step);
             step != elementwise_steps.end()) {
    add_elementwise(fusion, arguments, *step);
  } else {
    return false;
  }
  return true;
}

}  // namespace kerncat
