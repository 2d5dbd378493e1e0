// oneDNN's resampling primitive and kerncat, on the same bytes.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <oneapi/dnnl/dnnl.hpp>
#include <random>
#include <unordered_map>
#include <utility>

#include "differences.hpp"

namespace kerncat::conformance {
namespace {

using Tag = dnnl::memory::format_tag;
using Shape = dnnl::memory::dims;  ///< Batch, channels, then the spatial axes from the outermost.

struct Format {
  const char* layout;
  Tag tag;
};

struct Problem {
  Format format;
  DType dtype = DType::f32;
  bool nearest = false;
  Shape from;
  Shape to;
};

constexpr std::array formats_2d{Format{"nchw", Tag::nchw}, Format{"nhwc", Tag::nhwc}, Format{"nchwc4", Tag::nChw4c},
                                Format{"nchwc8", Tag::nChw8c}, Format{"nchwc16", Tag::nChw16c}};
constexpr std::array formats_1d{Format{"ncw", Tag::ncw}, Format{"nwc", Tag::nwc}, Format{"ncwc8", Tag::nCw8c}};
constexpr std::array formats_3d{Format{"ncdhw", Tag::ncdhw}, Format{"ndhwc", Tag::ndhwc},
                                Format{"ncdhwc16", Tag::nCdhw16c}};

View view_of(const Problem& problem, const Shape& shape) {
  Extents extents{{shape[0], shape[1], 1, 1, 1}};
  std::copy_backward(shape.begin() + 2, shape.end(), extents.values.end());
  return View::with_extents(problem.dtype, Layout::parse(problem.format.layout), extents);
}

dnnl::memory::desc description_of(const Problem& problem, const Shape& shape) {
  using Type = dnnl::memory::data_type;
  return {shape, problem.dtype == DType::u8 ? Type::u8 : Type::f32, problem.format.tag};
}

std::string step_of(const Problem& problem) {
  std::string size = std::to_string(problem.to.back());
  for (std::size_t axis = problem.to.size() - 2; axis >= 2; --axis) size += fmt::format("x{}", problem.to[axis]);
  return fmt::format("resize:size={}:filter={}:like=onednn", size, problem.nearest ? "nearest" : "linear");
}

/// Post-ops as oneDNN takes them, and as steps.
struct Chain {
  std::string steps;
  dnnl::post_ops post_ops;
  Numbers per_channel;  ///< The operand of a binary post-op, which comes first.

  Chain& eltwise(const std::string& step, dnnl::algorithm algorithm, float alpha = 0, float beta = 0) {
    steps += " " + step;
#if DNNL_VERSION_MAJOR < 3
    post_ops.append_eltwise(1, algorithm, alpha, beta);
#else
    post_ops.append_eltwise(algorithm, alpha, beta);
#endif
    return *this;
  }

  Chain& sum(float scale) {
    steps += fmt::format(" sum:scale={}", scale);
    post_ops.append_sum(scale);
    return *this;
  }

  /// For three channels.
  Chain& binary(const std::string& step, dnnl::algorithm algorithm) {
    steps += " " + step + ":value=0.5,-2,0.25";
    per_channel = {0.5, -2, 0.25};
    post_ops.append_binary(algorithm, operand());
    return *this;
  }

  static dnnl::memory::desc operand() { return {{1, 3, 1, 1}, dnnl::memory::data_type::f32, Tag::nchw}; }
};

/// oneDNN's result, over what `output` holds.
HostTensor resampled(const Problem& problem, const Chain& chain, HostTensor input, HostTensor output) {
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const dnnl::memory::desc from = description_of(problem, problem.from);
  const dnnl::memory::desc to = description_of(problem, problem.to);
  REQUIRE(from.get_size() == input.bytes.size());
  REQUIRE(to.get_size() == output.bytes.size());

  dnnl::primitive_attr attributes;
  attributes.set_post_ops(chain.post_ops);
  const auto algorithm = problem.nearest ? dnnl::algorithm::resampling_nearest : dnnl::algorithm::resampling_linear;
  constexpr auto inference = dnnl::prop_kind::forward_inference;
#if DNNL_VERSION_MAJOR < 3
  const dnnl::resampling_forward::primitive_desc primitive({inference, algorithm, from, to}, attributes, engine);
#else
  const dnnl::resampling_forward::primitive_desc primitive(engine, inference, algorithm, from, to, attributes);
#endif

  std::vector<float> operand(chain.per_channel.begin(), chain.per_channel.end());
  std::unordered_map<int, dnnl::memory> operands{{DNNL_ARG_SRC, {from, engine, input.bytes.data()}},
                                                 {DNNL_ARG_DST, {to, engine, output.bytes.data()}}};
  if (!operand.empty())
    operands[DNNL_ARG_ATTR_MULTIPLE_POST_OP(0) | DNNL_ARG_SRC_1] = {Chain::operand(), engine, operand.data()};
  dnnl::stream stream(engine);
  dnnl::resampling_forward(primitive).execute(stream, operands);
  stream.wait();
  return output;
}

class Comparison {
 public:
  /// Random spatial lengths. The generator's own output is used, as distributions differ between libraries.
  Shape shape(std::int64_t channels, int spatial_axes, unsigned longest) {
    Shape shape{2, channels};
    for (int axis = 0; axis < spatial_axes; ++axis) shape.push_back(1 + static_cast<std::int64_t>(random_() % longest));
    return shape;
  }

