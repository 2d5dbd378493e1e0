#include <doctest/doctest.h>

#include <array>
#include <random>

#include "affine.hpp"
#include "command_log.hpp"

namespace kerncat::test {
namespace {

struct LoggedRig {
  /// Checks that the barriers are enough, and that none of them could go. Returns how many there are.
  std::size_t check_barriers() {
    rig.launcher.wait();
    CHECK_FALSE(log.has_race());
    for (std::size_t i = 0; i < log.barrier_count(); ++i) CHECK_MESSAGE(log.without_barrier(i).has_race(), i);
    return log.barrier_count();
  }

  void start() {
    rig.launcher.wait();
    log.restart();
  }

  void write(const std::shared_ptr<Buffer>& buffer, std::int64_t word = 0, std::size_t count = 100) {
    const Words words = counting(count);
    rig.launcher.memory().write(buffer.get(), word * 4, std::as_bytes(std::span(words)));
  }

  CommandLog log;
  Rig rig{plain_options([this](Table& table) { log.attach(table); })};
};

TEST_CASE_FIXTURE(LoggedRig, "a barrier stands between conflicting accesses, and nowhere else") {
  const auto work = rig.prepare({{}});
  const auto upper_half = rig.prepare({{.dst = {output_buffer, 100}}});
  const auto two_stages = rig.prepare({{.dst = scratch}, {.src = scratch}});
  auto a = rig.allocate(200);
  const auto b = rig.allocate(200);
  const auto c = rig.allocate(200);
  const auto d = rig.allocate(200);
  start();

  // The device is idle, so this launch is submitted alone, and each case also spans two command buffers.
  rig.launch(work, a, b);
  REQUIRE(log.batch_count() == 1);
  std::size_t expected = 1;
  SUBCASE("read after write") { rig.launch(work, b, c); }
  SUBCASE("write after read") { rig.launch(work, c, a); }
  SUBCASE("write after write") { rig.launch(work, c, b); }
  SUBCASE("an upload over an input") { write(a); }
  SUBCASE("an upload over one word of an output") { write(b, 99, 1); }
  SUBCASE("a launch after an upload") {
    write(c);
    rig.launch(work, c, d);
  }
  SUBCASE("a launch after its tables are uploaded") { rig.launch(rig.prepare({{}}), c, d); }
  SUBCASE("a new buffer in the place of a freed one") {
    const VkDeviceAddress freed = std::exchange(a, nullptr)->address();
    const auto fresh = rig.allocate(200);
    REQUIRE(fresh->address() == freed);
    rig.launch(work, c, fresh);
  }
  SUBCASE("a download, and the host's read of it") {
    (void)rig.download(b);
    expected = 2;
  }
  SUBCASE("two launches with only scratch in common") {
    rig.launch(two_stages, a, c);
    rig.launch(two_stages, a, d);
    expected = 3;
  }
  SUBCASE("independent work") {
    rig.launch(work, a, c);
    rig.launch(upper_half, a, b);
    write(a, 100);
    write(d);
    expected = 0;
  }
  SUBCASE("work that the host has waited for") {
    rig.launcher.wait();
    rig.launch(work, b, a);
    expected = 0;
  }
  CHECK(check_barriers() == expected);
}

TEST_CASE_FIXTURE(LoggedRig, "the passes of one plan have barriers between them") {
  Plan plan = Affine{}.plan();
  plan.dispatches.resize(3, plan.dispatches[0]);
  const auto work = rig.launcher.prepare({&plan, 1});
  start();
  rig.launch(work, rig.allocate(), rig.allocate());
  CHECK(check_barriers() == 2);
}

TEST_CASE_FIXTURE(LoggedRig, "random work has every barrier that it needs, and needs every one that it has") {
  std::mt19937 random(2);
  const auto below = [&](std::uint32_t limit) { return static_cast<std::uint32_t>(random() % limit); };
  std::array<std::shared_ptr<Buffer>, 8> buffers;
  for (auto& buffer : buffers) buffer = rig.allocate(400);
  const auto prepare = [&] {
    const Place src{first_input_buffer, below(300)};
    const Place dst{output_buffer, below(300)};
    return below(4) == 0 ? rig.prepare({{src, scratch}, {scratch, dst}}) : rig.prepare({{src, dst}});
  };
  std::array works{prepare(), prepare(), prepare(), prepare(), prepare(), prepare()};

  for (int round = 0; round < 20; ++round) {
    start();
    for (int step = 0; step < 60; ++step) {
      const std::uint32_t one = below(8);
      switch (below(16)) {
        case 0: (void)rig.download(buffers[one]); break;
        case 1: works[below(6)] = prepare(); break;
        case 2:
        case 3: buffers[one] = rig.allocate(400 + below(200)); break;
        case 4:
        case 5: write(buffers[one], below(300)); break;
        default: rig.launch(works[below(6)], buffers[(one + 1 + below(7)) % 8], buffers[one]);
      }
    }
    CHECK(check_barriers() > 5);
  }
}

}  // namespace
}  // namespace kerncat::test
