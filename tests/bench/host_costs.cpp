// Prints what kerncat costs the host, as a Markdown table: wall-clock medians, with the target of each.
//
// Usage: host_costs [launch] [record] [resolve] [copy] [start-up]
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <map>
#include <optional>
#include <string>

#include "kerncat/kerncat.hpp"
#include "server/host.hpp"
#include "server/intercept.hpp"
#include "support/environment.hpp"

namespace kerncat::bench {
namespace {

const View small = View::parse("u8:hwc:64x64x3");

/// Launches in a row. They fit in the queue, so the host never waits for the device.
constexpr int burst = 1000;

/// Adds the microseconds of its life to a total.
class Stopwatch {
 public:
  explicit Stopwatch(double& total) : total_(total) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() {
    total_ += std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  double& total_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

double microseconds(auto work) {
  double time = 0;
  {
    const Stopwatch stopwatch(time);
    work();
  }
  return time;
}

/// Of `measure()`, which is repeated for about a second. The first half is not counted, since clocks rise under load.
double median(auto measure) {
  std::vector<double> times;
  for (double spent = 0; spent < 1e6 || times.size() < 6;) spent += microseconds([&] { times.push_back(measure()); });
  const std::span steady = std::span(times).subspan(times.size() / 2);
  std::ranges::sort(steady);
  return steady[steady.size() / 2];
}

double each_of(int count, auto work) {
  const auto all = [&] {
    for (int i = 0; i < count; ++i) work(i);
  };
  return microseconds(all) / count;
}

void print(std::string_view what, double value, std::string_view unit, std::string_view target = "–") {
  fmt::print("| {} | {:.2f} {} | {} |\n", what, value, unit, target);
  std::fflush(stdout);
}

void launching() {
  Server server({.device = test::device_name()});
  const Tensor input = server.allocate(small);
  const Tensor output = server.allocate(small);
  for (const char* step : {"flip:axis=y", "blur:sigma=2"}) {
    const Pipeline pipeline = Pipeline().then(step);
    const Prepared prepared = server.prepare(pipeline, {.inputs = {small}});
    const auto launch = [&](int) { server.launch(prepared, {&input, 1}, output); };
    const auto queued = [&](auto work) { return median([&] { return server.wait(), each_of(burst, work); }); };
    const auto line = [&](std::string_view what, double time, std::string_view target) {
      print(fmt::format("`{}` on 64×64: {}", step, what), time, "µs", target);
    };
    line("launch and wait", median([&] { return microseconds([&] { launch(0), server.wait(); }); }), "20 µs");
    line("launch, queued", queued(launch), "3 µs");
    line("run into a tensor, queued", queued([&](int) { server.run(pipeline, {&input, 1}, output); }), "3 µs");
    line("run into a new tensor, queued", queued([&](int) { (void)server.run(pipeline, input); }), "3 µs");
    line("the device's time for one of a row", median([&] { return server.time(prepared, {&input, 1}, output, 100); }),
         "–");
  }
}

void recording() {
  test::Host host;
  Server server = Server::adopt(host.device);
  const auto line = [&](std::string_view what, const View& view, const PassOptions& options, std::string_view target) {
    const Tensor input = server.allocate(view);
    const Prepared prepared = server.prepare(Pipeline().blur({.sigma = 2}), {.inputs = {view}, .output = view});
    const Pass pass = server.bind(prepared, {&input, 1}, server.allocate(view), options);
    const auto measure = [&] {
      double time = 0;
      host.submit([&](VkCommandBuffer commands) { time = each_of(100, [&](int) { pass.record(commands); }); });
      host.wait();
      return time;
    };
    print(what, median(measure), "µs", target);
  };
  line("Record a blur of buffers, between the caller's barriers", small, {.earlier_stages = 0, .later_stages = 0},
       "0.5 µs");
  line("The same with its own two barriers", small, {}, "–");
  line("The same with a new sigma", small, {.varies_sigma = true}, "–");
  line("The same on RGBA16F images", View::of_image("rgba16f", 64, 64), {.varies_sigma = true}, "–");
}

/// The built-in catalog, and descriptors that each take one exact shape of `blur_pass`. None of them is launched.
Catalog with_more_descriptors(int count) {
  std::string manifest = R"({"format": 1, "name": "many", "templates": {"exact": {
      "category": "image", "operation": "blur_pass@1", "module": "any.spv", "dtype": ["f32"], "priority": 50,
      "accumulation_dtype": "f32", "static_parameters": {"radius": {}, "axis": {}},
      "reductions": [{"name": "blur_tap", "operator": "weighted_sum", "extents": ["2*radius+1"]}],
      "threadgroup": [64, 1, 1], "grid": [1, 1, 1]}}, "descriptors": [)";
  for (int i = 0; i < count; ++i) {
    manifest += fmt::format(R"({2}{{"id": "many/{0}x{1}", "extends": ["exact"],
        "inputs": [{{"name": "src", "extents": {{"h": {0}, "w": {1}}}}}, {{"name": "taps", "extents": {{"w": "2*radius+1"}}}}],
        "outputs": [{{"name": "dst", "extents": {{"h": {0}, "w": {1}}}}}]}})",
                            i / 100 + 1, i % 100 + 1, i == 0 ? "" : ",");
  }
  manifest += "]}";
  const auto& words = builtin_catalog().descriptors().front()->module->words;
  const std::array files{PackFile{"pack.json", std::as_bytes(std::span(manifest))},
                         PackFile{"any.spv", std::as_bytes(std::span(words))}};
  return builtin_catalog().with(Pack::load(files, ModuleCheck::none));
}

