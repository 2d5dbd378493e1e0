// Forces every descriptor of the built-in catalog to run, so that a fast kernel cannot hide a general one, nor the
// reverse. A new descriptor needs no change here; a new operation needs a way to draw its step.
#include <doctest/doctest.h>

#include <optional>
#include <set>

#include "kerncat/builtin.hpp"
#include "kernels/draft.hpp"
#include "kernels/huge.hpp"

namespace kerncat::test {
namespace {

/// For each descriptor in a round. Each dtype is the source's in one.
constexpr int kinds_per_round = all_dtypes.size();

/// Draws until a descriptor matches. The narrowest may match one in a thousand.
constexpr int max_attempts = 20000;

enum class Shape : std::uint8_t { tiles, pixel, prime, column, row, batch, huge_image, huge_batch };

/// The extents of the larger side. `tiles` spans several of any kernel's tiles, and reaches its interior.
Extents extents_of(Shape shape, DType dtype, std::int64_t channels, bool is_deep, const Descriptor& descriptor,
                   Random& size) {
  const std::int64_t wide = (descriptor.priority > 0 ? size.between(1100, 1500) : 150) / channels + 9;
  const std::int64_t tall = descriptor.priority > 0 ? size.between(70, 90) : 19;
  const std::int64_t depth = is_deep ? size.between(2, 5) : 1;
  const std::int64_t huge =
      huge_count() / 4 * (size_of(reference::channel_dtype(dtype)) == 1 ? 10 : 5) / channels / depth;
  const std::int64_t side = std::llround(std::sqrt(huge));
  switch (shape) {
    case Shape::huge_image: return {{1, channels, depth, side, side + size.between(1, 16)}};
    case Shape::huge_batch: return {{huge / tall / wide + 1, channels, depth, tall, wide}};
    case Shape::tiles: return {{1, channels, depth, tall / depth, wide}};
    case Shape::pixel: return image(1, 1, channels);
    case Shape::prime: return {{1, channels, depth, size.pick({7, 13, 17, 31}), size.pick({5, 11, 37, 67})}};
    case Shape::column: return {{1, channels, depth, tall, size.between(1, 3)}};
    case Shape::row: return {{1, channels, 1, size.between(1, 3), 8 * wide}};
    default: return {{size.between(2, 3), channels, depth, size.between(8, 20), size.between(16, 40)}};
  }
}

/// The operation's own step, and what it asks of the source's extents.
struct Core {
  std::string operation;
  std::int64_t block = 1;
  std::vector<double> scales;

  Core(const Descriptor& descriptor, bool is_deep, Random& kind)
      : operation(descriptor.operation.substr(0, descriptor.operation.find('@'))) {
    if (operation.find("_to_") != std::string::npos) block = kind.pick({1, 2, 2, 2, 3, 4});
    if (!operation.starts_with("resize")) return;
    scales.resize(operation == "resize_bilinear" ? 2 : is_deep ? 3 : kind.pick({1, 2, 2, 2, 2}));
    const auto any_scale = [&] {
      return kind.pick({0.5, 2.0, 1.0, 0.25, 2.0 / 3, kind.real(0.08, 1), kind.real(0.4, 3)});
    };
    std::ranges::generate(scales, any_scale);
    if (kind.one_in(2)) std::ranges::fill(scales, scales.front());
  }

  [[nodiscard]] Extents source_extents(Extents extents) const {
    for (std::size_t i = 0; i < 2; ++i) {
      std::int64_t& length = extents[i == 0 ? Axis::x : Axis::y];
      if (i < scales.size()) length = std::llround(std::ceil(static_cast<double>(length) / std::max(scales[i], 1.0)));
      if (i < scales.size() && scales[i] == 2.0 / 3) length = (length + 23) / 24 * 24;  // So that the ratio is exact.
      length = (length + block - 1) / block * (operation == "space_to_depth" ? block : 1);
    }
    if (operation == "depth_to_space") extents[Axis::c] *= block * block;
    return extents;
  }

