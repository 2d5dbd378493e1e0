#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kerncat {

/// An element's type. Shaders receive these numbers, so their order is part of the manifest format.
/// `u32` is a packed RGBA8 pixel with red in the low byte.
enum class DType : std::uint8_t { u8, s8, u16, s32, f16, bf16, f32, u32 };

inline constexpr std::array all_dtypes{DType::u8,  DType::s8,   DType::u16, DType::s32,
                                       DType::f16, DType::bf16, DType::f32, DType::u32};

[[nodiscard]] std::string_view name_of(DType dtype);
[[nodiscard]] DType parse_dtype(std::string_view name);

/// Bytes per element.
[[nodiscard]] int size_of(DType dtype);
[[nodiscard]] bool is_floating(DType dtype);

/// The value of white: 255 for u8 and packed RGBA8, 127 for s8, 65535 for u16, and 1 for the others.
[[nodiscard]] double full_scale_of(DType dtype);

}  // namespace kerncat
