// With KERNCAT_TEST_SOAK=1 these make a million launches and take 50,000 sizes. Otherwise they are a hundredth as long.
#include <doctest/doctest.h>
#include <malloc.h>

#include "floats.hpp"
#include "ledger.hpp"
#include "support/test_device.hpp"

// This exists only under a sanitizer, whose allocator then stands in for the C library's.
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace kerncat::test {
namespace {

int length(int full) { return environment("KERNCAT_TEST_SOAK") == "1" ? full : full / 100; }

/// The driver's are counted too.
std::int64_t host_bytes() {
  if (__sanitizer_get_current_allocated_bytes != nullptr) {
    return static_cast<std::int64_t>(__sanitizer_get_current_allocated_bytes());
  }
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

struct Soak {
  struct Use {
    std::int64_t handles, device_bytes, host_bytes;
  };

  /// First it fills what is bounded but made on demand: every staging chunk, and every command buffer with one copy.
  Use use() {
    const Tensor large = server.allocate(View::parse("u8:w:41943040"));
    server.write(large.buffer, 0, Bytes(large.view.bytes().end));
    for (int i = 0; i < 32; ++i) (void)download(server, {large.buffer, grid});
    return {ledger.handles(), ledger.bytes(), host_bytes()};
  }

  /// Runs `turn(i)` for each i below `count`. Over the last three fifths, memory must be flat.
  void check_flat(int count, auto turn) {
    for (int i = 0; i < count * 2 / 5; ++i) turn(i);
    const Use before = use();
    for (int i = count * 2 / 5; i < count; ++i) turn(i);
    const Use after = use();
    MESSAGE(count, " turns: host memory grew by ", after.host_bytes - before.host_bytes, " bytes, to ",
            after.host_bytes);
    CHECK(after.handles <= before.handles);
    CHECK(after.device_bytes <= before.device_bytes);
    CHECK(after.host_bytes - before.host_bytes < 128 * 1024);
  }

  Ledger ledger;
  Server server{{.device = device_name(), .wrap_functions = ledger.wrapper()}};
};

TEST_SUITE("soak") {
  TEST_CASE_FIXTURE(Soak, "memory is flat over many launches, and each takes effect") {
    const Pipeline count = step("linear:alpha=1:beta=1");
    Tensor tensor = upload(server, Floats(6));
    // Each command buffer's list of resources grows to suit the fullest batch, which is shorter than this one.
    const Tensor spare = server.allocate(grid);
    const Prepared prepared = server.prepare(count, {.inputs = {grid}});
    for (int i = 0; i < 16; ++i) (void)server.time(prepared, {&tensor, 1}, spare, 260);
    const int launches = length(1'000'000);
    check_flat(launches, [&](int) { tensor = server.run(count, tensor); });
    CHECK(download(server, tensor) == Floats(6, static_cast<float>(launches)));
  }

  TEST_CASE_FIXTURE(Soak, "memory is flat over many sizes of image") {
    const Pipeline shrink = step("resize:size=3x2:like=torch");
    check_flat(length(50'000), [&](int i) {
      const int shuffled = i * 7919 % 50'000;
      const View view = View::dense(DType::f32, Layout::hw, {16 + shuffled / 250, 16 + shuffled % 250});
      const auto value = static_cast<float>(i);
      const Floats result =
          download(server, server.run(shrink, upload(server, Floats(view.element_count(), value), view)));
      REQUIRE(result.back() == doctest::Approx(value));
    });
  }
}

}  // namespace
}  // namespace kerncat::test
