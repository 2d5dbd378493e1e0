// Rounding, saturation, NaN and infinity, on each descriptor that can run the job.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <limits>
#include <numeric>

#include "kernels/job.hpp"

namespace kerncat::test {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// A row of f32 stored as `dtype`.
void check_stored(const char* dtype, const std::vector<double>& values, const std::vector<double>& expected) {
  const Job whole = job_of(fmt::format("f32:w:{}", values.size()), {fmt::format("convert:dtype={}", dtype)});
  for (const Job& job : on_each_descriptor(whole)) {
    INFO(job.demands.descriptor, " to ", std::string(dtype));
    CHECK(values_of(check(job, {tensor_of(job.inputs.front(), values)})) == expected);
  }
}

TEST_CASE("integer stores round half to even, saturate, and take NaN as 0") {
  const std::vector<double> values{0.5,  1.5,  2.5,   126.5, 253.5,     254.5,    255.5,        0.49999997,   -0.5,
                                   -1.5, -2.5, -1e10, 1e10,  -HUGE_VAL, HUGE_VAL, not_a_number, -not_a_number};
  check_stored("u8", values, {0, 2, 2, 126, 254, 254, 255, 0, 0, 0, 0, 0, 255, 0, 255, 0, 0});
  check_stored("s8", values, {0, 2, 2, 126, 127, 127, 127, 0, 0, -2, -2, -128, 127, -128, 127, 0, 0});
  check_stored("u16", values, {0, 2, 2, 126, 254, 254, 256, 0, 0, 0, 0, 0, 65535, 0, 65535, 0, 0});
  const double low = -0x1p31;
  const double high = 0x1p31 - 1;
  check_stored("s32", values, {0, 2, 2, 126, 254, 254, 256, 0, 0, -2, -2, low, high, low, high, 0, 0});
  check_stored("s32", {0x1p31, 0x1p31 - 128, -0x1p31, 0x1p23 - 0.5}, {high, 0x1p31 - 128, low, 0x1p23});
}

TEST_CASE("f16 and bf16 stores round half to even, and overflow to infinity") {
  check_stored("f16", {2049, 2051, -2049, 65519, 65520, -1e9, 0x1p-24, 0x1p-25, 0x3p-25},
               {2048, 2052, -2048, 65504, HUGE_VAL, -HUGE_VAL, 0x1p-24, 0, 0x1p-23});
  check_stored("bf16", {257, 259, -257, 0x1.fep127, 0x1.ffp127}, {256, 260, -256, 0x1.fep127, HUGE_VAL});
}

TEST_CASE("steps that change no value keep every s32") {
  const std::vector<double> values{123456789, -2147483647, 16777217, 5};
  for (const Job& job :
       {job_of("s32:hw:1x4", {"blur:sigma=0:radius=2"}),
        job_of("s32:hw:1x4", {"pad:size=4x3:fill=-7", "flip:axis=y", "resize:size=4x1:filter=nearest"})}) {
    CHECK(values_of(launch(job, {tensor_of(job.inputs.front(), values)})) == values);
  }
}

TEST_CASE("a signal is blurred along its one axis") {
  const Job job = job_of("u8:w:3", {"box:radius=1:border=constant"});
  CHECK(values_of(launch(job, {tensor_of(job.inputs.front(), {30, 60, 90})})) == std::vector<double>{30, 60, 50});
}

TEST_CASE("alpha that a step adds weights later filters, and alpha that normalize shifts does not") {
  const Job padded = job_of("u8:hwc:1x1x3", {"convert:channels=rgba", "pad:size=3x1", "resize:size=1x1:filter=area"});
  CHECK(values_of(check(padded, {tensor_of(padded.inputs.front(), {255, 255, 255})})) ==
        std::vector<double>{255, 255, 255, 85});
  Job shifted = job_of("f32:hwc:1x2x2", {"normalize:mean=0.5:std=0.5", "resize:size=1x1"});
  shifted.inputs.front().straight_alpha = true;
  CHECK(values_of(check(shifted, {tensor_of(shifted.inputs.front(), {1, 1, 0.25, 0.25})})) ==
        std::vector<double>{1, -0.5});
}

TEST_CASE("filters store integers without bias") {
  // Halving makes a tie of every fourth mean, so rounding ties up would show as 0.125, and truncating as more.
  for (const char* step : {"resize_bilinear:size=128x64", "resize:size=128x64:filter=area",
                           "blur_pass:taps=0.25,0.5,0.25", "blur:sigma=0.8"}) {
    for (const Job& job : on_each_descriptor(job_of("u8:hw:128x256", {step}))) {
      const std::vector<HostTensor> inputs = random_inputs(job);
      const reference::Oracle oracle(job.steps, {array_of(inputs.front())});
      double error = 0;
      std::int64_t count = 0;
      for (const double got : values_of(check(job, inputs))) {
        error += got - oracle.at(reference::index_of(count++, oracle.extents())).value;
      }
      INFO(job.demands.descriptor);
      CHECK(std::abs(error / static_cast<double>(count)) < 0.02);
    }
  }
}

TEST_CASE("NaN and infinity do not spread past a filter's support") {
  for (const char* step : {"blur:sigma=1:radius=3", "box:radius=5:border=wrap", "blur_pass:radius=2:axis=y",
                           "resize_bilinear:size=411x97", "resize:size=37x11", "resize:size=190x40:filter=cubic",
                           "resize:size=121x29:filter=area", "resize:size=300x47:filter=lanczos"}) {
    const char* input = std::string_view(step).starts_with("blur") ? "f16:hwc:47x200x2" : "f32:hwc:47x200x2";
    for (const Job& job : on_each_descriptor(job_of(input, {step}))) {
      Random random("not finite");
      const View& view = job.inputs.front();
      HostTensor source = random_tensor(view, random);
      for (const auto& [x, y, value] : {std::tuple(0, 0, not_a_number), std::tuple(199, 46, HUGE_VAL),
                                        std::tuple(64, 24, not_a_number), std::tuple(131, 15, -HUGE_VAL)}) {
        reference::store(source.bytes, view, {{0, x % 2, 0, y, x}}, reference::encode(value, view.dtype));
      }
      const std::vector<double> values = values_of(check(job, {source}));
      CHECK(std::ranges::any_of(values, [](double value) { return std::isnan(value); }));
    }
  }
}

TEST_CASE("moving data keeps its bits") {
  // Random bits hold NaNs with payloads, denormals, and integers that f32 cannot.
  const auto noise = [](Random& random, DType dtype) {
    const std::uint32_t all_ones_exponent = dtype == DType::f32 ? 0x7f800000 : dtype == DType::f16 ? 0x7c00 : 0x7f80;
    const auto bits = static_cast<std::uint32_t>(random.bits());
    return random.pick({bits, bits | all_ones_exponent, bits & ~all_ones_exponent});
  };
  Random random("bits");
  for (const DType dtype : {DType::s32, DType::f32, DType::f16, DType::bf16}) {
    const std::string input = fmt::format("{}:nchw:2x4x6x22", name_of(dtype));
    for (const char* step : {"crop:size=9x4", "pad:size=25x9:fill=0.5", "convert:layout=nhwc",
                             "resize:size=31x5:filter=nearest", "depth_to_space:block=2:order=dcr"}) {
      for (const Job& job : on_each_descriptor(job_of(input, {step}))) {
        check(job, {tensor_of(job.inputs.front(), [&](const Extents&) { return noise(random, dtype); })});
      }
    }

    // These take several dispatches, with the bits in scratch memory between them.
    const Job job = job_of(input, {"pad:size=24x8:fill=-300", "space_to_depth:block=2:order=crd", "flip",
                                   "resize:size=7x9:filter=nearest", "depth_to_space:block=2:order=dcr"});
    check(job, {tensor_of(job.inputs.front(), [&](const Extents&) { return noise(random, dtype); })});
  }
}

TEST_CASE("the colour of transparent pixels does not bleed, and is 0 where all are transparent") {
  for (const char* step : {"box:radius=1:alpha=straight", "resize:size=12x3:alpha=straight"}) {
    for (const Job& job : on_each_descriptor(job_of("u8:hwc:2x8x4", {step}))) {
      // Opaque red on the left, and transparent green on the right.
      const HostTensor input = tensor_of(job.inputs.front(), [](const Extents& index) {
        const bool is_red_or_alpha = index[Axis::c] % 3 == 0;
        return (index[Axis::x] < 4 ? is_red_or_alpha : index[Axis::c] == 1) ? 255U : 0U;
      });
      const HostTensor output = check(job, {input});
      const auto at = [&](std::int64_t c, std::int64_t x) {
        return reference::load(array_of(output), {{0, c, 0, 0, x}});
      };
      for (std::int64_t x = 0; x < job.output.extent(Axis::x); ++x) {
        CHECK(at(0, x) == (at(3, x) > 0 ? 255 : 0));
        CHECK(at(1, x) == 0);
      }
    }
  }
}

}  // namespace
}  // namespace kerncat::test
