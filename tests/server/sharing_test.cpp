#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <thread>

#include "errors.hpp"
#include "floats.hpp"
#include "host.hpp"
#include "intercept.hpp"
#include "support/test_device.hpp"

namespace kerncat::test {
namespace {

const Floats magnitudes{1, 2, 3, 4, 5, 6};

Server plain_server() { return Server({.device = device_name()}); }

TEST_CASE("a host buffer is copied both ways, and kernels can reach it") {
  Server server = plain_server();
  const HostBuffer host = server.allocate_host(50);
  REQUIRE(host.bytes.size() == 50);
  std::ranges::copy(std::as_bytes(std::span(values)), host.bytes.begin() + 1);
  const Tensor tensor = server.allocate(grid);
  server.copy(host.buffer, 1, tensor.buffer, 0, 24);
  server.copy(tensor.buffer, 0, host.buffer, 26, 24);
  server.run(step("abs"), {&tensor, 1}, {host.buffer, grid});
  server.wait();
  CHECK(floats_of(host.bytes.first(24)) == magnitudes);
  CHECK(floats_of(host.bytes.last(24)) == values);

  check_refusal("overlap", [&] { server.copy(host.buffer, 0, host.buffer, 23, 24); });
  check_refusal("leaves its buffer of 24", [&] { server.copy(host.buffer, 0, tensor.buffer, 1, 24); });
  check_refusal("a copy of -1 bytes", [&] { server.copy(host.buffer, 0, tensor.buffer, 0, -1); });
  check_refusal("at least one byte", [&] { (void)server.allocate_host(0); });
}

TEST_CASE("work waits for one semaphore and signals another") {
  Host host;
  Server server = Server::adopt(host.device, {.wait_limit = std::chrono::milliseconds(30'000)});
  const Semaphore ready = server.wrap_semaphore({host.make_semaphore()});
  const Semaphore done = server.make_semaphore();
  const HostBuffer memory = server.allocate_host(24);
  const Tensor tensor{memory.buffer, grid};
  const Prepared prepared = server.prepare(step("abs"), {.inputs = {grid}});

  server.wait_for(ready, 5);
  server.launch(prepared, {&tensor, 1}, tensor);
  server.signal(done, 7);
  check_refusal("will be at 7, and the signal is 7", [&] { server.signal(done, 7); });
  check_refusal("has yet to signal", [&] { done.signal(3); });
  CHECK(done.value() == 0);
  std::jthread producer([&] {
    std::ranges::copy(std::as_bytes(std::span(values)), memory.bytes.begin());
    ready.signal(5);
  });
  producer.join();  // Debian's validation layer stalls if a wait ends before it has noted the signal that began it.
  done.wait(7);
  CHECK(floats_of(memory.bytes) == magnitudes);

  check_refusal("must rise", [&] { ready.signal(5); });
  check_refusal("of another server", [&] { plain_server().signal(done, 9); });
  check_refusal("the Semaphore is empty", [&] { server.wait_for({}, 1); });
}

TEST_CASE("progress follows flush, with no submission of its own") {
  int submits = 0;
  Server server({.device = device_name(),
                 .wrap_functions = [&](Table& table) { count_calls<&Table::vkQueueSubmit>(table, submits); }});
  const Tensor input = upload(server);
  const Prepared prepared = server.prepare(step("abs"), {.inputs = {grid}});
  const HostBuffer output = server.allocate_host(24);

  const Semaphore progress = server.progress();
  progress.wait(server.flush());

  const int before = submits;
  server.launch(prepared, {&input, 1}, {output.buffer, grid});
  server.progress().wait(server.flush());
  CHECK(submits == before + 1);
  CHECK(floats_of(output.bytes) == magnitudes);
  check_refusal("has yet to signal", [&] { progress.signal(1000); });
}

TEST_CASE("many results cost an importer one import, and it reads them in place") {
  Server exporter = plain_server();
  Server importer = plain_server();
  REQUIRE(exporter.sharing().id == importer.sharing().id);
  if (!exporter.sharing().has_memory_files) return;

  std::map<std::weak_ptr<const void>, std::shared_ptr<Buffer>, std::owner_less<>> imports;
  std::vector<Tensor> results;
  for (int i = 0; i < 5; ++i) {
    const Tensor input = upload(exporter, Floats(6, static_cast<float>(-i)));
    const Tensor& result = results.emplace_back(exporter.allocate_exportable(grid));
    exporter.run(step("abs"), {&input, 1}, result);
    exporter.wait();

    const BlockPlace place = place_of(*result.buffer);
    std::shared_ptr<Buffer>& block = imports[place.block];
    if (!block) {
      MemoryFile file = export_block(*result.buffer);
      block = importer.import_block(file);
      CHECK(file.fd == -1);
    }
    View view = grid;
    view.offset = place.offset;
    CHECK(download(importer, importer.run(step("abs"), {block, view})) == Floats(6, static_cast<float>(i)));
  }
  CHECK(imports.size() == 1);

  check_refusal("allocate_exportable", [&] { (void)place_of(*exporter.allocate(grid).buffer); });
  check_refusal("allocate_exportable", [&] { (void)export_block(*imports.begin()->second); });
  MemoryFile file = export_block(*results[0].buffer);
  const auto refused = [&](const std::string& words, auto spoil) {
    MemoryFile spoiled = file;
    spoil(spoiled);
    check_refusal(words, [&] { (void)importer.import_block(spoiled); });
  };
  refused("another device or driver", [](MemoryFile& each) { each.device = DeviceId{}; });
  refused("descriptor -1", [](MemoryFile& each) { each.fd = -1; });
  refused("of type 31", [](MemoryFile& each) { each.memory_type = 31; });
  (void)importer.import_block(file);
}

TEST_CASE("shared memory is taken from outside Vulkan for each job, and handed back") {
  std::vector<bool> acquires;
  Server server({.device = device_name(), .wrap_functions = [&](Table& table) {
                   observe<&Table::vkCmdPipelineBarrier>(
                       table, [&](auto, auto, auto, auto, auto, auto, auto count, auto barrier, auto...) {
                         if (count != 0) acquires.push_back(barrier->srcQueueFamilyIndex == VK_QUEUE_FAMILY_EXTERNAL);
                       });
                 }});
  if (!server.sharing().has_memory_files) return;
  const Tensor tensor = server.allocate_exportable(grid);
  server.run(step("abs"), {&tensor, 1}, tensor);
  CHECK(acquires == std::vector{true, false});
}

TEST_CASE("a semaphore that is exported orders the work of two servers, or the lack of that is named") {
  Server first = plain_server();
  Server second = plain_server();
  const Semaphore done = first.make_semaphore();
  if (!first.sharing().has_semaphore_files) {
    check_error(ErrorCode::no_device, "VK_KHR_external_semaphore_fd", [&] { (void)done.export_fd(); });
    return;
  }
  int fd = done.export_fd();
  const Semaphore imported = second.import_semaphore(fd);
  CHECK(fd == -1);
  check_refusal("cannot be exported", [&] { (void)imported.export_fd(); });

  const Tensor shared = first.allocate_exportable(grid);
  MemoryFile file = export_block(*shared.buffer);
  const std::shared_ptr<Buffer> block = second.import_block(file);
  const HostBuffer arrived = second.allocate_host(24);
  second.wait_for(imported, 1);
  second.copy(block, place_of(*shared.buffer).offset, arrived.buffer, 0, 24);
  second.flush();
  first.write(shared.buffer, 0, std::as_bytes(std::span(values)));
  first.signal(done, 1);
  second.wait();
  CHECK(floats_of(arrived.bytes) == values);
}

}  // namespace
}  // namespace kerncat::test
