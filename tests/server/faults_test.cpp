#include <doctest/doctest.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <set>
#include <thread>

#include "errors.hpp"
#include "floats.hpp"
#include "host.hpp"
#include "ledger.hpp"
#include "support/test_device.hpp"
#include "vulkan/allocation.hpp"

// These exist only under LeakSanitizer.
extern "C" [[gnu::weak]] void __lsan_disable();
extern "C" [[gnu::weak]] void __lsan_enable();

namespace kerncat::test {
namespace {

using namespace std::chrono_literals;

const Floats magnitudes{1, 2, 3, 4, 5, 6};

/// Closes a descriptor that no import has taken.
struct OpenFile {
  int& fd;
  ~OpenFile() {
    if (fd >= 0) close(fd);
  }
};

/// One kernel, since compiling takes most of the time, through every part of the server. It checks what it gets.
void whole_job(Server& server, Host& host) {
  const Semaphore gate = server.make_semaphore();
  gate.signal(1);
  server.wait_for(gate, 1);
  const Tensor image = upload(server, values, View::of_image("r32f", 3, 2));
  const Prepared prepared = server.prepare(step("abs"), {.inputs = {image.view}, .output = grid});
  const Tensor output = server.sharing().has_memory_files ? server.allocate_exportable(grid) : server.allocate(grid);
  static_cast<void>(server.time(prepared, {&image, 1}, output));
  server.signal(gate, 2);
  server.progress().wait(server.flush());
  const Floats launched = download(server, output);
  CHECK(launched == magnitudes);

  const HostBuffer memory = server.allocate_host(24);
  const Pass pass = server.bind(prepared, {&image, 1}, {memory.buffer, grid});
  host.submit([&](VkCommandBuffer commands) { pass.record(commands); });
  host.wait();
  CHECK(floats_of(memory.bytes) == magnitudes);

  if (server.sharing().has_memory_files) {
    MemoryFile file = export_block(*output.buffer);
    const OpenFile open{file.fd};
    static_cast<void>(server.import_block(file));
  }
  if (server.sharing().has_semaphore_files) {
    int fd = gate.export_fd();
    const OpenFile open{fd};
    static_cast<void>(server.import_semaphore(fd));
  }
}

/// Counts the job's calls of each function that `can_fail`, and then runs it on a new server for each of those calls,
/// which returns `failure`. `after(server, host, error, name)` follows each error. Returns the functions that failed.
std::set<std::string> fail_each_call(VkResult failure, auto can_fail, auto after) {
  Host host;
  Ledger ledger;
  std::set<std::string> failed;
  const auto run_failing = [&](const std::string& target, int number) {
    INFO("call ", number, " of ", target);
    std::map<std::string, int> calls;
    std::string_view last;
    ledger.fault = [&](std::string_view name) {
      const bool polls = std::exchange(last, name) == name && name == "vkGetSemaphoreCounterValue";
      if (polls || !can_fail(name) || ++calls[std::string(name)] != number || name != target) return VK_SUCCESS;
      failed.insert(target);
      return failure;
    };
    std::optional<Server> server;
    try {
      whole_job(server.emplace(Server::adopt(host.device, {.wrap_functions = ledger.wrapper()})), host);
    } catch (const Error& error) {
      INFO(std::string(error.what()));
      after(server, host, error, target);
    }
    server.reset();
    REQUIRE(ledger.handles() == 0);
    return calls;
  };
  for (const auto& [name, count] : run_failing("nothing", 0)) {
    for (int number = 1; number <= count; ++number) run_failing(name, number);
  }
  return failed;
}

void check_lost(Server& server) {
  const auto lost = [](auto action) { check_error(ErrorCode::device_lost, "the device was lost", action); };
  lost([&] { server.wait(); });
  lost([&] { (void)server.allocate(grid); });
  lost([&] { (void)server.make_semaphore(); });
  lost([&] { (void)server.prepare(step("abs"), {.inputs = {grid}}); });
}

TEST_CASE("whichever call runs out of memory, the job is right or throws, nothing leaks, and the next job is right") {
  const auto after = [](std::optional<Server>& server, Host& host, const Error& error, std::string_view name) {
    // Commands that callers were told are queued are gone then.
    const bool drops_commands = name == "vkEndCommandBuffer";
    CHECK(error.code() == (drops_commands ? ErrorCode::device_lost : ErrorCode::out_of_memory));
    if (server) drops_commands ? check_lost(*server) : whole_job(*server, host);
  };
  const auto names = fail_each_call(VK_ERROR_OUT_OF_DEVICE_MEMORY, [](std::string_view) { return true; }, after);
  for (const std::string name : {"vkAllocateDescriptorSets", "vkCreateComputePipelines", "vkCreateImageView",
                                 "vkMapMemory", "vkQueueSubmit", "vkQueueWaitIdle", "vkGetQueryPoolResults"}) {
    CHECK_MESSAGE(names.contains(name), name);
  }
}

TEST_CASE("wherever the device is lost, it stays lost, and nothing leaks") {
  const std::set<std::string_view> telling{"vkGetQueryPoolResults", "vkGetSemaphoreCounterValue", "vkQueueSubmit",
                                           "vkWaitSemaphores"};
  const auto after = [](std::optional<Server>& server, Host&, const Error& error, std::string_view) {
    CHECK(error.code() == ErrorCode::device_lost);
    check_lost(*server);
  };
  const auto names = fail_each_call(VK_ERROR_DEVICE_LOST, [&](auto name) { return telling.contains(name); }, after);
  CHECK(names.size() >= 3);  // A fast device is never slept on.
}

TEST_CASE("a lost device yields no output, even where the driver's wait succeeds") {
  std::optional<std::pair<VkResult, std::uint64_t>> answer;
  bool dies = false;
  std::pair<VkResult, std::uint64_t> last_words{VK_ERROR_DEVICE_LOST, 0};
  SUBCASE("the counter reports it") {}
  SUBCASE("the counter jumps to its end") { last_words = {VK_SUCCESS, ~std::uint64_t{0}}; }
  SUBCASE("the counter passes the last batch") { last_words = {VK_SUCCESS, 1000}; }
  Server server({.device = device_name(), .wrap_functions = [&](Table& table) {
                   observe<&Table::vkQueueSubmit>(table, [&](auto...) {
                     if (dies) answer = last_words;
                   });
                   intercept<&Table::vkGetSemaphoreCounterValue>(table, [&](auto real, auto on, auto of, auto* value) {
                     return answer ? (*value = answer->second, answer->first) : real(on, of, value);
                   });
                 }});
  const Tensor tensor = upload(server);
  server.wait();
  dies = true;
  const Bytes poison(24, std::byte{0xab});
  Bytes bytes = poison;
  check_error(ErrorCode::device_lost, "the device was lost", [&] { server.read(tensor.buffer, 0, bytes); });
  CHECK(bytes == poison);
  check_lost(server);
}

TEST_CASE("losing the device wakes every thread that waits, whatever for") {
  Host host;
  Ledger ledger;
  std::set<std::thread::id> sleepers;
  std::atomic<std::size_t> sleeper_count = 0;
  const std::thread::id main_thread = std::this_thread::get_id();
  Server server = Server::adopt(host.device, {.wrap_functions = ledger.wrapper()});
  const Tensor tensor = upload(server);
  VkSemaphore closed = host.make_semaphore();
  const Semaphore gate = server.wrap_semaphore({closed});
  const Semaphore passed = server.make_semaphore();
  server.wait_for(gate, 1);
  ledger.fault = [&](std::string_view name) {
    if (name == "vkWaitSemaphores") sleepers.insert(std::this_thread::get_id());
    sleeper_count = sleepers.size();
    sleeper_count.notify_all();
    return std::this_thread::get_id() == main_thread ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
  };

  const std::function<void()> waits[] = {[&] { server.wait(); }, [&] { (void)server.download(tensor); },
                                         [&] { gate.wait(1); },
                                         [&] {  // This one fills the ring, and then waits with the queue's lock.
                                           for (std::uint64_t value = 1; value < 100; ++value)
                                             server.signal(passed, value);
                                         }};
  std::vector<std::jthread> threads;
  for (const auto& wait : waits) {
    threads.emplace_back([&] { check_error(ErrorCode::device_lost, "the device was lost", wait); });
    sleeper_count.wait(threads.size() - 1);
  }
  check_error(ErrorCode::device_lost, "the device was lost", [&] { (void)gate.value(); });
  threads.clear();

  ledger.fault = nullptr;
  const VkSemaphoreSignalInfo open{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, closed, 1};
  host.vk.vkSignalSemaphore(host.device.device, &open);
}

TEST_CASE("a timeout frees nothing that is in use, and the work can be waited for again") {
  if (__lsan_disable != nullptr) __lsan_disable();
  static auto* const ledger = new Ledger;  // A server that ends on stuck work leaves its device, and so its table.
  std::optional<Server> server(
      ServerOptions{.device = device_name(), .wait_limit = 20ms, .wrap_functions = ledger->wrapper()});
  if (__lsan_enable != nullptr) __lsan_enable();
  const auto patiently = [](auto wait) {
    for (;;) try {
        return wait();
      } catch (const Error& error) {
        REQUIRE(error.code() == ErrorCode::timeout);
      }
  };
  const Semaphore gate = server->make_semaphore();
  const Semaphore done = server->make_semaphore();
  const HostBuffer output = server->allocate_host(24);
  std::optional<Tensor> image = upload(*server, values, View::of_image("r32f", 3, 2));
  std::optional<Prepared> prepared = server->prepare(step("abs"), {.inputs = {image->view}, .output = grid});
  patiently([&] { server->wait(); });

  server->wait_for(gate, 1);
  server->launch(*prepared, {&*image, 1}, {output.buffer, grid});
  server->signal(done, 1);
  const std::int64_t handles = ledger->handles();
  image.reset();
  prepared.reset();
  check_error(ErrorCode::timeout, "20 ms have passed", [&] { server->wait(); });
  check_error(ErrorCode::timeout, "20 ms have passed", [&] { done.wait(1); });
  CHECK(ledger->handles() == handles);

  SUBCASE("the server goes on") {
    gate.signal(1);
    patiently([&] { server->wait(); });
    CHECK(ledger->handles() < handles);
  }
  SUBCASE("the server ends") {
    server.reset();
    gate.signal(1);
    patiently([&] { done.wait(1); });
  }
  CHECK(floats_of(output.bytes) == magnitudes);
}

/// The host's device as one whose cached memory is not coherent, and which allows few allocations. That memory is one
/// more type, and a mapping of it shows only what was last invalidated.
struct Frugal {
  static constexpr std::uint32_t most_allocations = 8;

