// Every claim of thread safety in the public headers, at once. The tsan preset runs this under ThreadSanitizer.
#include <doctest/doctest.h>

#include <array>
#include <atomic>
#include <latch>
#include <mutex>
#include <thread>

#include "floats.hpp"
#include "host.hpp"
#include "kerncat/queries.hpp"

namespace kerncat::test {
namespace {

constexpr int thread_count = 8;

void in_threads(auto work) {
  std::latch start(thread_count);
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < thread_count; ++thread) {
    threads.emplace_back([&, thread] {
      start.arrive_and_wait();
      work(thread);
    });
  }
}

/// The built-in catalog, and the general `blur_pass` once more under an id that outranks all others.
Catalog rival_catalog() {
  const Descriptor& general = *builtin_catalog().find_descriptor("core/blur_pass.general");
  const std::string manifest = R"({"format": 1, "name": "rival", "templates": {"general": )" + general.json() +
                               R"(}, "descriptors": [{"id": "rival/pass", "extends": ["general"], "priority": 99}]})";
  std::vector<PackFile> files{{"pack.json", std::as_bytes(std::span(manifest))}};
  for (const Descriptor* each : {&general, general.for_images.get()}) {
    files.push_back({each->module->name, std::as_bytes(std::span(each->module->words))});
  }
  return builtin_catalog().with(Pack::load(files, ModuleCheck::none));
}

TEST_CASE("eight threads match, launch and swap catalogs on one server") {
  const std::array catalogs{builtin_catalog(), rival_catalog()};
  const Pipeline doubling = step("blur_pass:taps=0,2,0:axis=x");
  const Query query = blur_pass(grid, {.radius = 1, .axis = Axis::x});
  Host host;
  Server server = Server::adopt(host.device);
  const Prepared shared = server.prepare(doubling, {.inputs = {grid}});
  const Tensor constant = upload(server);
  std::array<std::atomic<int>, 2> winners{};

  in_threads([&](int thread) {
    const Semaphore done = server.make_semaphore();
    const HostBuffer arrived = server.allocate_host(24);
    for (int round = 1; round <= 25; ++round) {
      server.set_catalog(catalogs.at((thread + round) % 2));
      const Resolution found = resolve(server.catalog(), query, server.profile());
      ++winners.at(found.plan->descriptor->id == "rival/pass" ? 1 : 0);

      const auto value = static_cast<float>(thread * 100 + round);
      const View row = View::dense(DType::f32, Layout::hw, {1 + round % 3, 3});
      const Floats floats(row.element_count(), value);
      CHECK(download(server, server.run(doubling, upload(server, floats, row))) == Floats(floats.size(), 2 * value));

      server.launch(shared, {&constant, 1}, {arrived.buffer, grid});
      server.signal(done, round);
      round % 2 == 0 ? done.wait(round) : server.progress().wait(server.flush());
      CHECK(floats_of(arrived.bytes) == Floats{-2, 4, -6, 8, -10, 12});
    }
  });
  CHECK((winners[0] > 0 && winners[1] > 0));
}

TEST_CASE("eight threads record one pass, while they launch on its image and share the queue") {
  Host host;
  std::mutex queue;
  host.device.lock_queue = [&] { queue.lock(); };
  host.device.unlock_queue = [&] { queue.unlock(); };
  Server server = Server::adopt(host.device);
  const Tensor image = upload(server, values, View::of_image("r32f", 3, 2));
  const Prepared prepared = server.prepare(step("blur:sigma=0.3"), {.inputs = {image.view}, .output = grid});
  const HostBuffer output = server.allocate_host(24);
  const Pass pass = server.bind(prepared, {&image, 1}, {output.buffer, grid}, {.varies_sigma = true});
  const Tensor launched = server.allocate(grid);
  server.launch(prepared, {&image, 1}, launched);
  const Floats blurred = download(server, launched);

  std::array<VkCommandBuffer, thread_count> recordings{};
  for (VkCommandBuffer& each : recordings) each = host.make_commands();
  in_threads([&](int thread) {
    for (int round = 0; round < 5; ++round) {
      const Tensor own = server.allocate(grid);
      server.launch(prepared, {&image, 1}, own);
      CHECK(download(server, own) == blurred);
    }
    host.record(recordings.at(thread), [&](VkCommandBuffer commands) { pass.record(commands, 0); });
    const std::scoped_lock lock(queue);
    host.submit(recordings.at(thread));
  });
  host.wait();
  CHECK(floats_of(output.bytes) == values);
  CHECK(blurred != values);
}

}  // namespace
}  // namespace kerncat::test
