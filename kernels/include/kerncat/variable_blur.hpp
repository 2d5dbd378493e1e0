#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "kerncat/program.hpp"

namespace kerncat {

/// The `blur` step of a program, whose sigma changes with its tables alone: kernels are specialized for the radius, and
/// read the taps from memory. Immutable, so safe to share.
class VariableBlur {
 public:
  static constexpr std::size_t max_radius = 1024;
  using Storage = std::array<float, 2 * max_radius + 1>;

  /// A binding of a stage's plan.
  struct Table {
    std::size_t stage = 0;
    std::size_t binding = 0;
  };

  /// `program` is that of `pipeline`. Throws unless it has one `blur` step, which is not `like` a tool and has a radius
  /// from 1 to `max_radius`.
  VariableBlur(const Pipeline& pipeline, const Program& program);

  /// Those that hold the taps. There are several if the step is split.
  [[nodiscard]] std::span<const Table> tables() const { return tables_; }

  [[nodiscard]] double prepared_sigma() const { return sigma_; }
  [[nodiscard]] double largest_sigma() const;

  /// What each table must hold, as it would for a step with this sigma and the prepared radius. It allocates nothing,
  /// unless it throws for a sigma that is not from 0 to the largest.
  [[nodiscard]] std::span<const float> taps(double sigma, Storage& storage) const;

 private:
  std::size_t radius_ = 0;
  double sigma_ = 0;
  std::vector<Table> tables_;
};

}  // namespace kerncat
