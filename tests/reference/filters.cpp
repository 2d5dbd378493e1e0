// Blurs and resizes: weighted sums along one axis after another, with no rounding between them.
#include <algorithm>
#include <cmath>
#include <random>

#include "reference/field.hpp"
#include "reference/taps.hpp"

namespace kerncat::reference {
namespace {

/// A weight that rounding may turn into 0, or make from 0.
constexpr double negligible = 1e-12;

struct Pass {
  Axis axis;
  std::int64_t outputs;
  TapsOf taps;
};

/// A sum in exact arithmetic, and what its rounding error in f32 depends on.
struct Sum {
  Estimate total;
  double largest = 0;  ///< The largest magnitude of a finite input.
  double mass = 0;     ///< The sum of the terms' magnitudes.
};

Sum single(const Estimate& input) {
  const double magnitude = input.is_finite() ? std::max(-input.low, input.high) : 0;
  return {input, magnitude, magnitude};
}

Sum weighted_sum(const std::vector<Tap>& taps, const std::function<Sum(std::int64_t)>& input_at) {
  Sum sum{.total = Estimate::exactly(0)};
  Estimate& total = sum.total;
  bool is_nan = false;
  bool is_open = false;
  for (const auto [index, weight] : taps) {
    const Sum input = input_at(index);
    const Estimate& x = input.total;
    sum.largest = std::max(sum.largest, input.largest);
    sum.mass += (std::abs(weight) + negligible / tolerance) * input.mass;
    if (weight != 0) total.value += weight * x.value;
    total.may_be_nan = total.may_be_nan || x.may_be_nan;
    if (!x.has_numbers() && std::abs(weight) > negligible) {
      is_nan = true;
    } else if (!x.is_finite() && weight <= negligible) {
      is_open = true;  // Whether a weight of 0 is applied, and whether opposite weights cancel first, is not promised.
    } else {
      total.low += weight * (weight < 0 ? x.high : x.low);
      total.high += weight * (weight < 0 ? x.low : x.high);
    }
  }
  if (is_open || !total.has_numbers()) total = Estimate::anything(total.value);
  if (is_nan) total = Estimate::exactly(std::nan(""));
  return sum;
}

ByIndex<Sum> along(const Pass& pass, const Extents& extents, ByIndex<Sum> input, ByIndex<Sum> fill) {
  const auto known = std::make_shared<std::unordered_map<std::int64_t, std::vector<Tap>>>();
  return remembered<Sum>(extents, [pass, known, input = std::move(input), fill = std::move(fill)](Extents index) {
    std::vector<Tap>& taps = (*known)[index[pass.axis]];
    if (taps.empty()) taps = pass.taps(index[pass.axis]);
    return weighted_sum(taps, [&](std::int64_t tap) {
      index[pass.axis] = tap;
      return tap == Tap::fill ? fill(index) : input(index);
    });
  });
}

/// At most the largest finite magnitude in the field. With the window's own it stands in for that in a filter's bound,
/// so that a huge input need not be read whole.
double largest_sampled(const Field& field) {
  std::mt19937_64 random;
  double largest = 0;
  for (int i = 0; i < 32; ++i) {
    const auto number = static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(count_of(field.extents)));
    largest = std::max(largest, single(field.at(index_of(number, field.extents))).largest);
  }
  return largest;
}

/// A product or a quotient by a positive number, whose extremes lie at the corners.
Estimate at_corners(const Estimate& a, const Estimate& b, auto combine) {
  if (!a.is_finite() || !b.is_finite()) return Estimate::anything(combine(a.value, b.value));
  Estimate result = Estimate::exactly(combine(a.value, b.value));
  for (const double x : {a.low, a.high}) {
    for (const double y : {b.low, b.high}) result.allow(combine(x, y));
  }
  return result;
}

/// Where weights have both signs, alpha can nearly cancel, and no sum in f32 can then give colour to the usual bound.
/// So each of the two sums has half the tolerance, relative to its terms; for positive weights that is the usual bound.
Estimate restored(const Sum& colour, const Sum& alpha, double usual_error) {
  const Estimate divisor = alpha.total.widened(0, alpha.mass * tolerance / 2);
  if (divisor.is_finite() && divisor.high <= 0) return Estimate::exactly(0);
  if (divisor.low <= 0) return Estimate::anything(alpha.total.value > 0 ? colour.total.value / alpha.total.value : 0);
  Estimate result = at_corners(colour.total.widened(0, colour.mass * tolerance / 2), divisor, std::divides{});
  result.allow(result.value - usual_error);
  result.allow(result.value + usual_error);
  return result;
}

Field filtered(const Field& source, const std::vector<Pass>& passes, bool by_alpha, double fill = 0) {
  const std::int64_t last_channel = source.extents[Axis::c] - 1;
  const auto is_colour = [=](const Extents& index) { return by_alpha && index[Axis::c] < last_channel; };
  const auto alpha_of = [=](Extents index) {
    index[Axis::c] = last_channel;
    return index;
  };
  ByIndex<Sum> sums = remembered<Sum>(source.extents, [=](const Extents& index) {
    const Estimate x = source.at(index);
    return single(is_colour(index) ? at_corners(x, source.at(alpha_of(index)), std::multiplies{}) : x);
  });
  const auto border = [=](const Extents& index) {
    return single(Estimate::exactly(is_colour(index) ? fill * fill : fill));
  };

  Field result = source;
  for (const Pass& pass : passes) {
    result.set_extent(pass.axis, pass.outputs);
    sums = along(pass, result.extents, sums, border);
  }
  result.at = [=, largest = largest_sampled(source)](const Extents& index) {
    const Sum sum = sums(index);
    if (is_colour(index)) return restored(sum, sums(alpha_of(index)), tolerance * largest);
    return sum.total.widened(0, tolerance * std::max(largest, sum.largest));
  };
  return result;
}

bool has_straight_alpha(const Field& source, Keys& keys) {
  return keys.text("alpha", source.straight_alpha ? "straight" : "none") == "straight";
}

std::vector<double> blur_weights(Keys& keys) {
  const bool has_radius = keys.has("radius");
  const double radius = keys.number("radius");
  if (keys.has("taps")) return keys.numbers("taps");
  if (keys.operation() == "box") return gaussian(std::llround(radius), HUGE_VAL);
  const double sigma = keys.number("sigma", radius / (keys.operation() == "blur_pass" ? 2 : 3));
  return sigma == 0 ? std::vector{1.0} : gaussian(std::llround(has_radius ? radius : std::ceil(3 * sigma)), sigma);
}

Field blur(const Field& source, Keys& keys) {
  const bool is_pass = keys.operation() == "blur_pass";
  const std::vector<double> weights = blur_weights(keys);
  const std::string border = keys.text("border", is_pass ? "replicate" : "reflect101");
  std::vector<Pass> passes;
  for (const char letter : keys.text("axis", is_pass ? "x" : "xy")) {
    const Axis axis = size_axes.at(letter - 'x');
    passes.push_back({axis, source.extents[axis], centred_taps(weights, source.extents[axis], border)});
  }
  const bool by_alpha = !is_pass && has_straight_alpha(source, keys) && weights[weights.size() / 2] < 1;
  return filtered(source, passes, by_alpha, keys.number("fill"));
}

Extents resized_extents(Extents extents, Keys& keys) {
  if (keys.has("short")) {
    const std::int64_t wanted = std::llround(keys.number("short"));
    const std::int64_t shorter = std::min(extents[Axis::x], extents[Axis::y]);
    for (const Axis axis : {Axis::x, Axis::y}) extents[axis] = wanted * extents[axis] / shorter;
    return extents;
  }
  if (!keys.has("size")) keys.unsupported("neither size nor short");
  const std::vector<double> size = keys.numbers("size");
  for (std::size_t i = 0; i < size.size(); ++i) extents[size_axes.at(i)] = std::llround(size[i]);
  return extents;
}

ResizeRule rule_of(Keys& keys, const std::string& like) {
  if (keys.operation() == "resize_bilinear") return {};
  const std::string filter = keys.text("filter", "linear");
  const bool is_modelled = (like == "torch" || like == "onednn") && (filter == "linear" || filter == "cubic");
  if (!like.empty() && !is_modelled) keys.unsupported("like=" + like + " and filter=" + filter);
  const bool antialias = keys.flag("antialias", like.empty() && keys.operation() != "letterbox");
  if (!like.empty() && !antialias) return {.filter = filter};
  return {.filter = filter, .antialias = antialias, .drops_outside = true, .cubic_a = -0.5};
}

Field nearest_resize(const Field& source, const Extents& extents) {
  Field result = source;
  for (const Axis axis : size_axes) result.set_extent(axis, extents[axis]);
  result.at = [source, extents](Extents index) {
    for (const Axis axis : size_axes) index[axis] = (2 * index[axis] + 1) * source.extents[axis] / (2 * extents[axis]);
    return source.at(index);
  };
  return result;
}

Field resize(const Field& source, const Extents& extents, Keys& keys) {
  const std::string like = keys.text("like");
  const ResizeRule rule = rule_of(keys, like);
  const bool by_alpha = has_straight_alpha(source, keys) && like.empty() && keys.operation() != "resize_bilinear";
  if (rule.filter == "nearest") return nearest_resize(source, extents);
  std::vector<Pass> passes;
  for (const Axis axis : size_axes) {
    if (extents[axis] == source.extents[axis]) continue;
    passes.push_back({axis, extents[axis], resize_taps(rule, source.extents[axis], extents[axis])});
  }
  return filtered(source, passes, by_alpha && !passes.empty());
}

Field letterbox(const Field& source, Keys& keys) {
  const std::vector<double> canvas = keys.numbers("size");
  const std::array sides{static_cast<double>(source.extents[Axis::x]), static_cast<double>(source.extents[Axis::y])};
  const std::size_t tight = canvas[0] / sides[0] < canvas[1] / sides[1] ? 0 : 1;
  Extents picture = source.extents;
  for (std::size_t i = 0; i < 2; ++i) {
    picture[size_axes.at(i)] = std::max(std::llrint(sides.at(i) * canvas[tight] / sides.at(tight)), 1LL);
  }
  const std::vector<double> fill = keys.numbers("fill", 114 * source.full_scale / 255);
  Keys pad({"pad", {{"size", canvas}, {"fill", fill}}});
  return apply_move(resize(source, picture, keys), pad).value();
}

}  // namespace

std::optional<Field> apply_filter(const Field& source, Keys& keys) {
  const std::string& name = keys.operation();
  if (name == "blur" || name == "box" || name == "blur_pass") return blur(source, keys);
  if (name == "resize" || name == "resize_bilinear") return resize(source, resized_extents(source.extents, keys), keys);
  if (name == "letterbox") return letterbox(source, keys);
  return std::nullopt;
}

}  // namespace kerncat::reference
