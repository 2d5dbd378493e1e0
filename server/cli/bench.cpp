#include "bench.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "device.hpp"
#include "difference.hpp"
#include "json_output.hpp"
#include "kerncat/error.hpp"
#include "parallel.hpp"
#include "testbed.hpp"
#include "variants.hpp"

namespace kerncat::cli {
namespace {

constexpr std::chrono::milliseconds sweep_round{2};
constexpr std::chrono::seconds clock_falls_within{6};
constexpr std::size_t paced_samples = 15;

struct Measurement {
  Variant variant;
  std::optional<Prepared> prepared;
  std::string error;  ///< Why there is no `prepared`.
  double device_us = std::numeric_limits<double>::infinity();
  Difference difference;
  Words statistics;
};

double rounded(double value) { return std::round(value * 100) / 100; }

double gigabytes_per_second(const Program& program, double microseconds) {
  return static_cast<double>(bytes_moved(program)) / microseconds / 1e3;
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

std::string name_of(const Measurement& measurement) {
  const Demands& demands = measurement.variant.demands;
  std::string name = demands.descriptor;
  if (name.empty() && measurement.prepared) {
    name = fmt::format("{}", fmt::join(descriptors_of(measurement.prepared->program()), ", "));
  }
  for (const auto& [key, value] : demands.tile) name += fmt::format(" {}={}", key, text_of(value));
  return name;
}

/// Compiles every variant before it times any, and checks them last, so that the device's clock stays up in between.
std::vector<Measurement> sweep(Server& server, Testbed& testbed, const Prepared& standard, const Pipeline& pipeline,
                               const Signature& signature) {
  std::vector<Measurement> measurements;
  for (const Variant& variant : variants_of(server.catalog(), pipeline, signature, server.profile())) {
    measurements.push_back({variant});
  }
  in_parallel(measurements.size(), [&](std::size_t index) {
    Measurement& measurement = measurements[index];
    try {
      measurement.prepared = server.prepare(pipeline, {signature.inputs, {}, measurement.variant.demands});
      measurement.statistics = server.statistics(*measurement.prepared);
    } catch (const Error& error) {
      measurement.prepared.reset();
      measurement.error = error.what();
    }
  });

  testbed.warm_up(standard);
  for (Measurement& measurement : measurements) {
    if (measurement.prepared) measurement.device_us = testbed.device_time(*measurement.prepared, sweep_round).count();
  }

  HostTensor expected;
  HostTensor got;
  testbed.run(standard, expected);
  for (Measurement& measurement : measurements) {
    if (!measurement.prepared) continue;
    testbed.run(*measurement.prepared, got);
    measurement.difference = difference_between(expected, got);
  }
  std::ranges::sort(measurements, {}, &Measurement::device_us);
  return measurements;
}

Json sweep_json(const std::vector<Measurement>& measurements) {
  Json list = Json::array();
  for (const auto& [variant, prepared, error, device_us, difference, statistics] : measurements) {
    Json entry{{"descriptor", variant.demands.descriptor}, {"tile", Json::object()}, {"default", variant.is_default}};
    for (const auto& [name, value] : variant.demands.tile) entry["tile"][name] = std::get<std::int64_t>(value);
    if (prepared) {
      entry["device_us"] = rounded(device_us);
      entry["gb_per_s"] = rounded(gigabytes_per_second(prepared->program(), device_us));
      entry["difference"] = difference.largest;
      entry["agrees"] = difference.tolerable;
      entry["statistics"] = statistics;
    } else {
      entry["error"] = error;
    }
    list.push_back(std::move(entry));
  }
  return list;
}

std::string sweep_table(const std::vector<Measurement>& measurements) {
  Table table("<>><<<");
  table.add({"", "device µs", "GB/s", "variant", "output", "driver's statistics"});
  for (const Measurement& measurement : measurements) {
    const auto& [variant, prepared, error, device_us, difference, statistics] = measurement;
    const std::string mark = variant.is_default ? "*" : "";
    if (!prepared) {
      table.add({mark, "-", "-", name_of(measurement), error});
      continue;
    }
    const std::string verdict =
        fmt::format("{} {:.3g}", difference.tolerable ? "within" : "WRONG by", difference.largest);
    table.add({mark, fmt::format("{:.1f}", device_us),
               fmt::format("{:.1f}", gigabytes_per_second(prepared->program(), device_us)), name_of(measurement),
               difference.largest == 0 ? "same" : verdict, in_one_line(statistics)});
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
  const Signature signature{.inputs = parse_views(options.inputs), .demands = options.work.demands()};
  Server server = open_device(options.device, catalog);
  const Prepared prepared = server.prepare(pipeline, signature);
  const Program& program = prepared.program();
  check_pin(program, signature.demands);
  Testbed testbed(server, program);

  Json report{{"device", server.profile().name}, {"inputs", options.inputs},
              {"steps", options.work.steps},     {"output", program.output.text()},
              {"bytes", bytes_moved(program)},   {"descriptors", descriptors_of(program)}};
  std::string text =
      fmt::format("{} -> {} on {}\n", fmt::join(options.inputs, ", "), program.output.text(), server.profile().name);
  bool sound = true;
  if (options.sweep) {
    const std::vector<Measurement> measurements = sweep(server, testbed, prepared, pipeline, signature);
    sound = std::ranges::all_of(measurements, [](const auto& one) { return one.prepared && one.difference.tolerable; });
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
