// Views that trip fast paths: odd pitches and offsets, long rows, tiles with their own coordinates.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>

#include "kerncat/builtin.hpp"
#include "kernels/job.hpp"

namespace kerncat::test {
namespace {

TEST_CASE("a crop of RGB8 with row pitch 23 and byte offset 1 is exact, and its neighbours are untouched") {
  View crop = View::parse("u8:hwc:9x5x3");
  crop.dims[Axis::y].stride = 23;
  crop.offset = 1;
  for (const char* step : {"flip:axis=y", "box:radius=1"}) {
    for (const Job& job : on_each_descriptor({pipeline_of({step}), {crop}, crop})) {
      // A ninth is never within 0.05 of a half, so the mean has one right answer.
      const std::vector<HostTensor> inputs = random_inputs(job);
      const reference::Verdict verdict =
          reference::Oracle(job.steps, {array_of(inputs.front())}).check(array_of(check(job, inputs)));
      CHECK(verdict.largest_error == 0);
    }
  }
}

TEST_CASE("every resize descriptor keeps its accuracy at width 8191") {
  // Coordinates in f32 are off by a thousandth of a pixel here, which is a hundred times the bound.
  const std::array sizes{std::pair("3x8191", "6007x4"), std::pair("3x5003", "8191x4"), std::pair("3x8191", "1009x4"),
                         std::pair("2x4096", "8192x4"), std::pair("3x8190", "5460x2"), std::pair("24x8191", "1009x4")};
  for (const auto& descriptor : builtin_catalog().descriptors()) {
    if (!descriptor->operation.starts_with("resize")) continue;
    int runs = 0;
    for (const char* dtype : {"f32", "u8"}) {
      for (const char* step : {"resize_bilinear:size={}", "resize:size={}", "resize:size={}:antialias=0",
                               "resize:size={}:filter=nearest"}) {
        for (const auto& [from, to] : sizes) {
          Job job = job_of(fmt::format("{}:hw:{}", dtype, from), {fmt::format(fmt::runtime(step), to)});
          const Stage core = plan_of(job).stages.back();
          job.demands.descriptor = descriptor->id;
          if (core.query.operation != descriptor->operation || !uses(plan_of(job), descriptor->id)) continue;
          check(job);
          ++runs;
        }
      }
      if (runs > 0) break;
    }
    CHECK_MESSAGE(runs > 0, "none of these jobs matches ", descriptor->id);
  }
}

TEST_CASE("a crop of a tile is in the coordinates of the tile's image") {
  const View tile = View::parse("u8:hw:20x30").cropped(Axis::x, 10, 12).cropped(Axis::y, 5, 8);
  const HostTensor input = tensor_of(tile, [](const Extents& index) {
    return static_cast<std::uint32_t>((index[Axis::y] + 5) * 10 + index[Axis::x]);
  });
  const auto corner_after = [&](std::initializer_list<std::string_view> steps) {
    return values_of(check({pipeline_of(steps), {tile}, View::parse("u8:hw:1x2")}, {input}));
  };
  CHECK(corner_after({"crop:size=2x1:x=13:y=7"}) == std::vector<double>{73, 74});

  // An axis keeps its coordinates until a step changes it.
  CHECK(corner_after({"crop:size=2:x=13", "crop:size=2x1:x=0:y=7"}) == std::vector<double>{73, 74});
}

TEST_CASE("every dtype converts to every other") {
  Random random("dtype pairs");
  for (const DType from : all_dtypes) {
    for (const DType to : all_dtypes) {
      const Extents extents = image(random.between(30, 70), 5, 4);
      const Form source{from, Layout::ndhwc, Strides::padded};
      const Form target{to, Layout::ndhwc, Strides::padded};
      const Job job{{}, {view_of(source, extents, random)}, view_of(target, extents, random)};
      check(job, {random_tensor(job.inputs.front(), random)});
      check(job);
    }
  }
}

TEST_CASE("every layout converts to every other, with zeros in the padding lanes after the post-ops") {
  Random random("layout pairs");
  for (const char* from : layout_names) {
    for (const char* to : layout_names) {
      const Extents extents{{2, random.pick({3, 5, 21}), 2, 3, 11}};
      const Form source{DType::f16, Layout::parse(from)};
      const Form target{DType::f16, Layout::parse(to)};
      check({pipeline_of({"linear:beta=1"}), {view_of(source, extents, random)}, view_of(target, extents, random)});
    }
  }
}

TEST_CASE("arrays with fewer axes, or with their axes in another order") {
  check(job_of("f32:w:37", {"resize:size=50", "blur:sigma=1:axis=x"}));
  check(job_of("f32:w:37", {"resize:size=20x3"}));
  check(job_of("u8:wh:13x21", {"box:radius=2"}));
  check(job_of("f16:hcw:7x3x19", {"resize:short=10"}));
  check(job_of("f16:chwn:3x6x8x2", {"space_to_depth:block=2:order=crd"}));
  check(job_of("f32:nc:5x7", {"mul:value=1,2,3,4,5,6,7"}));
  check(job_of("u32:hw:6x10", {"space_to_depth:block=2:order=crd", "depth_to_space:block=2:order=dcr"}));
}

}  // namespace
}  // namespace kerncat::test
