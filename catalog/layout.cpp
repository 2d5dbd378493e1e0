#include "kerncat/layout.hpp"

#include <algorithm>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/text.hpp"

namespace kerncat {
namespace {

constexpr std::string_view letters = "ncdhw";

[[noreturn]] void refuse_layout(std::string_view name) {
  refuse(
      "unknown layout '{}': use distinct letters of n, c, d, h and w, such as hwc or nchw, or a blocked form such "
      "as nchwc4 (c4, c8 or c16)",
      printable(name));
}

}  // namespace

char letter_of(Axis axis) { return letters[static_cast<std::size_t>(axis)]; }

Layout Layout::parse(std::string_view name) {
  Layout layout({}, 0);
  std::string_view rest = name;
  for (const int block : {4, 8, 16}) {
    const std::string suffix = fmt::format("c{}", block);
    if (!name.ends_with(suffix)) continue;
    rest.remove_suffix(suffix.size());
    layout.block_ = static_cast<std::uint8_t>(block);
  }
  for (const char letter : rest) {
    const std::size_t index = letters.find(letter);
    if (index == std::string_view::npos || layout.has(all_axes[index])) refuse_layout(name);
    layout.axes_[layout.rank_++] = all_axes[index];
  }
  if (layout.rank_ == 0 || (layout.block_ > 1 && !layout.has(Axis::c))) refuse_layout(name);
  return layout;
}

std::string Layout::name() const {
  std::string text;
  for (const Axis axis : axes()) text += letter_of(axis);
  return block_ > 1 ? fmt::format("{}c{}", text, block()) : text;
}

bool Layout::has(Axis axis) const { return std::ranges::find(axes(), axis) != axes().end(); }

Layout Layout::with(Axis axis) const {
  if (has(axis)) return *this;
  const auto lies_inside = [&](Axis other) { return axis == Axis::n || (axis != Axis::c && other > axis); };
  const auto place = std::ranges::find_if(axes(), lies_inside) - axes().begin();
  std::string text = blocked_by(1).name();
  return parse(text.insert(static_cast<std::size_t>(place), 1, letter_of(axis))).blocked_by(block_);
}

Layout Layout::blocked_by(int block) const {
  if (block != 1 && block != 4 && block != 8 && block != 16) refuse("a channel block is 4, 8 or 16, got {}", block);
  Layout layout = block > 1 ? with(Axis::c) : *this;
  layout.block_ = static_cast<std::uint8_t>(block);
  return layout;
}

}  // namespace kerncat
