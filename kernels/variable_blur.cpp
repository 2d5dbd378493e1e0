#include "kerncat/variable_blur.hpp"

#include <algorithm>

#include "blur_taps.hpp"
#include "kerncat/builtin.hpp"
#include "kerncat/internal/fail.hpp"

namespace kerncat {

VariableBlur::VariableBlur(const Pipeline& pipeline, const Program& program) {
  const auto& steps = pipeline.steps();
  if (const auto count = std::ranges::count(steps, "blur", &Step::operation); count != 1) {
    refuse("to vary sigma, a pipeline needs one blur step, got {}", count);
  }
  const Step& step = *std::ranges::find(steps, "blur", &Step::operation);
  const Arguments arguments = builtin_catalog().find_operation("blur")->bind(step.keys);
  if (arguments.has("like")) refuse("sigma cannot vary in a blur that is like={}", arguments.text("like"));
  radius_ = blur_taps_of(arguments, DType::f32).weights.size() / 2;
  if (radius_ > max_radius) refuse("sigma can vary up to a radius of {}, got {}", max_radius, radius_);
  sigma_ = arguments.has("sigma") ? arguments.real("sigma") : static_cast<double>(radius_) / 3;

  // A stage of the step may instead filter for a `box` beside it, or only turn the image.
  Storage storage{};
  const auto prepared = std::as_bytes(taps(sigma_, storage));
  for (std::size_t stage = 0; stage < program.stages.size(); ++stage) {
    const auto& [query, resolution, names, split] = program.stages[stage];
    if (!resolution || radius_ == 0 || std::ranges::count(names, "blur") == 0) continue;
    const std::vector<Binding>& bindings = resolution.plan->bindings;
    for (std::size_t binding = 0; binding < bindings.size(); ++binding) {
      const Operand& operand = bindings[binding].operand;
      if (operand.name == "taps" && operand.data && std::ranges::equal(*operand.data, prepared)) {
        tables_.push_back({stage, binding});
      }
    }
  }
  if (tables_.empty()) refuse("a blur with sigma={} changes nothing, so prepare it with the largest sigma", sigma_);
}

double VariableBlur::largest_sigma() const { return std::max(sigma_, static_cast<double>(radius_) / 3); }

std::span<const float> VariableBlur::taps(double sigma, Storage& storage) const {
  if (!(sigma >= 0 && sigma <= largest_sigma())) {
    refuse("sigma must be from 0 to {}, for which the blur was prepared; got {}", largest_sigma(), sigma);
  }
  std::array<double, std::tuple_size_v<Storage>> exact;  // NOLINT(*-member-init): only what is filled in is read.
  const std::span weights(exact.data(), 2 * radius_ + 1);
  fill_gaussian(weights, sigma);
  std::ranges::transform(weights, storage.begin(), [](double weight) { return static_cast<float>(weight); });
  return {storage.data(), weights.size()};
}

}  // namespace kerncat
