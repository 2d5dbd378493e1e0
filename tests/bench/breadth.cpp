// Times a seeded sample of queries that nobody tuned to, each against its floor, and prints the worst first.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "arguments.hpp"
#include "device.hpp"
#include "json_output.hpp"
#include "kerncat/internal/fail.hpp"
#include "reference/oracle.hpp"
#include "tuning/parallel.hpp"
#include "tuning/testbed.hpp"
#include "workloads.hpp"

namespace kerncat::bench {
namespace {

constexpr std::string_view usage = R"(Usage: breadth [OPTION...] [INDEX...]
  INDEX      Only these queries of the seed, and no comparison of widths
  --seed N   By default 1
  --count N  By default 240; 0 leaves the comparison of widths alone
  --check    Also compare a sample of each output with the reference
  --list     Plan the queries and print them, without compiling or running
  --json     Print a JSON line for each query, and one for the summary)";

constexpr double least_floor_us = 3;
constexpr double large_floor_us = 50;
constexpr double multiply_adds_per_us = 33e6;
constexpr double tolerated_ratio = 5;
constexpr std::int64_t checked_samples = 256;

struct Options {
  std::uint64_t seed = 1;
  std::uint64_t count = 240;
  std::vector<std::uint64_t> indices;
  bool check = false;
  bool list = false;
  bool json = false;
};

Options parse_options(const cli::Words& words) {
  Options options;
  const auto number = [&](cli::Words::const_iterator word) {
    const Json value = Json::parse(word == words.end() ? "" : *word, nullptr, false);
    if (!value.is_number_unsigned()) refuse("{}", usage);
    return value.get<std::uint64_t>();
  };
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--seed") {
      options.seed = number(++word);
    } else if (*word == "--count") {
      options.count = number(++word);
    } else if (*word == "--check" || *word == "--list" || *word == "--json") {
      (*word == "--check" ? options.check : *word == "--list" ? options.list : options.json) = true;
    } else {
      options.indices.push_back(number(word));
    }
  }
  return options;
}

struct Trial {
  std::uint64_t index = 0;
  Workload work;
  Program program;
  Prepared prepared;
  std::string error;
  double device_us = 0;
  double floor_us = 0;

  [[nodiscard]] Pipeline pipeline() const { return cli::Work{work.steps}.pipeline(); }
  [[nodiscard]] double ratio() const { return error.empty() ? device_us / floor_us : HUGE_VAL; }

  /// What `kerncat bench` takes, and after a # what it cannot state.
  [[nodiscard]] std::string arguments() const {
    std::string text = fmt::format("--input {} {}", work.input.text(), fmt::join(work.steps, " "));
    if (program.inputs.empty()) return text;
    if (work.writes_image) return text + " # into an image";
    if (program.inputs[0] != work.input) text += fmt::format(" # input pitch {}", program.inputs[0].stride(Axis::y));
    if (!program.output.is_dense()) text += fmt::format(" # output pitch {}", program.output.stride(Axis::y));
    return text;
  }

  [[nodiscard]] std::string outcome() const {
    return error.empty() ? fmt::format("{}", fmt::join(cli::descriptors_of(program), " ")) : "FAILED: " + error;
  }
};

/// Does `work` unless the trial has failed. One that fails does not stop the others.
void attempt(Trial& trial, const std::function<void()>& work) try {
  if (trial.error.empty()) work();
} catch (const Error& error) {
  trial.error = error.what();
}

void prepare(Server& server, Trial& trial, bool compile) {
  const Pipeline pipeline = trial.pipeline();
  const Workload& work = trial.work;
  Signature signature{.inputs = {work.input.is_image() ? work.input : work.input_rows.applied_to(work.input)}};
  const View dense = plan(server.catalog(), pipeline, signature, server.profile()).output;
  if (work.writes_image) {
    signature.output = View::of_image(work.input.image_format->name, dense.extent(Axis::x), dense.extent(Axis::y),
                                      dense.extent(Axis::n));
  } else if (const View padded = work.output_rows.applied_to(dense); !padded.is_dense()) {
    signature.output = padded;
  }
  trial.program = plan(server.catalog(), pipeline, signature, server.profile());
  if (!trial.program) refuse("{}", trial.program.explanation());
  if (compile) trial.prepared = server.prepare(pipeline, signature);
}