  Frugal() {
    self = this;
    device.gpu.get_instance_proc_addr = [](VkInstance instance, const char* name) -> PFN_vkVoidFunction {
      const PFN_vkGetPhysicalDeviceMemoryProperties memory = [](auto, auto* types) {
        *types = self->host.physical.memory;
        VkMemoryType& added = types->memoryTypes[types->memoryTypeCount] = types->memoryTypes[self->cached];
        added.propertyFlags = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
        for (VkMemoryType& type : std::span(types->memoryTypes, types->memoryTypeCount++)) {
          type.propertyFlags &= ~VkMemoryPropertyFlags{VK_MEMORY_PROPERTY_HOST_CACHED_BIT};
        }
      };
      const PFN_vkGetPhysicalDeviceProperties2 limits = [](auto gpu, auto* all) {
        self->host.instance.vk().vkGetPhysicalDeviceProperties2(gpu, all);
        all->properties.limits.maxMemoryAllocationCount = most_allocations;
      };
      const std::string_view wanted = name;
      if (wanted == "vkGetPhysicalDeviceMemoryProperties") return reinterpret_cast<PFN_vkVoidFunction>(memory);
      if (wanted == "vkGetPhysicalDeviceProperties2") return reinterpret_cast<PFN_vkVoidFunction>(limits);
      return self->host.device.gpu.get_instance_proc_addr(instance, name);
    };
  }

