#include "row_stream.hpp"

#include <algorithm>
#include <limits>

#include "tables.hpp"

namespace kerncat {
namespace {

constexpr int max_live = 8;
constexpr int band_rows = 4;
constexpr std::int64_t words_per_turn = 4;

/// The source rows with a weight in one output. Empty in padding.
struct Support {
  std::int32_t begin = std::numeric_limits<std::int32_t>::max();
  std::int32_t end = 0;
};

Support support_of(const AxisTable& table, std::int64_t o) {
  const double* weights = &table.weights[o * table.taps];
  std::int32_t begin = 0;
  auto end = static_cast<std::int32_t>(table.taps);
  while (end > 0 && weights[end - 1] == 0) --end;
  if (end == 0) return {};
  while (weights[begin] == 0) ++begin;
  return {table.first[o] + begin, table.first[o] + end};
}

std::int32_t rows_from(std::int32_t begin, std::int32_t end, std::int32_t multiple) {
  return end > begin ? (end - begin + multiple - 1) / multiple * multiple : 0;
}

std::int64_t words_for(std::span<const Turn> turns, int weights) {
  std::int64_t count = 0;
  for (const Turn& turn : turns) count += words_per_turn + std::int64_t{weights} * turn.rows;
  return count;
}

struct TurnShape {
  int outputs;   ///< Rows that a turn completes.
  int weights;   ///< For each source row: one in the turn's first output, and in each after it.
  int weighted;  ///< How many of those can be other than zero.
};

std::int32_t append_turns(Bytes& bytes, const AxisTable& table, std::span<const Turn> turns, TurnShape shape,
                          Arithmetic arithmetic) {
  const Words words(bytes, words_for(turns, shape.weights));
  std::int64_t at = words_per_turn * std::ssize(turns);
  for (std::int64_t t = 0; t < std::ssize(turns); ++t) {
    const auto [first_row, rows, lead] = turns[t];
    for (std::int64_t i = 0; const std::int32_t word : {first_row, rows, static_cast<std::int32_t>(4 * at), lead}) {
      words.set(words_per_turn * t + i++, word);
    }
    const std::int64_t o = t * shape.outputs;
    for (std::int64_t ahead = 0; ahead < std::min<std::int64_t>(shape.weighted, table.size() - o); ++ahead) {
      const std::int64_t passed = std::int64_t{first_row} - table.first[o + ahead];  // Taps before the turn's rows.
      const std::int64_t end = std::min<std::int64_t>(rows, table.taps - passed);
      const double* weights = &table.weights[(o + ahead) * table.taps];
      for (std::int64_t j = std::max<std::int64_t>(-passed, 0); j < end; ++j) {
        words.set_weight(at + j * shape.weights + ahead, weights[passed + j], arithmetic);
      }
    }
    at += std::int64_t{shape.weights} * rows;
  }
  return words.start();
}

}  // namespace

RowStream::RowStream(const AxisTable& table) : table_(&table) {
  std::vector<Support> supports;
  supports.reserve(table.first.size());
  turns_.reserve(table.first.size());
  std::int64_t window_rows = 0;
  for (std::int64_t o = 0; o < table.size(); ++o) {
    const auto [begin, end] = supports.emplace_back(support_of(table, o));
    window_rows += turns_.emplace_back(Turn{.first_row = begin, .rows = rows_from(begin, end, 2)}).rows;
  }
  if (table.taps <= 2) return;

  // From here on, `begin` is the first row that this output or any later one needs.
  for (std::int64_t o = table.size() - 2; o >= 0; --o)
    supports[o].begin = std::min(supports[o].begin, supports[o + 1].begin);
  std::vector<Turn> streamed;
  streamed.reserve(supports.size());
  std::int64_t streamed_rows = 0;
  std::int32_t next_row = 0;
  std::int32_t opening_turn = 0;
  std::int32_t most_lead = 0;
  for (const auto [begin, end] : supports) {
    Turn& turn = streamed.emplace_back(Turn{.first_row = std::max(next_row, begin)});
    turn.rows = rows_from(turn.first_row, end, 2);
    next_row = turn.first_row + turn.rows;
    streamed_rows += turn.rows;
    const auto o = static_cast<std::int32_t>(streamed.size() - 1);
    while (opening_turn < o && streamed[opening_turn].first_row + streamed[opening_turn].rows <= begin) ++opening_turn;
    turn.lead = o - opening_turn;
    most_lead = std::max(most_lead, turn.lead);
  }
  if (most_lead == 0 || most_lead >= max_live || 5 * streamed_rows > 4 * window_rows) return;
  turns_ = std::move(streamed);
  live_ = most_lead < 4 ? 4 : max_live;
}

bool RowStream::starts_even() const {
  return std::ranges::all_of(turns_, [](const Turn& turn) { return turn.rows == 0 || turn.first_row % 2 == 0; });
}

std::int64_t RowStream::word_count(int live) const { return words_for(turns_, live); }

std::int32_t RowStream::append_to(Bytes& bytes, int live, Arithmetic arithmetic) const {
  return append_turns(bytes, *table_, turns_, {.outputs = 1, .weights = live, .weighted = live_}, arithmetic);
}

std::int32_t append_bands(Bytes& bytes, const AxisTable& table, Arithmetic arithmetic) {
  std::vector<Turn> turns;
  for (std::int64_t top = 0; top < table.size(); top += band_rows) {
    Support band;
    for (std::int64_t o = top; o < std::min(top + band_rows, table.size()); ++o) {
      const auto [begin, end] = support_of(table, o);
      band = {std::min(band.begin, begin), std::max(band.end, end)};
    }
    turns.push_back({.first_row = band.begin, .rows = rows_from(band.begin, band.end, 4)});
  }
  return append_turns(bytes, table, turns, {band_rows, band_rows, band_rows}, arithmetic);
}

}  // namespace kerncat