  void add_to(Draft& draft, const Descriptor& descriptor, Random& kind) const {
    if (operation == "blur" || operation == "blur_pass") {
      const std::int64_t tuned_radius = rounds() > 1 ? 32 : 16;  // Wide ones are slow to compile.
      draft.blur(operation == "blur" && kind.one_in(4) ? "box" : operation, descriptor.priority > 0 ? tuned_radius : 6);
    } else if (!scales.empty()) {
      draft.resize(operation, scales);
    } else if (operation == "depth_to_space" || operation == "space_to_depth") {
      draft.shuffle(operation, block);
    } else {
      REQUIRE_MESSAGE(operation == "copy", "this test cannot draw a step for ", descriptor.id);
    }
  }
};

struct Drawn {
  Job job;
  bool has_tool_bits;
};

/// Jobs of one `kind` differ only in their shapes.
Drawn draw(const Descriptor& descriptor, DType dtype, Random kind, Shape shape, Random& size) {
  const std::int64_t channels =
      dtype == DType::u32 ? kind.pick({4, 4, 4, 8}) : kind.pick({1, 1, 2, 3, 3, 3, 4, 4, 5, 19});
  const bool is_deep = kind.one_in(6);
  const Core core(descriptor, is_deep, kind);
  const Form source = random_form(dtype, kind, true);
  Draft draft(source, core.source_extents(extents_of(shape, dtype, channels, is_deep, descriptor, size)), kind, size);
  draft.allow_tool_bits();
  core.add_to(draft, descriptor, kind);
  if (kind.one_in(core.operation == "copy" ? 2 : 4)) draft.rearrange();
  const bool has_chain = !draft.has_tool_bits() && kind.one_in(2);
  for (std::int64_t count = has_chain ? kind.between(1, 3) : 0; count > 0; --count) {
    kind.one_in(5) ? draft.sum() : draft.post_op();
  }

  const std::int64_t output_channels = draft.extents()[Axis::c];
  const bool keeps_dtype = kind.one_in(2) && (dtype != DType::u32 || output_channels % 4 == 0);
  Form output = random_form(keeps_dtype ? dtype : random_dtype(output_channels, kind), kind, false);
  if (!kind.one_in(3)) output.layout = source.layout;
  Drawn drawn{draft.finish(output), draft.has_tool_bits()};
  drawn.job.demands.descriptor = descriptor.id;
  if (kind.one_in(2)) return drawn;
  for (const auto& [name, choices] : descriptor.tunable) {
    if (kind.one_in(2)) drawn.job.demands.tile[name] = kind.pick(choices);
  }
  return drawn;
}

/// What the job's kernel is specialized for; nothing unless the pinned descriptor does the whole job.
std::optional<std::vector<SpecializationConstant>> constants_of(const Job& job) {
  const Program program = plan_of(job);
  if (program.stages.size() != 1 || !uses(program, job.demands.descriptor)) return std::nullopt;
  return program.stages.front().resolution.plan->constants;
}

/// Runs one kind of job on each shape. Small shapes can need kernels of their own, of which only a few are compiled.
void check_kind(const Descriptor& descriptor, DType dtype, const Random& kind, bool exact_buffers, Random& size) {
  const std::size_t max_kernels = exact_buffers && descriptor.priority > 0 ? 1 : 2;
  std::vector shapes{Shape::pixel, Shape::prime, Shape::column, Shape::row, Shape::batch};
  std::ranges::rotate(shapes, shapes.begin() + size.between(0, 4));
  shapes.insert(shapes.begin(), Shape::tiles);
  std::set<std::vector<SpecializationConstant>> compiled;
  for (const Shape shape : shapes) {
    Random sizes = shape == Shape::tiles ? kind : Random("shape", size.between(0, 1 << 30));
    auto [job, has_tool_bits] = draw(descriptor, dtype, kind, shape, sizes);
    job.exact_buffers = exact_buffers;
    const auto constants = constants_of(job);
    if (!constants || (compiled.size() == max_kernels && !compiled.contains(*constants))) continue;
    compiled.insert(*constants);
    has_tool_bits ? check_against_general(job) : void(check(job));
  }
  CHECK(!compiled.empty());
}

void check_descriptor(const Descriptor& descriptor) {
  Random size(descriptor.id);
  const std::int64_t first_dtype = size.between(0, kinds_per_round);
  int attempt = 0;
  for (int number = 0; number < kinds_per_round * rounds(); ++number) {
    for (int tries = 0;; ++tries) {
      REQUIRE_MESSAGE(tries < max_attempts, "no job that this test draws matches ", descriptor.id);
      const DType dtype = descriptor.dtypes.at((first_dtype + number + tries / 1000) % descriptor.dtypes.size());
      const Random kind(descriptor.id, ++attempt);
      Random sizes = kind;
      if (!constants_of(draw(descriptor, dtype, kind, Shape::tiles, sizes).job)) continue;
      check_kind(descriptor, dtype, kind, number % (descriptor.priority > 0 ? 4 : 2) == 1, size);
      break;
    }
  }
}

/// The job with an image for each operand that a format can hold, on the `sides` that are asked for.
Job on_images(Job job, std::string_view sides, Random kind) {
  for (View& input : job.inputs) input = sides != "output" ? in_some_image(input, kind, true) : input;
  if (sides != "inputs") job.output = in_some_image(job.output, kind, false);
  return job;
}

/// Runs one kind of job, if the descriptor takes any with images on those sides.
bool check_on_images(const Descriptor& descriptor, std::string_view sides, int round) {
  for (int attempt = 0; attempt < max_attempts / 10; ++attempt) {
    const Random kind(descriptor.id + " on images", round * max_attempts + attempt);
    const DType dtype = std::array{DType::u8, DType::f16, DType::u16, DType::f32}.at((attempt + round) % 4);
    const auto drawn = [&](Shape shape) {
      Random sizes = kind;
      Drawn result = draw(descriptor, dtype, kind, shape, sizes);
      result.job = on_images(result.job, sides, kind);
      return result;
    };
    const Job first = drawn(Shape::tiles).job;
    if (first.inputs.front().is_image() != (sides != "output") || first.output.is_image() != (sides != "inputs"))
      continue;
    const auto constants = constants_of(first);
    if (!constants) continue;
    for (const Shape shape : {Shape::tiles, Shape::pixel, Shape::prime, Shape::column, Shape::batch}) {
      const auto [job, has_tool_bits] = drawn(shape);
      const auto own = constants_of(job);
      if (own && (own == constants || rounds() > 1)) has_tool_bits ? check_against_general(job) : void(check(job));
    }
    return true;
  }
  return false;
}

void check_on_huge_operands(const Descriptor& descriptor, Shape shape) {
  for (int attempt = 0; attempt < max_attempts; ++attempt) {
    Random kind(descriptor.id + " huge", attempt + max_attempts * static_cast<int>(shape));
    const DType dtype = kind.pick(descriptor.dtypes);
    Random sizes = kind;
    const auto [job, has_tool_bits] = draw(descriptor, dtype, kind, shape, sizes);
    if (!has_tool_bits && is_huge(job) && constants_of(job)) return check_huge(job);
  }
  FAIL_CHECK("no huge job that this test draws matches ", descriptor.id);
}

/// Runs a job that the descriptor takes in another way under the guaranteed limits, if there is one among those drawn.
void check_under_guaranteed_limits(const Descriptor& descriptor) {
  int matches = 0;
  for (int attempt = 0; attempt < max_attempts && matches < kinds_per_round; ++attempt) {
    Random kind(descriptor.id + " limited", attempt);
    const DType dtype = kind.pick(descriptor.dtypes);
    Random sizes = kind;
    auto [job, has_tool_bits] = draw(descriptor, dtype, kind, Shape::tiles, sizes);
    job.demands.tile.clear();
    const auto usual = constants_of(job);
    if (!usual) continue;
    ++matches;
    job.guaranteed_limits = true;
    if (constants_of(job) == usual) continue;
    // Another descriptor may have to take it.
    if (!constants_of(job)) job.demands = {};
    return has_tool_bits ? check_against_general(job) : void(check(job));
  }
  CHECK(matches > 0);
}

void check_descriptors(auto is_wanted) {
  for (const auto& descriptor : builtin_catalog().descriptors()) {
    if (!is_wanted(descriptor->operation)) continue;
    SUBCASE(descriptor->id.c_str()) { check_descriptor(*descriptor); }
  }
}

bool blurs(const std::string& operation) { return operation.starts_with("blur"); }
bool resizes(const std::string& operation) { return operation.starts_with("resize"); }

TEST_CASE("every blur descriptor agrees with the reference" * doctest::test_suite("blur")) { check_descriptors(blurs); }

TEST_CASE("every resize descriptor agrees with the reference" * doctest::test_suite("resize")) {
  check_descriptors(resizes);
}

TEST_CASE("every other descriptor agrees with the reference" * doctest::test_suite("move")) {
  check_descriptors([](const std::string& operation) { return !blurs(operation) && !resizes(operation); });
}

TEST_CASE("every descriptor that takes f32 agrees with the reference on images" * doctest::test_suite("images")) {
  for (const auto& descriptor : builtin_catalog().descriptors()) {
    if (std::ranges::count(descriptor->dtypes, DType::f32) == 0) continue;
    SUBCASE(descriptor->id.c_str()) {
      for (int round = 0; round < rounds(); ++round) {
        std::array<std::string_view, 3> choices{"both", "inputs", "output"};
        std::ranges::rotate(choices, choices.begin() + round % 3);
        CHECK(std::ranges::any_of(choices, [&](auto sides) { return check_on_images(*descriptor, sides, round); }));
      }
    }
  }
}

TEST_CASE("what a descriptor does differently under the limits that Vulkan guarantees is right") {
  for (const auto& descriptor : builtin_catalog().descriptors()) {
    SUBCASE(descriptor->id.c_str()) { check_under_guaranteed_limits(*descriptor); }
  }
}

TEST_CASE("every descriptor is right on huge operands" * doctest::skip(huge_count() == 0)) {
  for (const auto& descriptor : builtin_catalog().descriptors()) {
    SUBCASE(descriptor->id.c_str()) {
      for (const Shape shape : {Shape::huge_image, Shape::huge_batch}) check_on_huge_operands(*descriptor, shape);
    }
  }
}

}  // namespace
}  // namespace kerncat::test