void resolving() {
  const DeviceProfile profile = DeviceProfile::typical();
  std::int64_t shapes = 0;
  const auto next_query = [&] {
    ++shapes;
    return blur_pass(View::dense(DType::f32, Layout::hw, {200 + shapes / 2000, 200 + shapes % 2000}),
                     {.radius = 3, .axis = Axis::x});
  };
  for (const int more : {0, 10'000}) {
    const Catalog catalog = with_more_descriptors(more);
    Resolver resolver(catalog, profile);
    const auto answer = [&](const Query& query) {
      if (!*resolver.resolve(query)) throw Error(ErrorCode::no_match, "a query found no kernel");
    };
    const auto new_shapes = [&] {
      std::vector<Query> queries(200);
      std::ranges::generate(queries, next_query);
      return each_of(200, [&](int i) { answer(queries[i]); });
    };
    const Query query = next_query();
    const std::string what = fmt::format("Resolve among {} descriptors: ", catalog.descriptors().size());
    print(what + "repeated", median([&] { return each_of(200, [&](int) { answer(query); }); }), "µs", "2 µs");
    print(what + "a new shape", median(new_shapes), "µs", "20 µs");
  }
}

void copying() {
  constexpr std::int64_t size = std::int64_t{256} << 20;
  Server server({.device = test::device_name()});
  const std::shared_ptr<Buffer> buffer = server.allocate(View::dense(DType::u8, Layout::w, {size})).buffer;
  const HostBuffer host = server.allocate_host(size);
  std::ranges::fill(host.bytes, std::byte{1});
  Bytes ordinary(size);
  const auto line = [&](std::string_view what, std::string_view target, auto copy) {
    print(what, size / median([&] { return microseconds([&] { copy(), server.wait(); }); }) / 1000, "GB/s", target);
  };
  line("Copy 256 MiB from a host buffer", "45 GB/s", [&] { server.copy(host.buffer, 0, buffer, 0, size); });
  line("Copy 256 MiB to a host buffer", "45 GB/s", [&] { server.copy(buffer, 0, host.buffer, 0, size); });
  line("Write it from ordinary memory", "–", [&] { server.write(buffer, 0, ordinary); });
  line("Read it into ordinary memory", "–", [&] { server.read(buffer, 0, ordinary); });
}

/// For a process that has not touched kerncat yet. The table of functions is wrapped as soon as the device is open.
void start_up(bool prints) {
  std::map<std::string_view, double> calls;
  const auto timed = [&](std::string_view name) {
    return [&total = calls[name]](auto real, auto... arguments) {
      const Stopwatch stopwatch{total};
      return real(arguments...);
    };
  };
  double driver = 0;
  double beyond = 0;
  std::optional<Stopwatch> stopwatch(std::in_place, driver);
  const auto watch = [&](test::Table& table) {
    stopwatch.emplace(beyond);
#define KERNCAT_TIME(name) test::intercept<&test::Table::name>(table, timed(#name));
    KERNCAT_DEVICE_FUNCTIONS(KERNCAT_TIME)
#undef KERNCAT_TIME
  };
  Server server({.device = test::device_name(), .wrap_functions = watch});
  const Tensor input = server.upload(Bytes(small.bytes().end), small);
  (void)server.download(server.run(Pipeline().blur({.sigma = 2}), input));
  stopwatch.reset();
  if (!prints) return;
  print("Start the driver and open the device, while the catalog is read", driver / 1000, "ms");
  print("Start-up beyond that, to a first result, with a warm cache", beyond / 1000, "ms", "15 ms");
  for (const auto& [name, time] : calls) {
    if (time > beyond / 25) print(fmt::format("– of which in `{}`", name), time / 1000, "ms");
  }
}

int run(const std::vector<std::string>& words) {
  if (words.size() == 2 && words[1].starts_with("--")) return start_up(words[1] == "--warm"), 0;
  const auto wants = [&](std::string_view part) { return words.size() == 1 || std::ranges::count(words, part) != 0; };
  fmt::print("| Host cost | Measured | Target |\n|---|---|---|\n");
  if (wants("launch")) launching();
  if (wants("record")) recording();
  if (wants("resolve")) resolving();
  if (wants("copy")) copying();
  if (!wants("start-up")) return 0;
  std::fflush(stdout);
  // The first process fills the cache for the second.
  const auto fails = [&](const char* flag) {
    return std::system(fmt::format("\"{}\" {}", words[0], flag).c_str()) != 0;
  };
  return fails("--cold") || fails("--warm") ? 1 : 0;
}

}  // namespace
}  // namespace kerncat::bench

int main(int count, char** words) try {
  return kerncat::bench::run({words, words + count});
} catch (const std::exception& error) {
  fmt::print(stderr, "host_costs: {}\n", error.what());
  return 1;
}
