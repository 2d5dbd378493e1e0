// Crop, pad, flip, depth to space and its inverse.
#include <cmath>

#include "reference/field.hpp"

namespace kerncat::reference {
namespace {

constexpr std::array<std::string_view, 3> corner_keys{"x", "y", "z"};

/// A crop, or a pad, which is a crop that starts outside.
Field window(const Field& source, Keys& keys) {
  const std::vector<double> size = keys.numbers("size");
  Field result = source;
  Extents start{};
  for (std::size_t i = 0; i < size_axes.size(); ++i) {
    const Axis axis = size_axes.at(i);
    if (i < size.size()) result.set_extent(axis, std::llround(size[i]));
    const double half_spare = static_cast<double>(source.extents[axis] - result.extents[axis]) / 2;
    start[axis] = std::llround(half_spare < 0 ? std::ceil(half_spare) : std::nearbyint(half_spare));
    if (keys.has(corner_keys.at(i))) {
      const std::int64_t corner = std::stoll(keys.text(corner_keys.at(i)));
      start[axis] = keys.operation() == "pad" ? -corner : corner - source.mins[axis];
    }
    if (start[axis] != 0) result.mins[axis] = 0;
  }
  result.at = [source, start, fill = keys.numbers("fill")](Extents index) {
    for (const Axis axis : size_axes) {
      index[axis] += start[axis];
      if (index[axis] < 0 || index[axis] >= source.extents[axis]) return Estimate::in_f32(for_channel(fill, index));
    }
    return source.at(index);
  };
  return result;
}

Field flip(const Field& source, Keys& keys) {
  Field result = source;
  result.at = [source, letters = keys.text("axis", "x")](Extents index) {
    for (const char letter : letters) {
      const Axis axis = size_axes.at(letter - 'x');
      index[axis] = source.extents[axis] - 1 - index[axis];
    }
    return source.at(index);
  };
  return result;
}

/// How the deep array's channels map to the wide array's. The four channels of a packed pixel move as one.
struct Shuffle {
  std::int64_t block;
  bool is_crd;
  std::int64_t unit;
  std::int64_t wide_channels;  ///< In units.

  [[nodiscard]] Extents deep_index(Extents index) const {
    const std::int64_t c = index[Axis::c] / unit;
    const std::int64_t cell = index[Axis::y] % block * block + index[Axis::x] % block;
    const std::int64_t k = is_crd ? c * block * block + cell : cell * wide_channels + c;
    index[Axis::c] = k * unit + index[Axis::c] % unit;
    index[Axis::y] /= block;
    index[Axis::x] /= block;
    return index;
  }

  [[nodiscard]] Extents wide_index(Extents index) const {
    const std::int64_t k = index[Axis::c] / unit;
    const std::int64_t cell = is_crd ? k % (block * block) : k / wide_channels;
    const std::int64_t c = is_crd ? k / (block * block) : k % wide_channels;
    index[Axis::c] = c * unit + index[Axis::c] % unit;
    index[Axis::y] = index[Axis::y] * block + cell / block;
    index[Axis::x] = index[Axis::x] * block + cell % block;
    return index;
  }
};

Field shuffled(const Field& source, Keys& keys) {
  const bool widens = keys.operation() == "depth_to_space";
  const std::int64_t block = std::llround(keys.number("block"));
  Field result = source;
  const std::int64_t channels = source.extents[Axis::c];
  result.set_extent(Axis::c, widens ? channels / (block * block) : channels * block * block);
  for (const Axis axis : {Axis::y, Axis::x}) {
    result.set_extent(axis, widens ? source.extents[axis] * block : source.extents[axis] / block);
  }
  result.straight_alpha = source.straight_alpha && block == 1;

  const std::int64_t unit = source.dtype == DType::u32 ? 4 : 1;
  const Shuffle shuffle{block, keys.text("order") == "crd", unit, (widens ? result : source).extents[Axis::c] / unit};
  result.at = [source, shuffle, widens](const Extents& index) {
    return source.at(widens ? shuffle.deep_index(index) : shuffle.wide_index(index));
  };
  return result;
}

}  // namespace

std::optional<Field> apply_move(const Field& source, Keys& keys) {
  const std::string& name = keys.operation();
  if (name == "crop" || name == "pad") return window(source, keys);
  if (name == "flip") return flip(source, keys);
  if (name == "depth_to_space" || name == "space_to_depth") return shuffled(source, keys);
  return std::nullopt;
}

}  // namespace kerncat::reference
