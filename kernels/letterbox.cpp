#include "kerncat/letterbox.hpp"

#include <algorithm>

#include "kerncat/internal/fail.hpp"
#include "kerncat/view.hpp"

namespace kerncat {
namespace {

/// `length · to / from`, rounded half to even, and at least 1. Integers keep a tie exact.
std::int64_t scaled(std::int64_t length, std::int64_t to, std::int64_t from) {
  const std::int64_t whole = length * to / from;
  const std::int64_t twice_rest = 2 * (length * to % from);
  return std::max<std::int64_t>(whole + (twice_rest + whole % 2 > from ? 1 : 0), 1);
}

}  // namespace

Letterbox Letterbox::fit(std::int64_t source_width, std::int64_t source_height, std::int64_t canvas_width,
                         std::int64_t canvas_height) {
  for (const std::int64_t length : {source_width, source_height, canvas_width, canvas_height}) {
    if (length < 1 || length > max_extent)
      refuse("letterbox: a length must be from 1 to {}, got {}", max_extent, length);
  }
  const bool fills_width = canvas_width * source_height <= canvas_height * source_width;
  const std::int64_t width = fills_width ? canvas_width : scaled(source_width, canvas_height, source_height);
  const std::int64_t height = fills_width ? scaled(source_height, canvas_width, source_width) : canvas_height;
  return {source_width, source_height, width, height, (canvas_width - width) / 2, (canvas_height - height) / 2};
}

std::string Letterbox::text() const {
  return fmt::format("{}x{} to {}x{} at x={} y={}, scale {},{}", source_width, source_height, width, height, left, top,
                     scale_x(), scale_y());
}

}  // namespace kerncat
