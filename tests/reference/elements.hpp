#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kerncat/view.hpp"

// Here a packed RGBA8 element always counts as four u8 channels, and indices start at 0 whatever a view's mins.

namespace kerncat::reference {

/// An array in host memory that someone else owns.
struct Array {
  std::span<const std::byte> bytes;
  View view;
  bool is_srgb = false;  ///< The bytes are the codes of an sRGB image, and its values the light that they stand for.
};

[[nodiscard]] DType channel_dtype(DType dtype);
[[nodiscard]] Extents channel_extents(const View& view);
[[nodiscard]] std::int64_t count_of(const Extents& extents);

/// The index of the element that is `number`th when x varies fastest and the batch slowest, and the inverse.
[[nodiscard]] Extents index_of(std::int64_t number, const Extents& extents);
[[nodiscard]] std::int64_t number_of(const Extents& index, const Extents& extents);

[[nodiscard]] std::int64_t byte_offset(const View& view, const Extents& index);

/// Both throw for an element outside the bytes.
[[nodiscard]] std::uint32_t load(const Array& array, const Extents& index);
void store(std::span<std::byte> bytes, const View& view, const Extents& index, std::uint32_t bits);

[[nodiscard]] double decode(std::uint32_t bits, DType dtype);
[[nodiscard]] std::uint32_t encode(double value, DType dtype);

/// The value of `dtype` that is nearest, with ties to even. Integers saturate and take NaN as 0; floats overflow.
[[nodiscard]] double nearest(double value, DType dtype);

/// The distance between the values of a floating dtype around a finite `value`.
[[nodiscard]] double last_place(double value, DType dtype);

}  // namespace kerncat::reference
