#include "difference.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "parallel.hpp"

namespace kerncat::tuning {
namespace {

constexpr std::size_t chunk_size = std::size_t{1} << 20;
constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
T load(const std::byte* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

double from_f16(std::uint32_t bits) {
  const double sign = (bits & 0x8000) != 0 ? -1 : 1;
  if ((bits & 0x7c00) == 0x7c00) return (bits & 0x3ff) == 0 ? sign * infinity : std::nan("");
  return sign * std::bit_cast<float>((bits & 0x7fff) << 13) * 0x1p112;  // The exponents' biases differ by 112.
}

double value_at(DType dtype, const std::byte* at) {
  switch (dtype) {
    case DType::s8: return load<std::int8_t>(at);
    case DType::u16: return load<std::uint16_t>(at);
    case DType::s32: return load<std::int32_t>(at);
    case DType::f16: return from_f16(load<std::uint16_t>(at));
    case DType::bf16: return std::bit_cast<float>(std::uint32_t{load<std::uint16_t>(at)} << 16);
    case DType::f32: return load<float>(at);
    default: return load<std::uint8_t>(at);
  }
}

/// Sums in another order move a result by some of f32's last places, and its rounding may then go the other way.
double tolerance(DType dtype, double magnitude) {
  const double sums = 1e-4 * magnitude;
  if (!is_floating(dtype)) return sums + 1;
  return sums + magnitude * (dtype == DType::f16 ? 0x1p-10 : dtype == DType::bf16 ? 0x1p-7 : 0);
}

Difference compare_chunk(DType dtype, const std::byte* expected, const std::byte* got, std::size_t size) {
  if (std::memcmp(expected, got, size) == 0) return {};
  const auto step = static_cast<std::size_t>(size_of(dtype));
  double largest = 0;
  double magnitude = 0;
  for (std::size_t at = 0; at < size; at += step) {
    const double a = value_at(dtype, expected + at);
    const double b = value_at(dtype, got + at);
    if (std::isfinite(a)) magnitude = std::max(magnitude, std::abs(a));
    if (a == b || (std::isnan(a) && std::isnan(b))) continue;
    largest = std::isnan(a - b) ? infinity : std::max(largest, std::abs(a - b));
  }
  return {largest, largest <= tolerance(dtype, magnitude)};
}

}  // namespace

Difference difference_between(const HostTensor& expected, const HostTensor& got) {
  const std::size_t size = expected.bytes.size();
  const DType dtype = expected.view.unpacked().dtype;
  std::vector<Difference> chunks((size + chunk_size - 1) / chunk_size);
  in_parallel(chunks.size(), [&](std::size_t index) {
    const std::size_t at = index * chunk_size;
    chunks[index] = compare_chunk(dtype, &expected.bytes[at], &got.bytes[at], std::min(chunk_size, size - at));
  });
  Difference whole;
  for (const Difference& chunk : chunks) {
    whole = {std::max(whole.largest, chunk.largest), whole.tolerable && chunk.tolerable};
  }
  return whole;
}

}  // namespace kerncat::tuning
