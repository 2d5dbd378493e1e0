// Times kerncat on the yardstick's rows, checks each output, and prints a JSON line for each, in device microseconds.
//
// Usage: yardstick [PART-OF-A-ROW'S-NAME...]
#include <algorithm>
#include <cmath>

#include "arguments.hpp"
#include "device.hpp"
#include "json_output.hpp"
#include "kerncat/internal/fail.hpp"
#include "reference/oracle.hpp"
#include "rows.hpp"
#include "testbed.hpp"

namespace kerncat::bench {
namespace {

constexpr std::int64_t samples = 8192;

reference::Array array_of(const HostTensor& tensor) { return {tensor.bytes, tensor.view}; }

std::vector<Row> rows_named(std::span<char*> parts) {
  std::vector<Row> rows = yardstick_rows();
  const auto names = [](const char* part, const Row& row) { return row.name.find(part) != std::string::npos; };
  for (const char* part : parts) {
    if (std::ranges::any_of(rows, [&](const Row& row) { return names(part, row); })) continue;
    cli::Words known;
    for (const Row& row : rows) known.push_back(row.name);
    refuse("no row's name contains '{}': there are {}", part, fmt::join(known, ", "));
  }
  std::erase_if(rows, [&](const Row& row) {
    return !parts.empty() && std::ranges::none_of(parts, [&](const char* part) { return names(part, row); });
  });
  return rows;
}

Json measure(Server& server, const Row& row) {
  const Pipeline pipeline = cli::Work{row.steps}.pipeline();
  for (const Step& step : pipeline.steps()) {
    if (server.catalog().find_operation(step.operation) == nullptr) return {{"unknown_step", step.operation}};
  }
  const Prepared prepared = server.prepare(pipeline, {.inputs = {View::parse(row.input)}});
  cli::Testbed testbed(server, prepared.program());
  testbed.warm_up(prepared);
  const double microseconds = testbed.device_time(prepared).count();

  HostTensor output;
  testbed.run(prepared, output);
  const reference::Oracle oracle(pipeline, {array_of(testbed.inputs().front())}, array_of(testbed.initial_output()));
  const reference::Verdict verdict = oracle.check_sample(array_of(output), samples);
  if (!verdict) cli::note(row.name + " is wrong:\n" + verdict.first_wrong);
  return {{"kerncat", std::round(microseconds * 10) / 10},
          {"bytes", cli::bytes_moved(prepared.program())},
          {"descriptors", cli::descriptors_of(prepared.program())},
          {"checked", verdict.checked - verdict.unbounded},
          {"wrong", verdict.wrong}};
}

/// Whether every row that the catalog knows ran and was right. One that fails does not stop the others.
bool measure_all(const std::vector<Row>& rows) {
  Server server = cli::open_device("", builtin_catalog());
  bool sound = true;
  for (const Row& row : rows) {
    Json record{{"name", row.name}};
    try {
      record.update(measure(server, row));
    } catch (const std::exception& error) {
      record["error"] = error.what();
    }
    sound = sound && !record.contains("error") && record.value("wrong", 0) == 0;
    record.update({{"device", server.profile().name}, {"driver", server.profile().driver}});
    cli::print_json(record, -1);
  }
  return sound;
}

}  // namespace
}  // namespace kerncat::bench

int main(int argc, char** argv) try {
  return kerncat::bench::measure_all(kerncat::bench::rows_named({argv + 1, argv + argc})) ? 0 : 1;
} catch (const std::exception& error) {
  kerncat::cli::note(std::string("yardstick: ") + error.what());
  return 1;
}
