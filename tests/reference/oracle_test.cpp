// The reference against answers worked out by hand, and against wrong outputs that it must not let pass.
#include "reference/oracle.hpp"

#include <doctest/doctest.h>

#include <stdexcept>

namespace kerncat::reference {
namespace {

struct Filled {
  View view;
  std::vector<std::byte> bytes;

  /// The values are in the order of `index_of`.
  Filled(std::string_view shape, const std::vector<double>& values)
      : view(View::parse(shape)), bytes(view.bytes().end) {
    std::int64_t number = 0;
    for (const double value : values) store(bytes, view, index_of(number++, view.extents()), encode(value, view.dtype));
  }

  [[nodiscard]] Array array() const { return {bytes, view}; }
};

bool accepts(const Filled& input, std::initializer_list<std::string_view> steps, const Filled& output) {
  Pipeline pipeline;
  for (const std::string_view step : steps) pipeline.then(step);
  return static_cast<bool>(Oracle(pipeline, {input.array()}).check(output.array()));
}

TEST_CASE("f16 and bf16 round-trip through their values") {
  int changed = 0;
  for (const DType dtype : {DType::f16, DType::bf16}) {
    for (std::uint32_t bits = 0; bits < 0x10000; ++bits) {
      const double value = decode(bits, dtype);
      changed += std::isnan(value) || encode(value, dtype) == bits ? 0 : 1;
    }
  }
  CHECK(changed == 0);
  CHECK(decode(0x3555, DType::f16) == 0x1.554p-2);
  CHECK(decode(0x8001, DType::f16) == -0x1p-24);
}

TEST_CASE("borders") {
  const Filled row("f32:w:4", {1, 10, 100, 1000});
  const auto sums_to = [&](const std::string& border, const std::vector<double>& sums) {
    return accepts(row, {"box:radius=2:axis=x:fill=5:border=" + border, "mul:value=5"}, {"u16:w:4", sums});
  };
  CHECK(sums_to("replicate", {113, 1112, 2111, 3110}));
  CHECK(sums_to("reflect", {122, 1112, 2111, 2210}));
  CHECK(sums_to("reflect101", {221, 1121, 1211, 1220}));
  CHECK(sums_to("wrap", {1211, 2111, 1112, 1121}));
  CHECK(sums_to("constant", {121, 1116, 1116, 1120}));
  CHECK(!sums_to("wrap", {1211, 2111, 1112, 1122}));
}

TEST_CASE("resizes") {
  CHECK(accepts({"f32:hw:1x4", {0, 10, 20, 30}}, {"resize_bilinear:size=2x1"}, {"f32:hw:1x2", {5, 25}}));
  CHECK(accepts({"f32:w:4", {7, 0, 0, 14}}, {"resize:size=2"}, {"f32:w:2", {3, 6}}));
  CHECK(accepts({"f32:w:3", {3, 6, 12}}, {"resize:size=2:filter=area"}, {"f32:w:2", {4, 10}}));
  CHECK(accepts({"u8:w:4", {0, 0, 255, 255}}, {"resize:size=8:filter=cubic:like=torch"},
                {"u8:w:8", {0, 0, 0, 58, 197, 255, 255, 255}}));
  CHECK(accepts({"u8:hwc:1x2x2", {200, 0, 60, 20}}, {"resize:size=1x1:alpha=straight"}, {"u8:hwc:1x1x2", {150, 40}}));
}

TEST_CASE("the two orders of depth to space") {
  const Filled deep("u8:chw:8x1x1", {0, 1, 2, 3, 4, 5, 6, 7});
  CHECK(accepts(deep, {"depth_to_space:block=2:order=crd"}, {"u8:chw:2x2x2", {0, 1, 2, 3, 4, 5, 6, 7}}));
  CHECK(accepts(deep, {"depth_to_space:block=2:order=dcr"}, {"u8:chw:2x2x2", {0, 2, 4, 6, 1, 3, 5, 7}}));
}

TEST_CASE("the bounds are those of the accuracy contract") {
  const auto halves_to = [](double a, double b, std::string_view output, double result) {
    return accepts({"f32:w:2", {a, b}}, {"resize:size=1"}, {output, {result}});
  };
  CHECK(halves_to(0, 100, "f32:w:1", 50.0009));
  CHECK(!halves_to(0, 100, "f32:w:1", 50.0011));
  CHECK(!halves_to(0, 100, "f32:w:1", std::nan("")));
  CHECK(halves_to(10, 10.82, "u8:w:1", 11));
  CHECK(!halves_to(10, 10.78, "u8:w:1", 11));
  CHECK(halves_to(1500, 1500, "f16:w:1", 1501));
  CHECK(!halves_to(1500, 1500, "f16:w:1", 1502));

  CHECK(accepts({"f32:w:1", {100}}, {"sqrt"}, {"f32:w:1", {10.00009}}));
  CHECK(!accepts({"f32:w:1", {100}}, {"sqrt"}, {"f32:w:1", {10.00011}}));
  CHECK(!accepts({"f32:w:1", {2.5}}, {"convert:dtype=u8"}, {"u8:w:1", {3}}));
  CHECK(!accepts({"s32:w:1", {0x1p30 + 1}}, {"flip"}, {"s32:w:1", {0x1p30}}));
}

TEST_CASE("a sample of a huge output reads only what it needs") {
  Filled input("u8:w:1", {77});
  Filled output("u8:w:1", {77});
  for (View* view : {&input.view, &output.view}) {
    view->layout = Layout::hw;
    view->dims[Axis::x] = view->dims[Axis::y] = {.extent = 1'000'000, .stride = 0};
  }
  const Oracle oracle(Pipeline().then("blur:sigma=2"), {input.array()});
  CHECK(oracle.check_sample(output.array(), 100).wrong == 0);
  output.bytes.front() = std::byte{78};
  CHECK(oracle.check_sample(output.array(), 100).wrong == 100);
}

TEST_CASE("what the reference does not model is an error") {
  const Filled row("u8:w:2", {1, 2});
  CHECK_THROWS_AS(accepts(row, {"resize:size=2:like=opencv"}, row), std::invalid_argument);
  CHECK_THROWS_AS(accepts(row, {"resize:size=2:coordinates=asymmetric"}, row), std::invalid_argument);
  CHECK_THROWS_AS(accepts(row, {"sharpen"}, row), std::invalid_argument);
}

}  // namespace
}  // namespace kerncat::reference