/// The host has an image's texels gapless.
reference::Array array_of(std::span<const std::byte> bytes, const View& view) {
  if (!view.is_image()) return {bytes, view};
  return {bytes, View::with_extents(view.dtype, view.layout, view.extents()), view.image_format->is_srgb()};
}

/// One pair of buffers for every query.
class Arena {
 public:
  /// These bits are finite in every floating dtype.
  explicit Arena(Server& server)
      : server_(&server),
        host_(tuning::random_tensor(View::dense(DType::f16, Layout::w, {operand_limit / 2}), 0)),
        input_(server.upload(host_)),
        output_(server.allocate(View::dense(DType::f32, Layout::w, {operand_limit / 2}))) {}

  /// Also brings the device's clock up.
  double copied_bytes_per_us() {
    const Prepared copy = server_->prepare(Pipeline(), {.inputs = {input_.view}});
    tuning::Testbed testbed = testbed_for(copy.program());
    testbed.warm_up(copy);
    return 2 * operand_limit / testbed.device_time(copy, std::chrono::milliseconds(5)).count();
  }

  double time(const Prepared& prepared) {
    return testbed_for(prepared.program()).device_time(prepared, std::chrono::microseconds(300)).count();
  }

  void check(const Trial& trial) try {
    const Tensor input = input_for(trial.program);
    const Tensor output = output_for(trial.program);
    server_->launch(trial.prepared, {&input, 1}, output);
    const HostTensor result = server_->download(output);
    const reference::Verdict verdict =
        reference::Oracle(trial.pipeline(), {array_of(host_.bytes, input.view)})
            .check_sample(array_of(result.bytes, output.view.is_image() ? output.view : result.view), checked_samples);
    if (!verdict) refuse("wrong output: {}", verdict.first_wrong);
  } catch (const std::invalid_argument& unmodelled) {
    cli::note(fmt::format("{} is not checked: {}", trial.index, unmodelled.what()));
  }

 private:
  /// An image cannot share a buffer. It is filled, since a GPU reads a blank one without touching its memory.
  Tensor input_for(const Program& program) {
    const View& view = program.inputs[0];
    if (!view.is_image()) return {input_.buffer, view};
    return server_->upload(std::span(host_.bytes).first(view.element_count() * size_of(view.dtype)), view);
  }

  Tensor output_for(const Program& program) {
    return program.output.is_image() ? server_->allocate(program.output) : Tensor{output_.buffer, program.output};
  }

  tuning::Testbed testbed_for(const Program& program) { return {*server_, {input_for(program)}, output_for(program)}; }

  Server* server_;
  HostTensor host_;
  Tensor input_;
  Tensor output_;
};

double floor_of(const Trial& trial, double bytes_per_us) {
  const View& output = trial.program.output;
  const double bytes = trial.work.bytes_read + static_cast<double>(output.element_count() * size_of(output.dtype));
  return std::max({least_floor_us, bytes / bytes_per_us, trial.work.multiply_adds / multiply_adds_per_us});
}

/// Prints the trials, worst first, and returns their summary.
Json report_sample(std::span<Trial> trials, bool json) {
  std::ranges::sort(trials, std::greater(), &Trial::ratio);
  if (!json && !trials.empty()) cli::print("index  × floor  device µs  floor µs  kerncat bench ...  [descriptors]");
  std::vector<double> large;
  for (const Trial& trial : trials) {
    if (trial.floor_us >= large_floor_us) large.push_back(trial.ratio());
    const Json record{{"index", trial.index},    {"ratio", trial.ratio()},         {"kerncat", trial.device_us},
                      {"floor", trial.floor_us}, {"arguments", trial.arguments()}, {"descriptors", trial.outcome()}};
    json ? cli::print_json(record, -1)
         : cli::print(fmt::format("{:5} {:8.2f} {:10.1f} {:9.1f}  {}  [{}]", trial.index, trial.ratio(),
                                  trial.device_us, trial.floor_us, trial.arguments(), trial.outcome()));
  }
  const auto is_slow = [](double ratio) { return ratio > tolerated_ratio; };
  return {{"queries", trials.size()},
          {"large", large.size()},
          {"median_large", large.empty() ? 0 : std::midpoint(large[(large.size() - 1) / 2], large[large.size() / 2])},
          {"worst", trials.empty() ? 0 : trials[0].ratio()},
          {"over_5", std::ranges::count_if(trials, is_slow, &Trial::ratio)},
          {"large_over_5", std::ranges::count_if(large, is_slow)}};
}

