#include "row_stream.hpp"

#include <algorithm>
#include <limits>

#include "kerncat/internal/integer.hpp"
#include "tables.hpp"

namespace kerncat {
namespace {

constexpr int max_live = 8;

/// The source rows with a weight in one output. Empty in padding.
struct Support {
  std::int32_t begin = std::numeric_limits<std::int32_t>::max();
  std::int32_t end = 0;
};

double weight_at(const AxisTable& table, std::int64_t o, std::int64_t row) {
  const std::int64_t k = row - table.first[o];
  return k >= 0 && k < table.taps ? table.weights[o * table.taps + k] : 0;
}

Support support_of(const AxisTable& table, std::int64_t o) {
  Support support;
  for (std::int32_t row = table.first[o]; row < table.first[o] + table.taps; ++row) {
    if (weight_at(table, o, row) != 0) support = {std::min(support.begin, row), row + 1};
  }
  return support;
}

std::int32_t pairs_from(std::int32_t begin, std::int32_t end) {
  return end > begin ? static_cast<std::int32_t>(round_up(end - begin, 2)) : 0;
}

}  // namespace

RowStream::RowStream(const AxisTable& table) : table_(&table) {
  std::vector<Support> supports;
  std::int64_t window_rows = 0;
  for (std::int64_t o = 0; o < table.size(); ++o) {
    const auto [begin, end] = supports.emplace_back(support_of(table, o));
    window_rows += turns_.emplace_back(Turn{.first_row = begin, .rows = pairs_from(begin, end)}).rows;
  }
  if (table.taps <= 2) return;

  // From here on, `begin` is the first row that this output or any later one needs.
  for (std::int64_t o = table.size() - 2; o >= 0; --o)
    supports[o].begin = std::min(supports[o].begin, supports[o + 1].begin);
  std::vector<Turn> streamed;
  std::int64_t streamed_rows = 0;
  std::int32_t next_row = 0;
  std::int32_t opening_turn = 0;
  std::int32_t most_lead = 0;
  for (const auto [begin, end] : supports) {
    Turn& turn = streamed.emplace_back(Turn{.first_row = std::max(next_row, begin)});
    turn.rows = pairs_from(turn.first_row, end);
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

Bytes RowStream::pack(int live, Arithmetic arithmetic) const {
  Bytes words;
  auto at = static_cast<std::int32_t>(turns_.size() * sizeof(Turn));
  for (Turn turn : turns_) {
    turn.weights = at;
    append(words, turn);
    at += 4 * live * turn.rows;
  }
  words.reserve(at);
  for (std::int64_t o = 0; o < std::ssize(turns_); ++o) {
    for (std::int32_t j = 0; j < turns_[o].rows; ++j) {
      for (int ahead = 0; ahead < live; ++ahead) {
        const bool is_open = ahead < live_ && o + ahead < table_->size();
        append_weight(words, is_open ? weight_at(*table_, o + ahead, turns_[o].first_row + j) : 0, arithmetic);
      }
    }
  }
  return words;
}

}  // namespace kerncat
