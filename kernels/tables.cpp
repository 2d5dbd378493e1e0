#include "tables.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/integer.hpp"

namespace kerncat {
namespace {

std::span<const double> weights_of(const AxisTable& table, std::int64_t o) {
  return std::span(table.weights).subspan(o * table.taps, table.taps);
}

/// A table whose output o is `table`'s output `pick(o)`, or weighs nothing where there is none such.
AxisTable picked(const AxisTable& table, std::int64_t count, auto pick) {
  if (count > max_table_weights / table.taps) refuse("a resize of {} outputs has too many weights", count);
  AxisTable result{.taps = table.taps, .weights = std::vector<double>(count * table.taps), .inside_end = count};
  result.first.reserve(count);
  for (std::int64_t o = 0; o < count; ++o) {
    const std::int64_t nearest = std::clamp<std::int64_t>(pick(o), 0, table.size() - 1);
    result.first.push_back(table.first[nearest]);
    if (nearest == pick(o)) std::ranges::copy(weights_of(table, nearest), result.weights.begin() + o * table.taps);
  }
  return result;
}

Bytes packed(const AxisTable& table, Arithmetic arithmetic, std::int64_t step) {
  const std::int64_t pitch = arithmetic == Arithmetic::copy ? 0 : pitch_of(table);
  Bytes words;
  words.reserve(4 * table.size() * (pitch + 1));
  for (std::int64_t start = 0; start < pitch; start += step) {
    for (std::int64_t o = 0; o < table.size(); ++o) {
      for (std::int64_t k = start; k < start + step; ++k) append_weight(words, k < table.taps ? weights_of(table, o)[k] : 0, arithmetic);
    }
  }
  for (const std::int32_t first : table.first) append(words, first);
  return words;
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

void append_weight(Bytes& bytes, double weight, Arithmetic arithmetic) {
  append(bytes, arithmetic == Arithmetic::real ? std::bit_cast<std::int32_t>(static_cast<float>(weight))
                                               : static_cast<std::int32_t>(weight));
}

Operand table_operand(std::string name, DType dtype, Bytes words) {
  const View view = View::dense(dtype, Layout::w, {static_cast<std::int64_t>(words.size() / 4)});
  return {.name = std::move(name), .view = view, .data = std::make_shared<const Bytes>(std::move(words))};
}

AxisTable sliced(const AxisTable& table, std::int64_t start, std::int64_t count) {
  return picked(table, count, [&](std::int64_t o) { return o + start; });
}

AxisTable reversed(const AxisTable& table) {
  return picked(table, table.size(), [&](std::int64_t o) { return table.size() - 1 - o; });
}

AxisTable for_flipped_source(AxisTable table, std::int64_t length) {
  for (std::int64_t o = 0; o < table.size(); ++o) {
    table.first[o] = static_cast<std::int32_t>(length - table.taps - table.first[o]);
    std::ranges::reverse(std::span(table.weights).subspan(o * table.taps, table.taps));
  }
  return table;
}

AxisTable widened(const AxisTable& table, std::int64_t taps, std::int64_t length) {
  AxisTable result{.taps = taps, .first = table.first, .weights = std::vector<double>(table.size() * taps)};
  for (std::int64_t o = 0; o < table.size(); ++o) {
    result.first[o] = static_cast<std::int32_t>(std::min<std::int64_t>(table.first[o], length - taps));
    std::ranges::copy(weights_of(table, o), result.weights.begin() + o * taps + (table.first[o] - result.first[o]));
  }
  return result;
}

bool is_identity(const AxisTable& table, std::int64_t length, Arithmetic arithmetic) {
  if (table.taps != 1 || table.size() != length) return false;
  const AxisTable identity = AxisTable::identity(length, arithmetic);
  return table.first == identity.first && table.weights == identity.weights;
}

bool is_mean(std::span<const double> weights) {
  return std::ranges::min(weights) >= 0 && std::accumulate(weights.begin(), weights.end(), 0.0) <= 1 + 1e-9;
}

std::int64_t pitch_of(const AxisTable& table) { return table.taps <= 2 ? 2 : round_up(table.taps, 4); }

Bytes pack(const AxisTable& table, Arithmetic arithmetic) { return packed(table, arithmetic, pitch_of(table)); }

Bytes pack_by_steps(const AxisTable& table, Arithmetic arithmetic) {
  return packed(table, arithmetic, std::min<std::int64_t>(pitch_of(table), 4));
}

void attach_table(Query& query, std::string_view axis, const AxisTable& table, Arithmetic arithmetic) {
  const auto named = [&](std::string_view what) { return fmt::format("{}_{}", axis, what); };
  query.extras.push_back(table_operand(named("table"), DType::s32, pack(table, arithmetic)));
  const bool rises = std::ranges::is_sorted(table.first);
  const Slope slope = slope_of(table.first);
  query.facts[named("taps")] = table.taps;
  query.facts[named("pitch")] = arithmetic == Arithmetic::copy ? 0 : pitch_of(table);
  query.facts[named("order")] = std::int64_t{rises ? 1 : std::ranges::is_sorted(table.first, std::greater{}) ? -1 : 0};
  query.facts[named("step")] = slope.step;
  query.facts[named("slack")] = slope.slack;
}

}  // namespace kerncat
