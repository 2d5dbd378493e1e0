#include <doctest/doctest.h>

#include <cmath>
#include <cstring>
#include <limits>

#include "terminal.hpp"
#include "tuning/difference.hpp"
#include "tuning/testbed.hpp"

namespace kerncat::tuning {
namespace {

/// Megabytes of zeros, and then `value`.
template <class T>
HostTensor ending_in(DType dtype, T value) {
  const View view = View::dense(dtype, Layout::w, {3'000'001});
  Bytes bytes(static_cast<std::size_t>(view.bytes().end));
  std::memcpy(&bytes[bytes.size() - sizeof value], &value, sizeof value);
  return {std::move(bytes), view};
}

template <class T>
void check_difference(DType dtype, T expected, T got, double largest, bool tolerable) {
  CAPTURE(name_of(dtype));
  const Difference difference = difference_between(ending_in(dtype, expected), ending_in(dtype, got));
  CHECK(difference.largest == largest);
  CHECK(difference.tolerable == tolerable);
}

TEST_CASE("one rounding is tolerable, and no more") {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  check_difference<std::uint8_t>(DType::u8, 200, 201, 1, true);
  check_difference<std::uint8_t>(DType::u8, 200, 202, 2, false);
  check_difference<std::int8_t>(DType::s8, 0, -1, 1, true);
  check_difference<std::uint32_t>(DType::u32, 0, 0x0100'0100, 1, true);
  check_difference<std::uint16_t>(DType::f16, 0x3c00, 0x3c01, 0x1p-10, true);
  check_difference<std::uint16_t>(DType::f16, 0x3c00, 0xbc00, 2, false);
  check_difference<std::uint16_t>(DType::bf16, 0x3f80, 0x3f82, 0x1p-6, false);
  check_difference(DType::f32, 1.F, 1 + 0x1p-20F, 0x1p-20, true);
  check_difference(DType::f32, 1.F, 1 + 0x1p-10F, 0x1p-10, false);
  check_difference(DType::f32, nan, -nan, 0, true);
  check_difference(DType::f32, 1.F, nan, std::numeric_limits<double>::infinity(), false);
}

TEST_CASE("random reals are finite, and follow their seed") {
  for (const DType dtype : {DType::f16, DType::bf16, DType::f32}) {
    const View view = View::dense(dtype, Layout::w, {10'001});
    const HostTensor random = random_tensor(view, 1);
    const double magnitude = difference_between({Bytes(random.bytes.size()), view}, random).largest;
    CHECK(magnitude > 1.9);
    CHECK(magnitude < 2);
    CHECK(random_tensor(view, 1).bytes == random.bytes);
    CHECK(difference_between(random, random_tensor(view, 2)).largest > 3);
  }
}

TEST_CASE("a table aligns characters, and shows controls as text") {
  cli::Table table("<><");
  table.add({"µs", "1", "a\nb"});
  table.add({"name", "100"});
  CHECK(table.text() == "µs      1  a\\x0ab\nname  100\n");
}

}  // namespace
}  // namespace kerncat::tuning