  void attach(Table& table) {
    intercept<&Table::vkGetBufferMemoryRequirements>(table, [this](auto real, auto on, auto of, auto* needs) {
      real(on, of, needs);
      needs->memoryTypeBits |= 1U << added;
    });
    intercept<&Table::vkAllocateMemory>(table, [this](auto real, auto on, auto* info, auto callbacks, auto* memory) {
      VkMemoryAllocateInfo true_info = *info;
      if (info->memoryTypeIndex == added) true_info.memoryTypeIndex = cached;
      const VkResult result = real(on, &true_info, callbacks, memory);
      if (info->memoryTypeIndex == added) caches[*memory].lines.resize(info->allocationSize);
      return result;
    });
    intercept<&Table::vkMapMemory>(table, [this](auto real, auto on, auto memory, auto at, auto size, auto, void** to) {
      const VkResult result = real(on, memory, at, size, 0, to);
      if (caches.contains(memory)) caches[memory].memory = std::exchange(*to, caches[memory].lines.data());
      return result;
    });
    observe<&Table::vkInvalidateMappedMemoryRanges>(table, [this](auto, auto, const VkMappedMemoryRange* range) {
      CHECK((range->offset == 0 && range->size == VK_WHOLE_SIZE));
      Cache& cache = caches.at(range->memory);
      std::memcpy(cache.lines.data(), cache.memory, cache.lines.size());
    });
  }

  struct Cache {
    Bytes lines;
    void* memory = nullptr;
  };

  static inline Frugal* self = nullptr;
  Host host;
  VulkanDevice device = host.device;
  std::uint32_t added = host.physical.memory.memoryTypeCount;
  std::uint32_t cached = vulkan::choose_type(host.physical.memory, ~0U, vulkan::Residence::host);
  std::map<VkDeviceMemory, Cache> caches;
};

TEST_CASE_FIXTURE(Frugal, "downloads through memory that is not coherent are right, and nothing else lies in it") {
  Server server = Server::adopt(device, {.wrap_functions = [this](Table& table) { attach(table); }});
  const HostBuffer memory = server.allocate_host(24);
  const Tensor tensor = upload(server);
  server.copy(tensor.buffer, 0, memory.buffer, 0, 24);
  CHECK(download(server, tensor) == values);
  CHECK(download(server, upload(server, magnitudes)) == magnitudes);
  CHECK(floats_of(memory.bytes) == values);
  CHECK(caches.size() == 1);
}

TEST_CASE_FIXTURE(Frugal, "the limit on the number of allocations is kept, and named") {
  Server server = Server::adopt(device, {.wrap_functions = [this](Table& table) { attach(table); }});
  std::vector<HostBuffer> buffers;
  while (buffers.size() < most_allocations) buffers.push_back(server.allocate_host(4));
  check_error(ErrorCode::out_of_memory, "maxMemoryAllocationCount is 8", [&] { (void)server.allocate_host(4); });
  buffers.pop_back();
  CHECK(server.allocate_host(4).bytes.size() == 4);
}

}  // namespace
}  // namespace kerncat::test
