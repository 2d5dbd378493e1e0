#include "reference/elements.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <stdexcept>

namespace kerncat::reference {
namespace {

struct FloatFormat {
  int fraction_bits;
  int max_exponent;
};

FloatFormat format_of(DType dtype) {
  if (dtype == DType::f16) return {10, 15};
  return {dtype == DType::bf16 ? 7 : 23, 127};
}

double decode_half(std::uint32_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const double fraction = bits & 1023;
  double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? HUGE_VAL : std::nan("");
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

/// `value` is one that f16 holds.
std::uint32_t encode_half(double value) {
  const std::uint32_t sign = std::signbit(value) ? 0x8000 : 0;
  if (!std::isfinite(value)) return sign | (std::isnan(value) ? 0x7e00 : 0x7c00);
  const double unit = last_place(value, DType::f16);
  return sign | static_cast<std::uint32_t>((std::ilogb(unit) + 24) * 1024 + std::abs(value) / unit);
}

/// Where an element starts in a buffer of `size` bytes.
std::int64_t checked_offset(std::size_t size, const View& view, const Extents& index) {
  const std::int64_t offset = byte_offset(view, index);
  if (offset < 0 || offset + size_of(channel_dtype(view.dtype)) > static_cast<std::int64_t>(size)) {
    throw std::out_of_range("reference: " + view.text() + " leaves its bytes");
  }
  return offset;
}

}  // namespace

DType channel_dtype(DType dtype) { return dtype == DType::u32 ? DType::u8 : dtype; }

Extents channel_extents(const View& view) {
  Extents extents = view.extents();
  if (view.dtype == DType::u32) extents[Axis::c] *= 4;
  return extents;
}

std::int64_t count_of(const Extents& extents) {
  const auto [n, c, z, y, x] = extents.values;
  return n * c * z * y * x;
}

Extents index_of(std::int64_t number, const Extents& extents) {
  const auto [n, c, z, y, x] = extents.values;
  return {{number / x / y / z / c, number / x / y / z % c, number / x / y % z, number / x % y, number % x}};
}

std::int64_t number_of(const Extents& index, const Extents& extents) {
  const auto [n, c, z, y, x] = index.values;
  const auto [batch, channels, depth, height, width] = extents.values;
  return (((n * channels + c) * depth + z) * height + y) * width + x;
}

std::int64_t byte_offset(const View& view, const Extents& index) {
  const std::int64_t together = view.dtype == DType::u32 ? 4 : view.layout.block();
  const auto [n, c, z, y, x] = index.values;
  const auto& [batch, channels, depth, rows, columns] = view.dims.values;
  return view.offset + n * batch.stride + c / together * channels.stride + z * depth.stride + y * rows.stride +
         x * columns.stride + c % together * size_of(channel_dtype(view.dtype));
}

std::uint32_t load(const Array& array, const Extents& index) {
  std::uint32_t bits = 0;
  const std::byte* from = array.bytes.data() + checked_offset(array.bytes.size(), array.view, index);
  std::memcpy(&bits, from, size_of(channel_dtype(array.view.dtype)));
  return bits;
}

void store(std::span<std::byte> bytes, const View& view, const Extents& index, std::uint32_t bits) {
  std::memcpy(bytes.data() + checked_offset(bytes.size(), view, index), &bits, size_of(channel_dtype(view.dtype)));
}

double decode(std::uint32_t bits, DType dtype) {
  switch (dtype) {
    case DType::s8: return static_cast<std::int8_t>(bits);
    case DType::s32: return static_cast<std::int32_t>(bits);
    case DType::f16: return decode_half(bits);
    case DType::bf16: return std::bit_cast<float>(bits << 16);
    case DType::f32: return std::bit_cast<float>(bits);
    default: return bits;
  }
}

std::uint32_t encode(double value, DType dtype) {
  value = nearest(value, dtype);
  switch (dtype) {
    case DType::s8: return static_cast<std::uint8_t>(static_cast<std::int8_t>(value));
    case DType::f16: return encode_half(value);
    case DType::bf16: return std::bit_cast<std::uint32_t>(static_cast<float>(value)) >> 16;
    case DType::f32: return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    default: return static_cast<std::uint32_t>(static_cast<std::int64_t>(value));
  }
}

double last_place(double value, DType dtype) {
  const auto [fraction_bits, max_exponent] = format_of(dtype);
  const int exponent = value == 0 ? -max_exponent : std::ilogb(value);
  return std::ldexp(1, std::max(exponent, 1 - max_exponent) - fraction_bits);
}

double nearest(double value, DType dtype) {
  const auto saturated = [&](double low, double high) {
    return std::isnan(value) ? 0 : std::clamp(std::nearbyint(value), low, high) + 0.0;  // No integer is −0.
  };
  switch (dtype) {
    case DType::u8:
    case DType::u32: return saturated(0, 255);
    case DType::s8: return saturated(-128, 127);
    case DType::u16: return saturated(0, 65535);
    case DType::s32: return saturated(-0x1p31, 0x1p31 - 1);
    default: break;
  }
  if (!std::isfinite(value)) return value;
  const double unit = last_place(value, dtype);
  const double rounded = std::nearbyint(value / unit) * unit;
  return std::abs(rounded) < std::ldexp(2, format_of(dtype).max_exponent) ? rounded : std::copysign(HUGE_VAL, value);
}

}  // namespace kerncat::reference