/// The trials are those of width 1919, then the same of 1920. Returns the worst ratio of their costs per pixel.
double report_widths(std::span<const Trial> trials, bool json) {
  if (!json && !trials.empty()) cli::print("\nper pixel  1919 µs  1920 µs  kerncat bench ...  [descriptors]");
  double worst = 0;
  for (std::size_t pairs = trials.size() / 2, i = 0; i < pairs; ++i) {
    const Trial& odd = trials[i];
    const Trial& even = trials[pairs + i];
    const double ratio = odd.device_us / even.device_us * 1920 / 1919;
    worst = std::max(worst, ratio);
    const Json record{
        {"per_pixel", ratio}, {"at_1919", odd.device_us}, {"at_1920", even.device_us}, {"arguments", odd.arguments()}};
    json ? cli::print_json(record, -1)
         : cli::print(fmt::format("{:9.2f} {:8.1f} {:8.1f}  {}  [{}]", ratio, odd.device_us, even.device_us,
                                  odd.arguments(), odd.outcome()));
  }
  return worst;
}

void measure(Server& server, std::vector<Trial>& trials, std::size_t sampled, const Options& options) {
  Arena arena(server);
  const double bytes_per_us = arena.copied_bytes_per_us();
  for (Trial& trial : trials) {
    attempt(trial, [&] {
      trial.floor_us = floor_of(trial, bytes_per_us);
      trial.device_us = arena.time(trial.prepared);
    });
  }
  for (Trial& trial : trials) {
    if (options.check) attempt(trial, [&] { arena.check(trial); });
  }
  Json summary = report_sample(std::span(trials).first(sampled), options.json);
  summary.update({{"worst_per_pixel", report_widths(std::span(trials).subspan(sampled), options.json)},
                  {"seed", options.seed},
                  {"copy_tb_per_s", bytes_per_us / 1e6},
                  {"device", server.profile().name}});
  if (options.json) return cli::print_json(summary, -1);
  const auto figure = [&](const char* key) { return summary[key].get<double>(); };
  cli::print(fmt::format(
      "\nSeed {} on {}, which copies at {:.2f} TB/s.\nThe median of the {} large queries takes {:.2f}× its floor. Of "
      "all "
      "{}, {} take more than 5×, and {} of those are large.\nA width of 1919 costs up to {:.2f}× per pixel.",
      options.seed, server.profile().name, figure("copy_tb_per_s"), figure("large"), figure("median_large"), sampled,
      figure("over_5"), figure("large_over_5"), figure("worst_per_pixel")));
}

/// Whether every query ran, and was right if checked.
bool sweep(const Options& options) {
  std::vector<Trial> trials;
  for (const std::uint64_t index : options.indices) trials.push_back({index, draw_workload(options.seed, index)});
  for (std::uint64_t index = 0; options.indices.empty() && index < options.count; ++index) {
    trials.push_back({index, draw_workload(options.seed, index)});
  }
  const std::size_t sampled = trials.size();
  for (const std::int64_t width : {1919, 1920}) {
    if (!options.indices.empty()) break;
    for (const Workload& work : workloads_of_width(width)) trials.push_back({trials.size(), work});
  }

  // Everything compiles before anything is timed, so that the device's clock has no time to fall.
  Server server = cli::open_device("", builtin_catalog());
  tuning::in_parallel(trials.size(),
                      [&](std::size_t i) { attempt(trials[i], [&] { prepare(server, trials[i], !options.list); }); });
  if (options.list) {
    for (const Trial& one : trials)
      cli::print(fmt::format("{:5}  {}  [{}]", one.index, one.arguments(), one.outcome()));
  } else {
    measure(server, trials, sampled, options);
  }
  return std::ranges::all_of(trials, [](const Trial& trial) { return trial.error.empty(); });
}

}  // namespace
}  // namespace kerncat::bench

int main(int argc, char** argv) try {
  return kerncat::bench::sweep(kerncat::bench::parse_options({argv + 1, argv + argc})) ? 0 : 1;
} catch (const std::exception& error) {
  kerncat::cli::note(std::string("breadth: ") + error.what());
  return 1;
}
