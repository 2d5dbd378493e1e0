#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>
#include <limits>
#include <set>

#include "kerncat/builtin.hpp"
#include "kerncat/error.hpp"
#include "kernels/job.hpp"

TEST_SUITE_BEGIN("post-ops");

namespace kerncat::test {
namespace {

/// Those with keys come twice. That costs no second kernel, since keys are not specialized.
constexpr auto activations = std::to_array<std::string_view>({"relu",
                                                              "leaky_relu",
                                                              "leaky_relu:alpha=-2.5",
                                                              "elu",
                                                              "elu:alpha=30",
                                                              "bounded_relu",
                                                              "bounded_relu:max=0.3",
                                                              "clip:min=-0.7:max=900",
                                                              "clip:min=2",
                                                              "clip:max=-2",
                                                              "logistic",
                                                              "tanh",
                                                              "tanh:a=-40:b=0.03",
                                                              "gelu",
                                                              "gelu_tanh",
                                                              "swish",
                                                              "swish:alpha=-1.7",
                                                              "mish",
                                                              "softplus",
                                                              "softplus:alpha=0.02",
                                                              "softplus:alpha=-7",
                                                              "hard_sigmoid",
                                                              "hard_sigmoid:alpha=-0.3:beta=0.1",
                                                              "hard_swish",
                                                              "linear:alpha=0.3:beta=-30",
                                                              "pow:beta=0",
                                                              "pow:beta=2",
                                                              "pow:beta=3:alpha=-0.1",
                                                              "pow:beta=0.5",
                                                              "pow:beta=-1",
                                                              "pow:beta=2.2",
                                                              "pow:beta=-6",
                                                              "pow:beta=300",
                                                              "pow:beta=-1000",
                                                              "abs",
                                                              "square",
                                                              "sqrt",
                                                              "exp",
                                                              "log",
                                                              "round"});

constexpr std::array binary_operations{"add", "sub", "mul", "div", "min", "max", "eq", "ne", "lt", "le", "gt", "ge"};

TEST_CASE("these tests name every elementwise step") {
  std::set<std::string> known{"sum", "convert", "normalize", "crop", "pad", "flip"};
  for (const std::string_view step : activations) known.insert(Step::parse(step).operation);
  known.insert(binary_operations.begin(), binary_operations.end());
  for (const auto& operation : builtin_catalog().operations()) {
    const bool is_elementwise = std::ranges::none_of(operation->parameters, [](const Parameter& parameter) {
      return parameter.name == "size" || parameter.name == "radius" || parameter.name == "block";
    });
    if (operation->is_step && is_elementwise) CHECK_MESSAGE(known.contains(operation->name), operation->name);
  }
}

TEST_CASE("every activation on all 65,536 f16 values") {
  const View halves = View::parse("f16:w:65536");
  const HostTensor input = tensor_of(halves, [](const Extents& at) { return static_cast<std::uint32_t>(at[Axis::x]); });
  for (const std::string_view step : activations) {
    for (const char* output : {"f32:w:65536", "f16:w:65536"}) {
      check({pipeline_of({step}), {halves}, View::parse(output)}, {input});
    }
  }
}

TEST_CASE("every activation at every exponent of f32, and where exponentials overflow") {
  Random random("f32 extremes");
  std::vector<double> values{0, HUGE_VAL, std::nan(""), std::numeric_limits<float>::max()};
  for (int exponent = -149; exponent <= 127; ++exponent) {
    for (const double fraction : {1.0, random.real(1, 2), 2 - 0x1p-23})
      values.push_back(std::ldexp(fraction, exponent));
  }
  for (int step = -100; step <= 100; ++step) {
    for (const double edge : {1.0, 44.36, 87.33, 88.72283}) values.push_back(edge * (1 + step * 0x1p-20));
  }
  for (const double value : std::vector(values)) values.push_back(-value);
  const View view = View::dense(DType::f32, Layout::w, {std::ssize(values)});
  for (const std::string_view step : activations) check({pipeline_of({step}), {view}, view}, {tensor_of(view, values)});
}

TEST_CASE("every binary operation with a number, a number for each channel, and a broadcast tensor") {
  const View view = View::parse("s8:nhwc:2x5x21x3");
  const View other = View::parse("f16:hw:5x21");
  Random random("binary");
  const auto small = [&](const View& of) {  // So that the operands are often equal.
    return tensor_of(of, [&](const Extents&) { return reference::encode(random.pick({-2, -1, 1, 2, 3}), of.dtype); });
  };
  for (const char* name : binary_operations) {
    for (const char* operand : {"value=2", "value=-1,0.5,3", "input=1"}) {
      const Job job{
          pipeline_of({fmt::format("{}:{}", name, operand)}), {view, other}, View::parse("f32:nhwc:2x5x21x3")};
      check(job, {small(view), small(other)});
    }
  }
}

TEST_CASE("division by 0, and by numbers past the range in which Vulkan bounds a quotient") {
  const std::vector<double> divisors{0, -0.0, 0x1p-126, 0x1.8p126, -0x1.fffffep127, HUGE_VAL};
  const std::vector<double> dividends{0, 1, -3, 0x1p100, 0x1.7p127};
  const View column = View::dense(DType::f32, Layout::hw, {std::ssize(divisors), 1});
  const View all = View::dense(DType::f32, Layout::hw, {std::ssize(divisors), std::ssize(dividends)});
  const auto dividend = [&](const Extents& at) { return reference::encode(dividends.at(at[Axis::x]), DType::f32); };
  check({pipeline_of({"div:input=1"}), {all, column}, all}, {tensor_of(all, dividend), tensor_of(column, divisors)});
}

TEST_CASE("a chain that fills a kernel, and longer ones") {
  for (const int length : {32, 33, 70}) {
    Job job = job_of("f32:hwc:9x23x3", {"box:radius=1"});
    for (int i = 0; i < length; ++i) {
      // No two commute, and each moves the result, so a step that is lost or out of order shows.
      job.steps.then(i % 3 == 0   ? fmt::format("add:value={},1,-2", i % 7)
                     : i % 3 == 1 ? fmt::format("linear:alpha=-1.01:beta={}", i % 5)
                                  : "leaky_relu:alpha=0.9");
    }
    check(job);
  }
}

TEST_CASE("more tensor operands than one kernel takes") {
  Job job = job_of("f16:nchw:2x3x5x19", {});
  for (const char* operand : {"f32:nchw:2x3x5x19", "u8:nhwc:2x5x19x3", "bf16:c:3", "s8:nchwc4:2x3x5x19", "f32:w:19",
                              "f16:nh:2x5", "f32:w:1"}) {
    job.steps.then(fmt::format("{}:input={}", job.inputs.size() % 3 == 0 ? "mul" : "sub", job.inputs.size()));
    job.inputs.push_back(View::parse(operand));
  }
  job.steps.then("add:input=0");
  check(job);
  job.exact_buffers = true;
  check(on_each_descriptor(job).back());
}

// Lavapipe forgives a misaligned load, so this shows only on a GPU, or under a current validation layer.
TEST_CASE("a tensor with aligned rows joins runs of three-channel pixels, which are not aligned") {
  for (const auto& [dtype, operand] : {std::pair("u8", "f16"), std::pair("f16", "u8"), std::pair("f16", "f32")}) {
    check({.steps = pipeline_of({"resize:size=32x6", "add:input=1"}),
           .inputs = {View::parse(fmt::format("{}:hwc:3x16x3", dtype)),
                      View::parse(fmt::format("{}:hwc:6x32x3", operand))},
           .output = View::parse(fmt::format("{}:hwc:6x32x3", dtype)),
           .exact_buffers = true});
  }
}

TEST_CASE("sum adds what the output held, wherever it stands and however often") {
  for (const Job& job :
       on_each_descriptor(job_of("f16:nhwc:2x9x11x8", {"resize:size=22x18:like=onednn", "sum:scale=0.5", "relu",
                                                       "sum:zero_point=3", "abs"}))) {
    check(job);
  }
  check(job_of("u8:hwc:9x11x3", {"sum:scale=0.25:zero_point=128", "box:radius=1", "flip", "sum:scale=-0.25"}));
  check(job_of("f32:nchwc8:1x3x5x7", {"sum", "abs", "sum", "sum:scale=-3", "sum", "abs", "sum", "sum:scale=0.1"}));
  check(job_of("u32:hw:9x11", {"mul:value=0.5", "sum:scale=0.5"}));
  check(job_of("f32:hw:1x50", {"box:radius=3000:axis=x", "sum"}));  // In two passes, of which only the last stores.
}

TEST_CASE("post-ops run in place, and write each element once") {
  Random random("in place");
  for (const Form& form : {Form{DType::f32}, Form{DType::u8, Layout::ndhwc, Strides::padded, 1},
                           Form{DType::f16, Layout::parse("ncdhwc4"), Strides::bottom_up, 4},
                           Form{DType::s8, Layout::ncdhw, Strides::mirrored, 2}}) {
    for (const std::int64_t width : {1, 7, 1501}) {
      const View view = view_of(form, image(width, 3, 3), random);
      const Job whole{pipeline_of({"linear:alpha=0.5:beta=3", "sum:scale=0.25"}), {view}, view, {}, false, true};
      check(whole);
      if (width == 7) std::ranges::for_each(on_each_descriptor(whole), [](const Job& job) { check(job); });
    }
  }
}

TEST_CASE("in place, a step that reads other elements is right or is refused") {
  for (const char* step : {"flip", "flip:axis=y", "convert:channels=bgr", "crop:size=700x40:x=-3:y=0:fill=0",
                           "crop:size=700x40:x=0:y=2:fill=0", "box:radius=2", "resize:size=700x40:filter=nearest"}) {
    for (Job job : on_each_descriptor(job_of("u8:hwc:40x700x3", {step}))) {
      job.in_place = true;
      try {
        check(job);
      } catch (const Error& error) {
        CHECK_MESSAGE(std::string_view(error.what()).find("overlap") != std::string_view::npos, error.what());
      }
    }
  }
}

}  // namespace
}  // namespace kerncat::test
