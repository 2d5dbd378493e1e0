#include "bench.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "device.hpp"
#include "json_output.hpp"
#include "kerncat/error.hpp"
#include "tuning/parallel.hpp"
#include "tuning/variants.hpp"

namespace kerncat::cli {
namespace {

using tuning::Testbed;
using tuning::Trip;

constexpr std::chrono::seconds clock_falls_within{6};
constexpr std::size_t paced_samples = 15;

struct Measurement {
  tuning::Variant variant;
  Words statistics;
};

double rounded(double value) { return std::round(value * 100) / 100; }

double gigabytes_per_second(const Program& program, double microseconds) {
  return static_cast<double>(tuning::bytes_moved(program)) / microseconds / 1e3;
}

/// Each stage's statistics are "name: value" lines.
std::string in_one_line(const Words& statistics) {
  Words stages;
  for (const std::string& lines : statistics) {
    if (lines.empty()) continue;
    std::string& stage = stages.emplace_back();
    for (const char letter : lines.substr(0, lines.find_last_not_of('\n') + 1)) {
      stage += letter == '\n' ? ", " : std::string(1, letter);
    }
  }
  return fmt::format("{}", fmt::join(stages, "; "));
}

std::string variant_name(const tuning::Variant& variant) {
  const auto& [descriptor, threadgroup, tile] = variant.demands;
  const Words used = descriptor.empty() ? descriptors_of(variant.program) : Words{descriptor};
  return tuning::label_of(fmt::format("{}", fmt::join(used, ", ")), tile);
}

/// A variant here is a pin, which binds every stage of its operation and may change how the steps are split.
std::vector<Measurement> sweep(Server& server, Testbed& testbed, const Program& standard, const Pipeline& pipeline,
                               const Signature& signature) {
  const Catalog untuned = server.catalog().with_records({});
  Words operations;
  for (const Stage& stage : standard.stages) operations.push_back(stage.query.operation);
  std::vector<tuning::Variant> variants =
      tuning::variants_of(untuned, operations, signature.demands, standard, [&](const Demands& demands) {
        Program program = plan(untuned, pipeline, {signature.inputs, signature.output, demands}, server.profile());
        return program ? std::optional(std::move(program)) : std::nullopt;
      });
  tuning::measure(server, testbed, variants);
  std::vector<Measurement> measurements(variants.size());
  tuning::in_parallel(variants.size(), [&](std::size_t i) {
    if (const auto& prepared = variants[i].prepared) measurements[i].statistics = server.statistics(*prepared);
    measurements[i].variant = std::move(variants[i]);
  });
  return measurements;
}

Json sweep_json(const std::vector<Measurement>& measurements) {
  Json list = Json::array();
  for (const auto& [variant, statistics] : measurements) {
    Json entry{{"descriptor", variant.demands.descriptor}, {"tile", Json::object()}, {"default", variant.is_default}};
    for (const auto& [name, value] : variant.demands.tile) entry["tile"][name] = std::get<std::int64_t>(value);
    if (variant.prepared) {
      entry["device_us"] = rounded(variant.microseconds);
      entry["gb_per_s"] = rounded(gigabytes_per_second(variant.program, variant.microseconds));
      entry["difference"] = variant.difference.largest;
      entry["agrees"] = variant.difference.tolerable;
      entry["statistics"] = statistics;
    } else {
      entry["error"] = variant.error;
    }
    list.push_back(std::move(entry));
  }
  return list;
}

std::string sweep_table(const std::vector<Measurement>& measurements) {
  Table table("<>><<<");
  table.add({"", "device µs", "GB/s", "variant", "output", "driver's statistics"});
  for (const auto& [variant, statistics] : measurements) {
    const std::string mark = variant.is_default ? "*" : "";
    if (!variant.prepared) {
      table.add({mark, "-", "-", variant_name(variant), variant.error});
      continue;
    }
    const auto [largest, tolerable] = variant.difference;
    const std::string verdict = fmt::format("{} {:.3g}", tolerable ? "within" : "WRONG by", largest);
    table.add({mark, fmt::format("{:.1f}", variant.microseconds),
               fmt::format("{:.1f}", gigabytes_per_second(variant.program, variant.microseconds)),
               variant_name(variant), largest == 0 ? "same" : verdict, in_one_line(statistics)});
  }
  return table.text() + "* is the matcher's choice, with which the outputs are compared.";
}

std::vector<double> busy_times(Testbed& testbed, const Prepared& prepared, std::span<const Trip> trips) {
  testbed.warm_up(prepared);
  std::vector<double> times;
  for (const Trip trip : trips) {
    times.push_back((trip == Trip::device ? testbed.device_time(prepared) : testbed.wall_time(prepared, trip)).count());
  }
  return times;
}

/// Takes one trip in each frame, by turns, and gives their medians once the device has settled to that load.
std::vector<double> paced_times(Testbed& testbed, const Prepared& prepared, std::span<const Trip> trips, double fps) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  std::vector<std::vector<double>> samples(trips.size());
  for (std::size_t frame = 0; samples.back().size() < paced_samples; ++frame) {
    std::this_thread::sleep_until(start + std::chrono::duration<double>(static_cast<double>(frame) / fps));
    const double time = testbed.take(prepared, trips[frame % trips.size()]).count();
    if (Clock::now() - start > clock_falls_within) samples[frame % trips.size()].push_back(time);
  }
  std::vector<double> medians;
  for (std::vector<double>& times : samples) {
    std::ranges::sort(times);
    medians.push_back(times[times.size() / 2]);
  }
  return medians;
}

}  // namespace

Exit bench(const Catalog& catalog, const BenchOptions& options) {
  const Pipeline pipeline = options.work.pipeline();
  const Signature signature = signature_of(options.inputs, options.output, options.work);
  Server server = open_device(options.device, catalog);
  const Prepared prepared = server.prepare(pipeline, signature);
  const Program& program = prepared.program();
  check_pin(program, signature.demands);
  Testbed testbed(server, program);

  Json report{{"device", server.profile().name},       {"inputs", options.inputs},
              {"steps", options.work.steps},           {"output", program.output.text()},
              {"bytes", tuning::bytes_moved(program)}, {"descriptors", descriptors_of(program)}};
  std::string text =
      fmt::format("{} -> {} on {}\n", fmt::join(options.inputs, ", "), program.output.text(), server.profile().name);
  bool sound = true;
  if (options.sweep) {
    const std::vector<Measurement> measurements = sweep(server, testbed, program, pipeline, signature);
    sound = std::ranges::all_of(measurements, [](const auto& one) { return one.variant.is_sound(); });
    report["variants"] = sweep_json(measurements);
    text += sweep_table(measurements);
  } else {
    std::vector trips{Trip::device, Trip::launch};
    if (options.host) trips.push_back(Trip::host);
    const std::vector<double> us =
        options.fps > 0 ? paced_times(testbed, prepared, trips, options.fps) : busy_times(testbed, prepared, trips);
    const double rate = gigabytes_per_second(program, us[0]);
    report.update({{"device_us", rounded(us[0])}, {"gb_per_s", rounded(rate)}, {"wall_us", rounded(us[1])}});
    text += program.explanation();
    text += fmt::format("{:.1f} µs on the device, {:.1f} GB/s; {:.1f} µs to launch and wait", us[0], rate, us[1]);
    if (options.host) {
      report["host_us"] = rounded(us[2]);
      text += fmt::format("; {:.1f} µs from host to host", us[2]);
    }
  }
  options.json ? print_json(report, -1) : print(text);
  return sound ? Exit::done : Exit::failed;
}

}  // namespace kerncat::cli
