#pragma once

// NumPy's arrays as views, for .npy files and for the Python module.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "kerncat/view.hpp"

namespace kerncat::numpy {

inline constexpr std::string_view usable_dtypes =
    "uint8, int8, uint16, int32, float16, float32, or uint32 for packed RGBA";

/// A code is a kind and a size, such as "f4". `code_of` throws for bf16, which NumPy lacks.
[[nodiscard]] std::optional<DType> dtype_of(std::string_view code);
[[nodiscard]] std::string_view code_of(DType dtype);

/// w, hw, hwc, nchw or ncdhw, by rank. Where the shape suggests the other order of channels it throws, and names
/// `option` as the way to give a layout.
[[nodiscard]] Layout default_layout(std::span<const std::int64_t> shape, std::string_view option);

/// A gapless array. A blocked one has an axis more, so nchwc4 is (N, C/4, H, W, 4), and each lane is a channel.
[[nodiscard]] View view_of(DType dtype, Layout layout, std::span<const std::int64_t> shape);
[[nodiscard]] std::vector<std::int64_t> shape_of(const View& view);

}  // namespace kerncat::numpy
