#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <thread>

#include "affine.hpp"
#include "errors.hpp"

namespace kerncat::test {
namespace {

TEST_CASE("a launch reaches its operands, tables, parameter block and constants") {
  Rig rig;
  const auto input = rig.upload(counting(120));
  const auto output = rig.upload(Words(110, 0xaaaa));
  const Affine affine{.src = {first_input_buffer, 20}, .dst = {output_buffer, 3}, .factor = 5, .addend = 11};
  rig.launch(rig.prepare({affine}), input, output);

  Words expected(110, 0xaaaa);
  std::ranges::copy(affine.of(counting(100, 20)), expected.begin() + 3);
  CHECK(rig.download(output) == expected);
}

TEST_CASE("stages pass their results through scratch, which may grow after they are prepared") {
  for (const vulkan::DeviceOptions& options : {plain_options(), device_options()}) {
    Rig rig(options);
    const auto small = rig.prepare({{.dst = scratch}, {.src = scratch, .factor = 5}});
    const auto small_output = rig.allocate();
    rig.launch(small, rig.upload(counting(100, 1)), small_output);

    const auto large = rig.prepare({{.dst = scratch, .count = 9000}, {.src = scratch, .count = 9000}});
    const auto large_output = rig.allocate(9000);
    rig.launch(large, rig.upload(counting(9000)), large_output);
    rig.launch(small, small_output, small_output);

    const auto small_of = [](const Words& words) { return Affine{.factor = 5}.of(Affine{}.of(words)); };
    CHECK(rig.download(small_output) == small_of(small_of(counting(100, 1))));
    CHECK(rig.download(large_output) == Affine{}.of(Affine{}.of(counting(9000))));
  }
}

TEST_CASE("thousands of dependent launches take effect in order") {
  Rig rig(plain_options());
  const Affine step{.in_place = true};
  const auto work = rig.prepare({step});
  Words expected = counting(100);
  const auto buffer = rig.upload(expected);
  for (int i = 0; i < 6000; ++i) {
    rig.launch(work, buffer, buffer);
    expected = step.of(expected);
  }
  CHECK(rig.download(buffer) == expected);
}

TEST_CASE("a view must lie inside its buffer") {
  Rig rig;
  const auto work = rig.prepare({{}});
  const auto fits = rig.allocate();
  const auto one_byte_short = rig.launcher.memory().allocate(399);
  check_refusal("input 0 ends at byte 400, but its buffer has 399", [&] { rig.launch(work, one_byte_short, fits); });
  check_refusal("the output ends at byte 400, but its buffer has 399", [&] { rig.launch(work, fits, one_byte_short); });

  const auto wraps_in_32_bits = rig.prepare({{.src = {first_input_buffer, std::int64_t{1} << 30}}});
  check_refusal("ends at byte 4294967696", [&] { rig.launch(wraps_in_32_bits, fits, rig.allocate()); });
  check_refusal("4 bytes before its buffer", [&] { (void)rig.prepare({{.src = {first_input_buffer, -1}}}); });

  const auto second_input = rig.prepare({{.src = {first_input_buffer + 1}}});
  check_refusal("needs 2 inputs, got 1", [&] { rig.launch(second_input, fits, rig.allocate()); });
  check_refusal("an input has no buffer", [&] { rig.launch(work, nullptr, fits); });
  check_refusal("the output has no buffer", [&] { rig.launch(work, fits, nullptr); });
}

TEST_CASE("a plan that contradicts itself is refused") {
  Rig rig;
  const auto refused = [&](const std::string& words, auto spoil) {
    Plan plan = Affine{}.plan();
    spoil(plan);
    check_refusal(words, [&] { (void)rig.launcher.prepare({&plan, 1}); });
  };
  refused("its table has 8", [](Plan& plan) { plan.bindings[2].operand.view.offset = 5; });
  refused("is a table, and cannot be written", [](Plan& plan) { plan.bindings[2].access = Access::write; });
  refused("binding 4", [](Plan& plan) { plan.dispatches[0].push_constants.relocations[0].binding = 4; });
  refused("at byte 1 of 8", [](Plan& plan) { plan.parameter_block.relocations[0].at = 1; });
  refused("tables only", [](Plan& plan) { plan.parameter_block.relocations[0].binding = 0; });
  refused("pushes 260 bytes", [](Plan& plan) { plan.dispatches[0].push_constants.bytes.resize(260); });
  refused("dst overlaps src", [](Plan& plan) { plan.bindings[0].operand.buffer = output_buffer; });
}

TEST_CASE("an output may share a buffer with an input only where that is safe") {
  Rig rig;
  const auto buffer = rig.upload(counting(200));
  const auto refused = [&](const std::vector<Affine>& stages) {
    const auto work = rig.prepare(stages);
    check_refusal("the output overlaps input 0", [&] { rig.launch(work, buffer, buffer); });
    CHECK(rig.download(buffer) == counting(200));
    rig.launch(work, buffer, rig.allocate(200));
  };
  const auto gives = [&](const std::vector<Affine>& stages, std::ptrdiff_t at, const Words& result) {
    rig.launch(rig.prepare(stages), buffer, buffer);
    Words expected = counting(200);
    std::ranges::copy(result, expected.begin() + at);
    CHECK(rig.download(buffer) == expected);
  };
  const Words once = Affine{}.of(counting(100));

  SUBCASE("the same elements, for a kernel that is not safe in place") { refused({{}}); }
  SUBCASE("shifted elements, for one that is") { refused({{.dst = {output_buffer, 1}, .in_place = true}}); }
  SUBCASE("one word in common") { refused({{.dst = {output_buffer, 99}}}); }
  SUBCASE("read by a stage after the one that wrote") { refused({{.in_place = true}, {.dst = scratch}}); }
  SUBCASE("in place") { gives({{.in_place = true}}, 0, once); }
  SUBCASE("side by side") { gives({{.dst = {output_buffer, 100}}}, 100, once); }
  SUBCASE("read before a later stage writes") {
    gives({{.dst = scratch}, {.src = scratch, .dst = {output_buffer, 1}}}, 1, Affine{}.of(once));
  }
}

TEST_CASE("another launcher's buffers and work are refused") {
  Rig rig(plain_options());
  Rig other(plain_options());
  const auto work = rig.prepare({{}});
  check_refusal("an input has a buffer of another server", [&] { rig.launch(work, other.allocate(), rig.allocate()); });
  check_refusal("output has a buffer of another server", [&] { rig.launch(work, rig.allocate(), other.allocate()); });
  check_refusal("prepared by another server", [&] { other.launch(work, other.allocate(), other.allocate()); });
  check_refusal("another server", [&] { (void)rig.download(other.allocate()); });
}

TEST_CASE("queued work keeps what it uses, and buffers and work outlive their launcher") {
  std::optional<Rig> rig(std::in_place);
  const Affine first{.dst = scratch, .count = 50'000};
  const Affine second{.src = scratch, .count = 50'000};
  const auto output = rig->allocate(50'000);
  rig->launch(rig->prepare({first, second}), rig->upload(counting(50'000)), output);
  CHECK(rig->download(output) == second.of(first.of(counting(50'000))));

  const auto work = rig->prepare({first, second});
  for (int i = 0; i < 3; ++i) rig->launch(work, output, output);
  rig.reset();
  CHECK(output->size() == 200'000);
}

TEST_CASE("timing runs every repeat, and reads the device's clock") {
  Rig rig;
  const Affine step{.in_place = true};
  const auto work = rig.prepare({step});
  const Tensor tensor{rig.upload(counting(100))};
  const vulkan::Arguments arguments{{&tensor, 1}, &tensor};
  CHECK(rig.launcher.time(work, arguments, 3) > 0);
  CHECK(rig.download(tensor.buffer) == step.of(step.of(step.of(counting(100)))));
  check_refusal("repeats must be from 1", [&] { (void)rig.launcher.time(work, arguments, 0); });
}

TEST_CASE("there are statistics exactly when the driver offers them") {
  Rig rig;
  const std::string statistics = rig.launcher.statistics(Affine{}.plan());
  CHECK(statistics.empty() != rig.launcher.profile().features.contains("pipelineExecutableInfo"));
}

TEST_CASE("eight threads share a launcher") {
  Rig rig(plain_options());
  const auto job = [&](std::uint32_t thread, std::uint32_t round) {
    const std::uint32_t count = 100 + 37 * round + thread;
    const Affine first{.dst = scratch, .count = count, .factor = 1 + thread % 3, .addend = round};
    const Affine second{.src = scratch, .count = count, .addend = thread};
    const auto output = rig.allocate(count);
    rig.launch(rig.prepare({first, second}), rig.upload(counting(count, thread)), output);
    if (round % 7 == 0) rig.launcher.wait();
    CHECK(rig.download(output) == second.of(first.of(counting(count, thread))));
  };
  std::vector<std::thread> threads;
  for (std::uint32_t thread = 0; thread < 8; ++thread) {
    threads.emplace_back([&, thread] {
      for (std::uint32_t round = 0; round < 60; ++round) job(thread, round);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST_CASE("the validation layer reports an access one word past a buffer") {
  vulkan::DeviceOptions options = device_options();
  if (!options.on_validation_message) return;
  std::string messages;
  options.on_validation_message = [&](std::string_view message) { messages += message; };
  Rig rig(options);

  Affine affine;
  SUBCASE("the output") {}
  SUBCASE("scratch, after a larger one was made") { affine.dst = scratch; }
  const auto larger = rig.prepare({{.dst = scratch, .count = 1000}});
  Plan plan = affine.plan();
  const auto launch = [&] {
    rig.launch(rig.launcher.prepare({&plan, 1}), rig.upload(counting(101)), rig.allocate(100));
    rig.launcher.wait();
  };
  launch();
  CHECK(messages.empty());

  const std::uint32_t too_many = 101;
  std::memcpy(&plan.dispatches[0].push_constants.bytes[offsetof(AffinePush, count)], &too_many, sizeof too_many);
  launch();
  CHECK_MESSAGE(messages.find(" of bounds") != std::string::npos, messages);
}

}  // namespace
}  // namespace kerncat::test
