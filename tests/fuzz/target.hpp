// What libFuzzer and the seeded tests share: for each parser, valid inputs and the properties that any input must keep.
#pragma once

#include <random>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace kerncat::fuzz {

using Texts = std::vector<std::string>;

struct Target {
  std::string_view name;
  Texts (*seeds)();

  /// Throws an Error for an input that the parser refuses, and a Violation if it accepts one wrongly.
  void (*check)(std::string_view input);

  /// Whether `check` passes. A refusal must be an Error whose message is fit to print; anything else escapes.
  [[nodiscard]] bool accepts(std::string_view input) const;
};

extern const Target cache_target, expression_target, manifest_target, npy_target, profile_target, query_target,
    record_target, steps_target;

[[nodiscard]] std::span<const Target* const> targets();

struct Violation : std::logic_error {
  using std::logic_error::logic_error;
};

void require(bool holds, std::string_view property);

/// Changes whole numbers, words and list items, taking new ones from `seeds`, so that most results get past the syntax.
[[nodiscard]] std::string mutated(std::string_view input, const Texts& seeds, std::mt19937& random);

}  // namespace kerncat::fuzz
