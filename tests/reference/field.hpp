#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "reference/elements.hpp"
#include "reference/estimate.hpp"
#include "reference/keys.hpp"

// A step is a function from one field to the next. A new kind of input is a new way to make the first field, and a
// step that is made of others, as a letterbox is of a resize and a pad, calls theirs.

namespace kerncat::reference {

template <class T>
using ByIndex = std::function<T(const Extents&)>;

/// An array whose elements are worked out when they are asked for.
struct Field {
  Extents extents;
  Extents mins;              ///< The input's, until a step changes that axis.
  DType dtype = DType::f32;  ///< What a store would make of it; elements are not rounded to it.
  double full_scale = 1;
  bool straight_alpha = false;
  ByIndex<Estimate> at;

  void set_extent(Axis axis, std::int64_t extent) {
    if (extent != extents[axis]) mins[axis] = 0;
    extents[axis] = extent;
  }
};

/// Works each element out once: into a table while the array is small, and else only for those that are asked for.
template <class T>
[[nodiscard]] ByIndex<T> remembered(const Extents& extents, ByIndex<T> compute) {
  struct Memory {
    std::vector<std::optional<T>> table;
    std::unordered_map<std::int64_t, std::optional<T>> asked;
  };
  constexpr std::int64_t largest_table = 1 << 20;
  const auto memory = std::make_shared<Memory>();
  if (count_of(extents) <= largest_table) memory->table.resize(count_of(extents));
  return [memory, extents, compute = std::move(compute)](const Extents& index) {
    const std::int64_t number = number_of(index, extents);
    std::optional<T>& known = memory->table.empty() ? memory->asked[number] : memory->table[number];
    if (!known) known = compute(index);
    return *known;
  };
}

/// The spatial axes in the order of a `size`.
inline constexpr std::array size_axes{Axis::x, Axis::y, Axis::z};

/// The value for a channel, from a list that has one for each or one for all.
[[nodiscard]] inline double for_channel(const std::vector<double>& values, const Extents& index) {
  return values.at(values.size() == 1 ? 0 : index[Axis::c]);
}

/// The RGB of a frame whose planes are `inputs`, for a `yuv` step.
[[nodiscard]] Field decoded_yuv(std::span<const Field> inputs, Keys& keys);

// Each applies one family of steps, and gives nothing for any other. `held` is what the output held, if that is known.
[[nodiscard]] std::optional<Field> apply_filter(const Field& source, Keys& keys);
[[nodiscard]] std::optional<Field> apply_move(const Field& source, Keys& keys);
[[nodiscard]] std::optional<Field> apply_elementwise(const Field& source, Keys& keys, std::span<const Field> inputs,
                                                     const std::optional<Field>& held);

}  // namespace kerncat::reference
