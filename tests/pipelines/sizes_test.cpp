// A stream of images of ever new sizes must not keep the driver compiling, nor make memory grow.
#include <doctest/doctest.h>

#include <cmath>
#include <set>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "pipelines/batch.hpp"
#include "server/intercept.hpp"
#include "vulkan/staging.hpp"

namespace kerncat::test {
namespace {

using vulkan::Staging;

/// Planning is some thirty times slower in a build for debugging.
#ifdef NDEBUG
constexpr std::size_t planned_sizes = 50'000;
#else
constexpr std::size_t planned_sizes = 1'000;
#endif

/// Different RGB8 images from 16 to `longest` pixels wide, and from a quarter to four times as high.
std::vector<View> photographs(std::size_t count, double longest) {
  Random random("photographs");
  std::set<std::pair<std::int64_t, std::int64_t>> seen;
  std::vector<View> views;
  while (views.size() < count) {
    const double width = 16 * std::pow(longest / 16, random.real(0, 1));
    const double height = std::clamp(width * std::pow(4, random.real(-1, 1)), 8.0, longest);
    const auto [size, is_new] = seen.emplace(std::llround(height), std::llround(width));
    if (is_new) views.push_back(View::dense(DType::u8, Layout::hwc, {size->first, size->second, 3}));
  }
  return views;
}

/// Bytes, or 0 where the C library does not say.
std::int64_t host_memory() {
#ifdef __GLIBC__
  const auto heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
#else
  return 0;
#endif
}

TEST_CASE("50,000 sizes need at most 16 pipelines for one list of steps, alone or in batches") {
  const std::vector<View> images = photographs(planned_sizes, 8192);
  const DeviceProfile profile = DeviceProfile::typical();
  for (const Pipeline& steps : {pipeline_of({"letterbox:size=640x640", "normalize:mean=0:std=1", to_model}),
                                pipeline_of({"resize:short=256", "crop:size=224x224", imagenet, to_model}),
                                pipeline_of({"resize:size=224x224"})}) {
    std::set<std::pair<const Module*, std::vector<SpecializationConstant>>> pipelines;
    const auto note = [&](const Signature& signature) {
      for (const Stage& stage : plan(builtin_catalog(), steps, signature, profile).stages) {
        const Plan& chosen = stage.resolution.plan.value();
        pipelines.emplace(chosen.descriptor->module.get(), chosen.constants);
      }
    };
    INFO(steps.steps().front().text());
    for (const View& image : images) note({.inputs = {image}});
    CHECK(pipelines.size() <= 16);

    pipelines.clear();
    for (auto first = images.begin(); first < images.begin() + planned_sizes / 5; first += 4) {
      note({.inputs = {first, first + 4}, .is_batch = true});
    }
    CHECK(pipelines.size() <= 16);
  }
}

TEST_CASE("thousands of sizes on the device compile few pipelines, and memory stays flat") {
  int pipelines = 0;
  int allocations = 0;
  int frees = 0;
  Server server({.device = device_name(), .wrap_functions = [&](Table& table) {
                   count_calls<&Table::vkCreateComputePipelines>(table, pipelines);
                   count_calls<&Table::vkAllocateMemory>(table, allocations);
                   count_calls<&Table::vkFreeMemory>(table, frees);
                 }});
  const Pipeline steps = pipeline_of({"letterbox:size=24x24", "normalize:mean=0:std=1", to_model});

  // So large that the staging memory, which is made on first use, is all there from the start.
  const Tensor pixels = server.upload(Bytes(Staging::chunk_count * Staging::chunk_size), View::parse("u8:w:1"));
  const std::vector<View> views = photographs(3000, 200);
  constexpr std::size_t batch_size = 10;
  constexpr std::size_t warm_up = 200;
  int blocks = 0;
  std::int64_t growth = 0;
  for (std::size_t first = 0; first < views.size(); first += batch_size) {
    const int compiled = pipelines;
    const std::int64_t bytes = host_memory();
    {
      std::vector<Tensor> batch;
      for (const View& view : std::span(views).subspan(first, batch_size)) {
        (void)server.run(steps, batch.emplace_back(Tensor{pixels.buffer, view}));
      }
      (void)server.run_batch(steps, batch);
      server.wait();
    }
    if (first < warm_up) blocks = allocations - frees;
    if (first >= warm_up && pipelines == compiled) growth += host_memory() - bytes;  // A pipeline's is the driver's.
  }
  CHECK(pipelines <= 16);
  CHECK(allocations - frees <= blocks);
  CHECK(growth < 1 << 20);  // Every preparation that was kept would add several kilobytes.
}

}  // namespace
}  // namespace kerncat::test
