// Times kerncat on the yardstick's rows, checks each output, and prints a JSON line for each, in device microseconds.
//
// Usage: yardstick [PART-OF-A-ROW'S-NAME...]
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "arguments.hpp"
#include "device.hpp"
#include "json_output.hpp"
#include "kerncat/internal/fail.hpp"
#include "reference/oracle.hpp"
#include "rows.hpp"
#include "tuning/testbed.hpp"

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

Signature signature_of(const Row& row) {
  if (row.input == ragged) return {.inputs = ragged_images(0), .is_batch = true};
  Signature signature{.inputs = {View::parse(row.input)}};
  for (const std::string& input : row.more_inputs) signature.inputs.push_back(View::parse(input));
  return signature;
}

reference::Verdict check(const Pipeline& pipeline, const Signature& signature, const tuning::Testbed& testbed,
                         const HostTensor& output) {
  std::vector<reference::Array> inputs(testbed.inputs().size());
  std::ranges::transform(testbed.inputs(), inputs.begin(), array_of);
  if (!signature.is_batch) {
    return reference::Oracle(pipeline, inputs, array_of(testbed.initial_output()))
        .check_sample(array_of(output), samples);
  }
  reference::Verdict all;
  for (std::int64_t n = 0; const reference::Array& image : inputs) {
    const reference::Array row{output.bytes, output.view.cropped(Axis::n, n++, 1)};
    const reference::Verdict verdict =
        reference::Oracle(pipeline, {image}).check_sample(row, samples / std::ssize(inputs), n);
    if (all) all.first_wrong = verdict.first_wrong;
    all.checked += verdict.checked;
    all.wrong += verdict.wrong;
    all.unbounded += verdict.unbounded;
  }
  return all;
}

/// Microseconds to plan, upload tables, launch and wait, for resident images of sizes not seen before: a median.
double wall_time_with_new_sizes(Server& server, const Pipeline& pipeline) {
  const View largest = View::dense(DType::u8, Layout::hwc, {700, 800, 3});
  std::vector<Tensor> images(ragged_images(0).size());
  std::ranges::generate(images, [&] { return server.allocate(largest); });
  std::array<double, 15> times{};
  for (std::int64_t round = 1; double& time : times) {
    for (auto image = images.begin(); const View& view : ragged_images(round++)) (image++)->view = view;
    const auto start = std::chrono::steady_clock::now();
    const Tensor batch = server.run_batch(pipeline, images);
    server.wait();
    time = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

Json measure(Server& server, const Row& row) {
  const Pipeline pipeline = cli::Work{row.steps}.pipeline();
  for (const Step& step : pipeline.steps()) {
    if (server.catalog().find_operation(step.operation) == nullptr) return {{"unknown_step", step.operation}};
  }
  const Signature signature = signature_of(row);
  const Prepared prepared = server.prepare(pipeline, signature);
  tuning::Testbed testbed(server, prepared.program());
  testbed.warm_up(prepared);
  const double microseconds = testbed.device_time(prepared).count();

  HostTensor output;
  testbed.run(prepared, output);
  const reference::Verdict verdict = check(pipeline, signature, testbed, output);
  if (!verdict) cli::note(row.name + " is wrong:\n" + verdict.first_wrong);
  Json record{{"kerncat", std::round(microseconds * 10) / 10},
              {"bytes", tuning::bytes_moved(prepared.program())},
              {"descriptors", cli::descriptors_of(prepared.program())},
              {"checked", verdict.checked - verdict.unbounded},
              {"wrong", verdict.wrong}};
  if (signature.is_batch) record["wall_with_new_sizes"] = std::round(wall_time_with_new_sizes(server, pipeline));
  return record;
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