  void check(const std::string& kind, const Problem& problem, const Chain& chain = {}) {
    const HostTensor input = noise(view_of(problem, problem.from));
    const HostTensor held = noise(view_of(problem, problem.to));
    const std::string steps = step_of(problem) + chain.steps;
    const Tensor output = server().upload(held);
    server().run(pipeline_of(steps), std::array{server().upload(input)}, output);

    // oneDNN holds positions in f32, which costs it up to 2⁻²² of an axis's length, and post-ops can double that.
    const double f32_bound = 1e-5 + static_cast<double>(std::ranges::max(problem.from)) / (1 << 21);
    const double bound = problem.nearest && chain.steps.empty() ? 0 : problem.dtype == DType::u8 ? 1 : f32_bound;
    const Numbers expected = numbers_of(resampled(problem, chain, input, held));
    const double difference =
        check_close(steps + " on " + input.view.text(), numbers_of(server().download(output)), expected, {bound});
    const dnnl::version_t& version = *dnnl::version();
    differences_.add(fmt::format("oneDNN {}.{}.{}", version.major, version.minor, version.patch),
                     fmt::format("{} {}", kind, name_of(problem.dtype)), difference);
  }

  void print() const { differences_.print(); }

 private:
  /// Bytes, or reals from −1 to 1, with zeros in the padding lanes.
  HostTensor noise(const View& view) {
    const std::int64_t size = size_of(view.dtype);
    Numbers numbers(static_cast<std::size_t>(view.bytes().end / size));
    for (std::int64_t element = 0; element < view.element_count(); ++element) {
      Extents index;
      std::int64_t rest = element;
      for (const Axis axis : all_axes) index[axis] = std::exchange(rest, rest / view.extent(axis)) % view.extent(axis);
      const auto bits = static_cast<double>(random_());
      numbers[static_cast<std::size_t>(view.offset_of(index) / size)] =
          view.dtype == DType::u8 ? bits / (1 << 24) : bits / (1U << 31) - 1;
    }
    return array(view.text(), numbers);
  }

  std::mt19937 random_{1};
  Differences differences_;
};

void check_formats(Comparison& comparison, std::span<const Format> formats, int axes, unsigned longest, DType dtype) {
  for (const Format& format : formats) {
    for (int pair = 0; pair < 24; ++pair) {
      const bool nearest = pair % 2 == 0;
      const std::int64_t channels = pair < 22 ? 3 : 19;
      comparison.check(nearest ? "nearest" : "linear",
                       {format, dtype, nearest, comparison.shape(channels, axes, longest),
                        comparison.shape(channels, axes, longest)});
    }
  }
}

TEST_CASE("like=onednn gives oneDNN's result in every layout") {
  Comparison comparison;
  check_formats(comparison, formats_1d, 1, 300, DType::f32);
  check_formats(comparison, formats_2d, 2, 24, DType::f32);
  check_formats(comparison, formats_2d, 2, 24, DType::u8);
  check_formats(comparison, formats_3d, 3, 8, DType::f32);
  comparison.print();
}

TEST_CASE("post-ops give oneDNN's result, and leave padding lanes zero") {
  using enum dnnl::algorithm;
  const std::array chains{
      Chain().sum(0.5).eltwise("relu", eltwise_relu),
      Chain().eltwise("logistic", eltwise_logistic).sum(-1).eltwise("linear:alpha=2:beta=1", eltwise_linear, 2, 1),
      Chain()
          .binary("mul", binary_mul)
          .eltwise("gelu", eltwise_gelu_erf)
          .eltwise("clip:min=-0.1:max=0.5", eltwise_clip, -0.1F, 0.5),
      Chain()
          .binary("add", binary_add)
          .eltwise("elu:alpha=0.5", eltwise_elu, 0.5)
          .eltwise("swish:alpha=1.5", eltwise_swish, 1.5),
  };
  Comparison comparison;
  for (const Chain& chain : chains) {
    // With post-ops, oneDNN 2.6 gives garbage for blocks of 4, and with AVX-512 it refuses blocks of 8.
    for (const Format& format : {formats_2d[0], formats_2d[1], formats_2d[4]}) {
      comparison.check("linear with post-ops",
                       {format, DType::f32, false, comparison.shape(3, 2, 24), comparison.shape(3, 2, 24)}, chain);
    }
  }
  comparison.print();
}

}  // namespace
}  // namespace kerncat::conformance
