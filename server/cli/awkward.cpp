#include "awkward.hpp"

#include <algorithm>
#include <random>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/integer.hpp"
#include "kerncat/internal/specialization.hpp"

namespace kerncat::cli {
namespace {

/// Heights and widths: a single element, primes, and one past the usual threadgroups.
constexpr auto sizes = std::to_array<std::pair<std::int64_t, std::int64_t>>(
    {{1, 1}, {3, 5}, {17, 31}, {67, 37}, {33, 129}, {131, 257}, {2, 1031}});
constexpr int cases_per_size = 2;
constexpr int draws_per_size = 200;

class CaseMaker {
 public:
  CaseMaker(const Catalog& catalog, const Descriptor& descriptor, const DeviceProfile& profile)
      : catalog_(catalog), descriptor_(descriptor), rules_(*descriptor.specialization), profile_(profile) {}

  /// Empty if the descriptor does not take what was drawn.
  std::optional<Case> draw(std::int64_t height, std::int64_t width) {
    try {
      const View input = draw_input(height, width);
      Case drawn{draw_steps(input), {.inputs = {input}, .demands = {.descriptor = descriptor_.id}}};
      const View result = plan(catalog_, drawn.pipeline, drawn.signature, profile_).output;
      const std::vector<DType>& stored = rules_.outputs[0].dtypes;
      const bool may_stay = stored.empty() || std::ranges::count(stored, result.dtype) != 0;
      View output = placed(may_stay ? result.dtype : pick(stored), rules_.outputs[0], result.layout, result.extents());
      output.offset = guard_bytes;
      drawn.signature.output = output;
      const Program program = plan(catalog_, drawn.pipeline, drawn.signature, profile_);
      const bool is_taken =
          program && program.stages.size() == 1 && program.stages[0].resolution.plan->descriptor.get() == &descriptor_;
      return is_taken ? std::optional(drawn) : std::nullopt;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::invalid_argument) throw;
      return std::nullopt;
    }
  }

 private:
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[random_() % choices.size()];
  }
  std::int64_t pick(std::initializer_list<std::int64_t> choices) { return pick(std::vector(choices)); }

  /// The nearest extent to `wanted` that the descriptor states for an operand.
  [[nodiscard]] std::int64_t allowed(std::size_t operand, Axis axis, std::int64_t wanted) const {
    for (const auto& [symbol, min, max, step] : rules_.symbols) {
      if (symbol.source != Variable::Source::operand || symbol.index != operand || symbol.axis != axis) continue;
      if (min > max_extent || step > max_extent) continue;
      wanted = std::min(round_up(std::max(wanted, min), step), max / step * step);
    }
    return rules_.rule_of(operand)->fixed_extent(axis).value_or(wanted);
  }

  /// Dense, or with its rows padded to a multiple of 16 bytes.
  View placed(DType dtype, const OperandRule& rule, Layout layout, Extents extents) {
    const std::int64_t width = extents[Axis::x];
    if (pick({0, 1}) == 1) extents[Axis::x] = round_up(width + 1, 16);
    return View::with_extents(dtype, rule.dense.value_or(layout), extents).cropped(Axis::x, 0, width);
  }

  View draw_input(std::int64_t height, std::int64_t width) {
    const Layout layout =
        pick(std::vector{Layout::nhwc, Layout::nhwc, Layout::nchw, Layout::nchw, Layout::nchw.blocked_by(4)});
    const std::int64_t step = pick({1, 1, 1, 1, 2, 4, 48});
    Extents extents{{pick({1, 1, 2}), round_up(pick({1, 1, 2, 3, 3, 4, 4, 12, 36}), layout.block()), 1,
                     round_up(height, step), round_up(width, step)}};
    for (const Axis axis : all_axes) extents[axis] = allowed(0, axis, extents[axis]);
    return placed(pick(descriptor_.dtypes), rules_.inputs[0], layout, extents);
  }

  std::optional<Value> draw_value(const Parameter& parameter, const View& input) {
    const auto rule = std::ranges::find(rules_.parameters, parameter.name, &ParameterRule::name);
    const bool is_static = rule != rules_.parameters.end();
    if (is_static && !rule->values.empty()) return pick(rule->values);
    if (parameter.type == ParameterType::size) {
      const auto side = [&](Axis axis) {
        const std::int64_t wanted = input.extent(axis) * pick({1, 2, 4, 6}) / 2 + pick({0, 1});
        return static_cast<double>(allowed(rules_.inputs.size(), axis, std::max<std::int64_t>(wanted, 1)));
      };
      return std::vector{side(Axis::x), side(Axis::y)};
    }
    if (parameter.type == ParameterType::choice && (is_static || pick({0, 0, 1}) == 1)) return pick(parameter.choices);
    if (!is_static) return std::nullopt;
    const auto wanted = static_cast<double>(pick({1, 2, 3, 7}));
    return std::min(std::max(wanted, rule->min.value_or(wanted)), rule->max.value_or(0x1p31));
  }

  Pipeline draw_steps(const View& input) {
    const Operation& operation = *catalog_.find_operation(descriptor_.operation);
    Pipeline pipeline;
    Step step{operation.id()};
    for (const Parameter& parameter : operation.parameters) {
      if (auto value = parameter.derived ? std::nullopt : draw_value(parameter, input))
        step.keys[parameter.name] = *value;
    }
    if (operation.is_step) pipeline.then(std::move(step));
    if (std::ranges::count(rules_.fuses, "post_ops") != 0 && pick({0, 1}) == 1) pipeline.then("abs");
    return pipeline;
  }

  const Catalog& catalog_;
  const Descriptor& descriptor_;
  const Specialization& rules_;
  const DeviceProfile& profile_;
  std::mt19937 random_;  // The standard fixes its sequence.
};

}  // namespace

std::string Case::text() const {
  std::string words = signature.inputs.at(0).text();
  for (const Step& step : pipeline.steps()) words += ' ' + step.text();
  return words;
}

std::vector<Case> awkward_cases(const Catalog& catalog, const Descriptor& descriptor, const DeviceProfile& profile) {
  CaseMaker maker(catalog, descriptor, profile);
  std::vector<Case> cases;
  for (const auto& [height, width] : sizes) {
    const std::size_t enough = cases.size() + cases_per_size;
    for (int i = 0; i < draws_per_size && cases.size() < enough; ++i) {
      if (std::optional<Case> drawn = maker.draw(height, width)) cases.push_back(std::move(*drawn));
    }
  }
  return cases;
}

}  // namespace kerncat::cli
