#include <doctest/doctest.h>

#include "affine.hpp"
#include "host_allocations.hpp"
#include "intercept.hpp"

namespace kerncat::test {
namespace {

/// A launcher on a device that is always busy until it is waited for.
struct BusyRig {
  void attach(Table& table) {
    finish_only_on_wait(table, finished);
    count_calls<&Table::vkQueueSubmit>(table, submits);
    count_calls<&Table::vkCreateComputePipelines>(table, compiles);
  }

  std::uint64_t finished = 0;
  int submits = 0, compiles = 0;
  Rig rig{plain_options([this](Table& table) { attach(table); })};
};

TEST_CASE_FIXTURE(BusyRig, "an idle device starts at once, and a busy one gets batches") {
  const auto small = rig.prepare({{}});
  const auto large = rig.prepare({{.count = 4'190'000}, {.count = 4'190'000}});
  const auto input = rig.allocate(4'190'000);
  const auto output = rig.allocate(4'190'000);
  rig.launcher.wait();
  submits = 0;

  rig.launch(small, input, output);
  CHECK(submits == 1);
  for (int i = 0; i < 100; ++i) rig.launch(small, input, output);
  CHECK(submits == 1);
  rig.launch(large, input, output);
  CHECK(submits == 2);
  rig.launcher.wait();
  CHECK(submits == 2);
}

TEST_CASE_FIXTURE(BusyRig, "launching in the steady state allocates nothing, and the work in flight is bounded") {
  const auto work = rig.prepare({{.dst = {scratch_buffer}}, {.src = {scratch_buffer}}});
  const auto input = rig.allocate();
  const auto output = rig.allocate();
  const auto launch_many = [&] {
    for (int i = 0; i < 2500; ++i) rig.launch(work, input, output);
  };
  launch_many();
  const std::int64_t before = host_allocations();
  launch_many();
  CHECK(host_allocations() == before);
  CHECK(submits > 32);
  CHECK(static_cast<std::uint64_t>(submits) - finished <= 16);
}

TEST_CASE_FIXTURE(BusyRig, "a pipeline is compiled once for its module and constants") {
  (void)rig.prepare({{}, {.count = 5, .addend = 1}});
  (void)rig.prepare({{.count = 6}});
  CHECK(compiles == 1);
  (void)rig.prepare({{.factor = 4}});
  CHECK(compiles == 2);
}

TEST_CASE("the cache forgets what was unused for longest") {
  vulkan::RecentlyUsed<int, int> cache(2);
  std::vector<int> made;
  for (const int key : {1, 2, 1, 3, 1, 2}) {
    const auto make = [&] { return std::pair(made.emplace_back(key), -key); };
    CHECK(cache.find_or_make([&](int other) { return other == key; }, make) == -key);
  }
  CHECK(made == std::vector{1, 2, 3, 2});
}

}  // namespace
}  // namespace kerncat::test
