#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>

#include "support/test_device.hpp"

// How many random cases the tests draw, and which:
//   KERNCAT_TEST_ROUNDS  multiplies their number; 1 by default, which suits a software device
//   KERNCAT_TEST_SEED    draws other ones; 0 by default

namespace kerncat::test {

[[nodiscard]] inline int rounds() { return std::max(std::stoi("0" + environment("KERNCAT_TEST_ROUNDS")), 1); }

/// The same numbers from every standard library, which its distributions do not give.
class Random {
 public:
  explicit Random(const std::string& name, std::int64_t number = 0) {
    const std::string text = name + "/" + std::to_string(number) + "/" + environment("KERNCAT_TEST_SEED");
    std::seed_seq seed(text.begin(), text.end());
    engine_.seed(seed);
  }

  [[nodiscard]] std::uint64_t bits() { return engine_(); }

  /// Both ends are included.
  [[nodiscard]] std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(high - low + 1));
  }

  [[nodiscard]] double real(double low, double high) {
    return low + (high - low) * std::ldexp(static_cast<double>(bits() >> 11), -53);
  }

  /// With two decimals, to be readable in a failure.
  [[nodiscard]] double decimal(double low, double high) { return std::round(real(low, high) * 100) / 100; }

  [[nodiscard]] bool one_in(int count) { return between(1, count) == 1; }

  template <class T>
  [[nodiscard]] T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

  [[nodiscard]] auto pick(const auto& choices) { return choices[between(0, std::ssize(choices) - 1)]; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace kerncat::test
