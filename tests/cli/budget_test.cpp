#include "budget.hpp"

#include <doctest/doctest.h>

#include <atomic>
#include <latch>
#include <stdexcept>
#include <thread>
#include <vector>

namespace kerncat::cli {
namespace {

TEST_CASE("work that fits a budget runs side by side") {
  Budget budget(10);
  std::latch both_inside(2);
  std::atomic<int> met = 0;
  const auto meet = [&] {
    both_inside.arrive_and_wait();
    ++met;
  };
  std::thread other([&] { budget.spend(6, meet); });
  budget.spend(4, meet);
  other.join();
  CHECK(met == 2);
}

TEST_CASE("work waits for its bytes, runs alone if it is too large, and gives them back when it fails") {
  constexpr int limit = 10;
  constexpr int turns = 50;
  Budget budget(limit);
  std::atomic<int> held = 0;
  std::atomic<int> overdrawn = 0;
  std::atomic<int> failures = 0;
  const auto spend_and_fail = [&](int bytes) {
    budget.spend(bytes, [&] {
      const int total = held += bytes;
      overdrawn += total > limit && total != bytes ? 1 : 0;
      std::this_thread::sleep_for(std::chrono::microseconds(50));
      held -= bytes;
      throw std::runtime_error("failed");
    });
  };
  std::vector<std::thread> threads;
  for (const int bytes : {1, 3, 4, 6, 7, 10, 25}) {
    threads.emplace_back([&, bytes] {
      for (int turn = 0; turn < turns; ++turn) {
        try {
          spend_and_fail(bytes);
        } catch (const std::runtime_error&) {
          ++failures;
        }
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(overdrawn == 0);
  CHECK(failures == turns * std::ssize(threads));
}

}  // namespace
}  // namespace kerncat::cli
