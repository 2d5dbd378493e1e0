#include "tables.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/integer.hpp"
#include "resampling_table.hpp"

namespace kerncat {
namespace {

/// Shaders index tables in 32 bits.
constexpr std::int64_t max_table_bytes = std::int64_t{2047} << 20;

std::span<const double> weights_of(const AxisTable& table, std::int64_t o) {
  return std::span(table.weights).subspan(o * table.taps, table.taps);
}

void reverse_each_window(AxisTable& table) {
  for (std::int64_t o = 0; o < table.size(); ++o)
    std::ranges::reverse(std::span(table.weights).subspan(o * table.taps, table.taps));
}

struct Slope {
  double step = 0;
  double slack = 0;
};

/// For windows that move one way. The step leaves out outputs that only pad, whose windows stand still.
Slope slope_of(const std::vector<std::int32_t>& first) {
  const auto begin = std::ranges::adjacent_find(first, std::not_equal_to{});
  if (begin == first.end()) return {};
  const auto end = std::adjacent_find(first.rbegin(), first.rend(), std::not_equal_to{}).base();
  Slope slope{.step = std::abs(first.back() - first.front()) / static_cast<double>(end - begin - 1)};
  double lowest = 0;
  for (std::size_t o = 0; o < first.size(); ++o) {
    const double lead = std::abs(first[o] - first.front()) - static_cast<double>(o) * slope.step;
    lowest = std::min(lowest, lead);
    slope.slack = std::max(slope.slack, lead - lowest);
  }
  return slope;
}

}  // namespace

Words::Words(Bytes& bytes, std::int64_t count) : start_(static_cast<std::int32_t>(round_up(std::ssize(bytes), 16))) {
  if (count > (max_table_bytes - start_) / 4)
    refuse("the weights for one dispatch pass {} MiB: use smaller sizes or fewer images", max_table_bytes >> 20);
  bytes.resize(static_cast<std::size_t>(start_ + 4 * count));
  first_ = bytes.data() + start_;
}

Operand table_operand(std::string name, DType dtype, Bytes words) {
  const View view = View::dense(dtype, Layout::w, {static_cast<std::int64_t>(words.size() / 4)});
  return {.name = std::move(name), .view = view, .data = std::make_shared<const Bytes>(std::move(words))};
}

AxisTable sliced(AxisTable table, std::int64_t start, std::int64_t count) {
  if (count > max_table_weights / table.taps) refuse("a resize of {} outputs has too many weights", count);
  const std::int64_t begin = std::clamp<std::int64_t>(start, 0, table.size());
  const std::int64_t end = std::clamp(start + count, begin, table.size());
  const std::int64_t before = std::clamp<std::int64_t>(-start, 0, count);
  const auto cut = [&](auto& values, std::int64_t width, auto in_front, auto behind) {
    values.resize(end * width);
    values.erase(values.begin(), values.begin() + begin * width);
    values.insert(values.begin(), before * width, in_front);
    values.resize(count * width, behind);
  };
  cut(table.first, 1, table.first.front(), table.first.back());
  cut(table.weights, table.taps, 0.0, 0.0);
  table.inside_begin = 0;
  table.inside_end = count;
  return table;
}

AxisTable reversed(AxisTable table) {
  std::ranges::reverse(table.first);
  std::ranges::reverse(table.weights);
  reverse_each_window(table);
  return table;
}

AxisTable for_flipped_source(AxisTable table, std::int64_t length) {
  for (std::int32_t& first : table.first) first = static_cast<std::int32_t>(length - table.taps - first);
  reverse_each_window(table);
  return table;
}

bool is_identity(const AxisTable& table, std::int64_t length, Arithmetic arithmetic) {
  return table.taps == 1 && std::ranges::equal(table.first, std::views::iota(std::int64_t{0}, length)) &&
         std::ranges::count(table.weights, unit_of(arithmetic)) == length;
}

bool is_mean(std::span<const double> weights) {
  return std::ranges::min(weights) >= 0 && std::accumulate(weights.begin(), weights.end(), 0.0) <= 1 + 1e-9;
}

bool takes_means(const AxisTable& table) {
  for (std::int64_t o = 0; o < table.size(); ++o) {
    if (!is_mean(weights_of(table, o))) return false;
  }
  return true;
}

std::int64_t pitch_of(const AxisTable& table) { return table.taps <= 2 ? 2 : round_up(table.taps, 4); }

std::int32_t append_table(Bytes& bytes, const AxisTable& table, Arithmetic arithmetic) {
  const std::int64_t pitch = arithmetic == Arithmetic::copy ? 0 : pitch_of(table);
  const std::int64_t outputs = table.size();
  const Words words(bytes, outputs * (pitch + 1));
  for (std::int64_t o = 0; o < outputs; ++o) {
    const std::span<const double> weights = weights_of(table, o);
    for (std::int64_t k = 0; k < std::min(std::ssize(weights), pitch); ++k)
      words.set_weight(o * pitch + k, weights[k], arithmetic);
    words.set(outputs * pitch + o, table.first[o]);
  }
  return words.start();
}

std::int32_t append_steps(Bytes& bytes, const AxisTable& table, Arithmetic arithmetic, std::int64_t pitch,
                          std::int64_t width) {
  const std::int64_t step = std::min<std::int64_t>(pitch, 4);
  const std::int64_t outputs = table.size();
  const Words words(bytes, outputs * (pitch + 1));
  for (std::int64_t o = 0; o < outputs; ++o) {
    const std::int64_t first = std::clamp<std::int64_t>(width - pitch, 0, table.first[o]);
    for (std::int64_t k = table.first[o] - first; const double weight : weights_of(table, o)) {
      const std::int64_t in_step = k & (step - 1);
      words.set_weight((k++ - in_step) * outputs + o * step + in_step, weight, arithmetic);
    }
    words.set(outputs * pitch + o, static_cast<std::int32_t>(first));
  }
  return words.start();
}

void attach_table(Query& query, std::string_view axis, const AxisTable& table, Arithmetic arithmetic) {
  const auto named = [&](std::string_view what) { return fmt::format("{}_{}", axis, what); };
  Bytes words;
  append_table(words, table, arithmetic);
  query.extras.push_back(table_operand(named("table"), DType::s32, std::move(words)));
  const bool rises = std::ranges::is_sorted(table.first);
  const Slope slope = slope_of(table.first);
  query.facts[named("taps")] = table.taps;
  query.facts[named("pitch")] = arithmetic == Arithmetic::copy ? 0 : pitch_of(table);
  query.facts[named("order")] = std::int64_t{rises ? 1 : std::ranges::is_sorted(table.first, std::greater{}) ? -1 : 0};
  query.facts[named("step")] = slope.step;
  query.facts[named("slack")] = slope.slack;
}

}  // namespace kerncat
