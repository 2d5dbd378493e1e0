#pragma once

#include <cstdint>
#include <vector>

#include "kerncat/query.hpp"
#include "resampling.hpp"

namespace kerncat {

/// As in shaders/include/kerncat/streams.glsl, less the place of its weights.
struct Turn {
  std::int32_t first_row = 0;
  std::int32_t rows = 0;
  std::int32_t lead = 0;
};

/// A vertical table turned inside out for shaders/resize/stream.comp: each output row takes the next few source rows,
/// and each of those carries its weight in that output and the ones after. No source row is then filtered twice.
/// Where that saves nothing, or too many outputs would be open at once, each output row takes its own window.
class RowStream {
 public:
  /// The table must outlive the stream.
  explicit RowStream(const AxisTable& table);

  /// How many output rows the kernel must hold open: 1, 4 or 8.
  [[nodiscard]] int live() const { return live_; }

  /// Whether each turn that takes any source rows starts at an even one.
  [[nodiscard]] bool starts_even() const;

  /// Appends a `Turn` for each output row, then the weights, for a kernel that holds `live` rows open: at least
  /// `live()`. Returns where they start.
  std::int32_t append_to(Bytes& bytes, int live, Arithmetic arithmetic) const;

  /// How many words that appends.
  [[nodiscard]] std::int64_t word_count(int live) const;

 private:
  const AxisTable* table_;
  std::vector<Turn> turns_;
  int live_ = 1;
};

/// Appends the same form for shaders/resize/shrink.comp: a turn for every four output rows, which holds all of their
/// source rows, in fours.
std::int32_t append_bands(Bytes& bytes, const AxisTable& table, Arithmetic arithmetic);

}  // namespace kerncat
