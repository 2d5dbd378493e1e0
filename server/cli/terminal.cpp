#include "terminal.hpp"

#include <algorithm>
#include <cstdio>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/text.hpp"

namespace kerncat::cli {
namespace {

bool write_lines(std::FILE* stream, std::string_view text) {
  std::string lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    lines += printable(line, lines.max_size()) + '\n';
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return std::fputs(lines.c_str(), stream) >= 0 && std::fflush(stream) == 0;
}

/// The characters in UTF-8 text.
std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; }));
}

}  // namespace

void print(std::string_view text) {
  if (!write_lines(stdout, text)) fail(ErrorCode::io, "cannot write to standard output");
}

void note(std::string_view text) { write_lines(stderr, text); }

void Table::add(std::vector<std::string> row) {
  row.resize(alignment_.size());
  for (std::string& cell : row) cell = printable(cell, cell.max_size());
  rows_.push_back(std::move(row));
}

std::string Table::text(std::string_view indent) const {
  std::vector<std::size_t> widths(alignment_.size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string result;
  for (const auto& row : rows_) {
    result += indent;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i]), ' ');
      result += (alignment_[i] == '>' ? padding + row[i] : row[i] + padding) + "  ";
    }
    result.erase(result.find_last_not_of(' ') + 1);
    result += '\n';
  }
  return result;
}

}  // namespace kerncat::cli
