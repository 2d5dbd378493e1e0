#pragma once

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

void append_weight(Bytes& bytes, double weight, Arithmetic arithmetic);

/// An operand of 32-bit words that the launcher uploads.
[[nodiscard]] Operand table_operand(std::string name, DType dtype, Bytes words);

/// Outputs `start` to `start + count`. Any that the table lacks weigh nothing, and read where its nearest output does.
[[nodiscard]] AxisTable sliced(const AxisTable& table, std::int64_t start, std::int64_t count);

/// The outputs in reverse order.
[[nodiscard]] AxisTable reversed(const AxisTable& table);

/// The same outputs from a source of `length` that is flipped.
[[nodiscard]] AxisTable for_flipped_source(AxisTable table, std::int64_t length);

/// The same outputs from windows of more `taps`, which still lie inside a source of `length`.
[[nodiscard]] AxisTable widened(const AxisTable& table, std::int64_t taps, std::int64_t length);

[[nodiscard]] bool is_identity(const AxisTable& table, std::int64_t length, Arithmetic arithmetic);

/// Whether a weighted sum stays between 0 and the largest value summed.
[[nodiscard]] bool is_mean(std::span<const double> weights);

/// The taps, rounded up to whole vectors.
[[nodiscard]] std::int64_t pitch_of(const AxisTable& table);

/// The table as shaders/include/kerncat/taps.glsl reads it.
[[nodiscard]] Bytes pack(const AxisTable& table, Arithmetic arithmetic);

/// The same with the weights by steps, as streams.glsl reads them: four of every output, then the next four.
[[nodiscard]] Bytes pack_by_steps(const AxisTable& table, Arithmetic arithmetic);

/// Gives a query the packed table as the extra `<axis>_table`, and facts about it:
/// - `<axis>_taps` and `<axis>_pitch`: weights for each output, and the same with padding.
/// - `<axis>_order`: 1 if windows never move back, -1 if they never move forward, else 0.
/// - `<axis>_step` and `<axis>_slack`: windows n outputs apart start at most n · step + slack apart.
void attach_table(Query& query, std::string_view axis, const AxisTable& table, Arithmetic arithmetic);

}  // namespace kerncat
