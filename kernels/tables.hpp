#pragma once

#include <bit>
#include <cstring>
#include <span>
#include <string>

#include "kerncat/query.hpp"
#include "resampling.hpp"

namespace kerncat {

/// Appends a value as a shader reads it.
template <class T>
void append(Bytes& bytes, const T& value) {
  bytes.resize(bytes.size() + sizeof(T));
  std::memcpy(bytes.data() + bytes.size() - sizeof(T), &value, sizeof(T));
}

/// Writes 32-bit words into room that it adds to a table, where they start as zero.
class Words {
 public:
  /// The room starts at a multiple of 16 bytes.
  Words(Bytes& bytes, std::int64_t count);

  /// Bytes from the start of the table.
  [[nodiscard]] std::int32_t start() const { return start_; }

  void set(std::int64_t index, std::int32_t word) const { std::memcpy(first_ + 4 * index, &word, 4); }
  void set_weight(std::int64_t index, double weight, Arithmetic arithmetic) const {
    set(index, arithmetic == Arithmetic::real ? std::bit_cast<std::int32_t>(static_cast<float>(weight))
                                              : static_cast<std::int32_t>(weight));
  }

 private:
  std::int32_t start_;
  std::byte* first_;
};

/// An operand of 32-bit words that the launcher uploads.
[[nodiscard]] Operand table_operand(std::string name, DType dtype, Bytes words);

/// Outputs `start` to `start + count`. Any that the table lacks weigh nothing, and read where its nearest output does.
[[nodiscard]] AxisTable sliced(AxisTable table, std::int64_t start, std::int64_t count);

/// The outputs in reverse order.
[[nodiscard]] AxisTable reversed(AxisTable table);

/// The same outputs from a source of `length` that is flipped.
[[nodiscard]] AxisTable for_flipped_source(AxisTable table, std::int64_t length);

[[nodiscard]] bool is_identity(const AxisTable& table, std::int64_t length, Arithmetic arithmetic);

/// Whether a weighted sum stays between 0 and the largest value summed.
[[nodiscard]] bool is_mean(std::span<const double> weights);

/// Whether every output is such a sum.
[[nodiscard]] bool takes_means(const AxisTable& table);

/// The taps, rounded up to whole vectors.
[[nodiscard]] std::int64_t pitch_of(const AxisTable& table);

/// Appends the table as shaders/include/kerncat/taps.glsl reads it, and returns where it starts.
std::int32_t append_table(Bytes& bytes, const AxisTable& table, Arithmetic arithmetic);

/// The same as streams.glsl reads it, by steps: four weights of every output, then the next four. Windows widen to
/// `pitch` taps, and stay inside a source of `width` unless that is less than `pitch`.
std::int32_t append_steps(Bytes& bytes, const AxisTable& table, Arithmetic arithmetic, std::int64_t pitch,
                          std::int64_t width);

/// Gives a query the packed table as the extra `<axis>_table`, and facts about it:
/// - `<axis>_taps` and `<axis>_pitch`: weights for each output, and the same with padding.
/// - `<axis>_order`: 1 if windows never move back, -1 if they never move forward, else 0.
/// - `<axis>_step` and `<axis>_slack`: windows n outputs apart start at most n · step + slack apart.
void attach_table(Query& query, std::string_view axis, const AxisTable& table, Arithmetic arithmetic);

}  // namespace kerncat
