#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>

#include "affine.hpp"
#include "errors.hpp"
#include "intercept.hpp"

namespace kerncat::test {
namespace {

constexpr std::int64_t mib = std::int64_t{1} << 20;

/// A launcher whose calls for memory are counted, and fail past a budget.
struct MeteredRig {
  void attach(Table& table) {
    finish_only_on_wait(table, finished);
    intercept<&Table::vkAllocateMemory>(table, [this](auto real, auto device, auto info, auto callbacks, auto memory) {
      const auto size = static_cast<std::int64_t>(info->allocationSize);
      if (held + size > budget) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
      const VkResult result = real(device, info, callbacks, memory);
      ++allocations;
      peak = std::max(peak, held += sizes[*memory] = size);
      return result;
    });
    observe<&Table::vkFreeMemory>(table, [this](auto, VkDeviceMemory memory, auto) { held -= sizes[memory]; });
  }

  std::shared_ptr<Buffer> allocate(std::int64_t bytes) { return rig.launcher.memory().allocate(bytes); }

  std::map<VkDeviceMemory, std::int64_t> sizes;
  std::int64_t budget = std::int64_t{1} << 40, held = 0, peak = 0;
  int allocations = 0;
  std::uint64_t finished = 0;
  Rig rig{plain_options([this](Table& table) { attach(table); })};
};

TEST_CASE("a range set agrees with a bitmap") {
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    vulkan::RangeSet set;
    std::string bitmap(100, '.');
    for (int step = 0; step < 40; ++step) {
      const std::size_t size = 1 + random() % 8;
      const std::size_t begin = random() % (bitmap.size() - size);
      REQUIRE(set.intersects({begin, begin + size}) == (bitmap.find('#', begin) < begin + size));
      if (step % 3 != 0) {
        set.insert({begin, begin + size});
        bitmap.replace(begin, size, size, '#');
        continue;
      }
      const std::size_t run = bitmap.find(std::string(size, '#'));
      REQUIRE(set.take(size).value_or(std::string::npos) == run);
      if (run != std::string::npos) bitmap.replace(run, size, size, '.');
    }
  }
}

TEST_CASE("bytes come back as they went, in transfers larger than all of staging") {
  constexpr std::int64_t staging = vulkan::Staging::chunk_size * std::int64_t{vulkan::Staging::chunk_count};
  Rig rig;
  const Words words = counting(staging * 3 / 2 / 4 + 5);
  const auto sent = std::as_bytes(std::span(words));
  const auto small = rig.upload({1, 2, 3});
  const auto buffer = rig.launcher.memory().allocate(std::ssize(sent) + 3);
  rig.launcher.memory().write(buffer.get(), 3, sent);

  Words received(words.size());
  rig.launcher.memory().read(buffer.get(), 3, std::as_writable_bytes(std::span(received)));
  CHECK((received == words));
  CHECK(rig.download(small) == Words{1, 2, 3});
}

TEST_CASE("a copy must lie inside its buffer, and touches nothing else") {
  Rig rig;
  vulkan::Memory& memory = rig.launcher.memory();
  const auto buffer = rig.upload({0, 0});
  std::array bytes{std::byte{1}, std::byte{2}, std::byte{3}};
  check_refusal("3 bytes at offset 6 leaves its buffer of 8", [&] { memory.write(buffer.get(), 6, bytes); });
  check_refusal("at offset -1", [&] { memory.read(buffer.get(), -1, bytes); });
  check_refusal("leaves its buffer", [&] { memory.read(buffer.get(), INT64_MAX, bytes); });
  check_refusal("has no buffer", [&] { memory.read(nullptr, 0, bytes); });
  check_refusal("at least one byte", [&] { (void)memory.allocate(0); });

  memory.write(buffer.get(), 8, {});
  memory.write(buffer.get(), 3, bytes);
  CHECK(rig.download(buffer) == Words{0x01000000, 0x00000302});
}

TEST_CASE_FIXTURE(MeteredRig, "small buffers share a block, aligned and apart") {
  std::vector<std::shared_ptr<Buffer>> buffers;
  for (std::int64_t size = 1; size < 3000; size += 7) buffers.push_back(allocate(size));
  for (std::size_t i = 0; i < buffers.size(); i += 3) buffers[i] = allocate(buffers[i]->size() / 2 + 1);
  std::ranges::sort(buffers, {}, [](const auto& buffer) { return buffer->address(); });
  for (std::size_t i = 1; i < buffers.size(); ++i) {
    REQUIRE(buffers[i]->address() % 256 == 0);
    REQUIRE(buffers[i]->address() >= buffers[i - 1]->address(buffers[i - 1]->size()));
  }
  CHECK(allocations == 1);
}

TEST_CASE_FIXTURE(MeteredRig, "memory is flat over 50,000 sizes") {
  std::mt19937 random(3);
  const auto work = rig.prepare({{}});
  std::array<std::shared_ptr<Buffer>, 4> live;
  for (std::size_t i = 0; i < 50'000; ++i) {
    auto& buffer = live[i % live.size()];
    buffer = allocate(400 + static_cast<std::int64_t>(random() % (48 * mib)));
    if (i % 50 == 49) rig.launch(work, live[(i + 1) % live.size()], buffer);
  }
  CHECK(peak <= 768 * mib);
  CHECK(allocations <= 30);
}

TEST_CASE_FIXTURE(MeteredRig, "a large buffer that queued work uses is reused without waiting") {
  const auto work = rig.prepare({{}});
  const auto input = rig.allocate();
  const int before = allocations;
  for (int i = 0; i < 20; ++i) rig.launch(work, input, allocate(100 * mib - i));
  CHECK(allocations == before + 1);
  CHECK(finished == 0);
}

TEST_CASE_FIXTURE(MeteredRig, "when memory runs out, what is spare or held by finished work goes first") {
  const auto work = rig.prepare({{}});
  budget = held + 150 * mib;
  rig.launch(work, rig.allocate(), allocate(100 * mib));
  const auto larger = allocate(120 * mib);
  check_error(ErrorCode::out_of_memory, "the device is out of memory", [&] { (void)allocate(120 * mib); });
  CHECK(allocate(20 * mib)->size() == 20 * mib);
}

TEST_CASE("a buffer past 4 GiB works, or is refused with the limit named") {
  const vulkan::SizeLimit limit = vulkan::choose_device(vulkan::Instance(), plain_options().name).largest_buffer;
  constexpr std::int64_t far_word = (std::int64_t{1} << 30) + 10;
  Rig rig(plain_options());
  if (limit.bytes < std::uint64_t{5} << 30) {
    check_error(ErrorCode::out_of_memory, std::string(limit.name), [&] { (void)rig.allocate(std::int64_t{5} << 28); });
    return;
  }
  const auto buffer = rig.allocate(far_word + 200);
  const Affine affine{.src = {first_input_buffer, far_word}, .dst = {output_buffer, far_word + 100}};
  Words words = counting(100);
  rig.launcher.memory().write(buffer.get(), far_word * 4, std::as_bytes(std::span(words)));
  rig.launch(rig.prepare({affine}), buffer, buffer);
  rig.launcher.memory().read(buffer.get(), (far_word + 100) * 4, std::as_writable_bytes(std::span(words)));
  CHECK(words == affine.of(counting(100)));
}

}  // namespace
}  // namespace kerncat::test
