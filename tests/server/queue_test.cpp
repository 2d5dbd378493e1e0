#include <doctest/doctest.h>

#include <atomic>
#include <thread>
#include <type_traits>

#include "affine.hpp"
#include "errors.hpp"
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

/// Makes the call that takes `countdown` to 0 fail, if it is a call that can.
template <auto Member>
void inject(Table& table, int& countdown, VkResult failure) {
  intercept<Member>(table, [&countdown, failure](auto real, auto... args) {
    if constexpr (std::is_same_v<decltype(real(args...)), VkResult>) {
      if (--countdown == 0) return failure;
    }
    return real(args...);
  });
}

vulkan::DeviceOptions failing_options(int& countdown, VkResult failure) {
  vulkan::DeviceOptions options = device_options();
  options.wrap_functions = [&countdown, failure](Table& table) {
    const Table real = table;
#define KERNCAT_INJECT(name) inject<&Table::name>(table, countdown, failure);
    KERNCAT_DEVICE_FUNCTIONS(KERNCAT_INJECT)
#undef KERNCAT_INJECT
    table.vkQueueWaitIdle = real.vkQueueWaitIdle;  // Only a destructor calls it, which has no one to tell.
  };
  return options;
}

void check_job(Rig& rig) {
  const auto output = rig.allocate();
  rig.launch(rig.prepare({{.dst = {scratch_buffer}}, {.src = {scratch_buffer}}}), rig.upload(counting(100)), output);
  const Words result = rig.download(output);
  CHECK(result == Affine{}.of(Affine{}.of(counting(100))));
}

// Under validation, the layer also reports any handle that leaks.
TEST_CASE("whichever call runs out of memory, the job succeeds or throws, and the next one succeeds") {
  int countdown = 0;
  for (int call = 1; countdown <= 0; ++call) {
    CAPTURE(call);
    countdown = call;
    std::optional<Rig> rig;
    try {
      check_job(rig.emplace(failing_options(countdown, VK_ERROR_OUT_OF_DEVICE_MEMORY)));
    } catch (const Error& error) {
      const bool lost_commands = std::string_view(error.what()).starts_with("cannot record commands");
      CHECK(error.code() == (lost_commands ? ErrorCode::device_lost : ErrorCode::out_of_memory));
      if (rig && !lost_commands) check_job(*rig);
    }
  }
}

TEST_CASE("a lost device stays lost, and yields no output") {
  int countdown = -1;
  Rig rig(failing_options(countdown, VK_ERROR_DEVICE_LOST));
  const auto work = rig.prepare({{}});
  const auto input = rig.allocate();
  const auto output = rig.allocate();
  rig.launcher.wait();

  SUBCASE("at the submission") { countdown = 3; }
  SUBCASE("at the wait") { countdown = 4; }
  const auto lost = [](auto action) { check_error(ErrorCode::device_lost, "the device was lost", action); };
  lost([&] {
    rig.launch(work, input, output);
    rig.launcher.wait();
  });
  lost([&] { rig.launch(work, input, output); });
  lost([&] { (void)rig.download(output); });
  lost([&] { (void)rig.allocate(); });
  lost([&] { rig.launcher.wait(); });
}

TEST_CASE("losing the device wakes a thread that waits for it") {
  std::atomic<bool> waiting = false;
  Rig rig(plain_options([&](Table& table) {
    intercept<&Table::vkWaitSemaphores>(table, [&](auto...) {
      waiting = true;
      waiting.notify_all();
      return VK_TIMEOUT;
    });
    intercept<&Table::vkGetSemaphoreCounterValue>(table, [](auto...) { return VK_SUCCESS; });
    intercept<&Table::vkBeginCommandBuffer>(
        table, [&](auto real, auto... args) { return waiting ? VK_ERROR_DEVICE_LOST : real(args...); });
  }));
  (void)rig.upload({1});
  std::thread waiter([&] { check_error(ErrorCode::device_lost, "cannot wait", [&] { rig.launcher.wait(); }); });
  waiting.wait(false);
  check_error(ErrorCode::device_lost, "the device was lost", [&] { (void)rig.upload({2}); });
  waiter.join();
}

}  // namespace
}  // namespace kerncat::test
