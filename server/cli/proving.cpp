#include "proving.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <set>

#include "arguments.hpp"
#include "awkward.hpp"
#include "kerncat/internal/fail.hpp"
#include "tuning/difference.hpp"
#include "tuning/testbed.hpp"

namespace kerncat::cli {
namespace {

struct Fault {
  std::string cause, remedy;
};

/// The elements that a launch left in its output, and those that were there before.
struct Outcome {
  HostTensor result, before;
  std::int64_t stray_bytes = 0;  ///< Changed, though they are in no element.
};

Extents index_of(std::int64_t element, const View& view) {
  Extents index;
  for (const Axis axis : all_axes | std::views::reverse) {
    index[axis] = element % view.extent(axis);
    element /= view.extent(axis);
  }
  return index;
}

/// The elements of `view`, in the order n, c, d, h, w. They are zeroed in `bytes`.
HostTensor take_elements(Bytes& bytes, const View& view) {
  HostTensor dense{.view = View::with_extents(view.dtype, Layout::ncdhw, view.extents())};
  for (std::int64_t i = 0; i < view.element_count(); ++i) {
    const auto element = std::span(bytes).subspan(view.offset_of(index_of(i, view)), size_of(view.dtype));
    dense.bytes.insert(dense.bytes.end(), element.begin(), element.end());
    std::ranges::fill(element, std::byte{});
  }
  return dense;
}

Outcome launch_guarded(Server& server, const Prepared& prepared, std::span<const Tensor> inputs) {
  const View& view = prepared.program().output;
  const std::int64_t elements = (view.bytes().end + guard_bytes) / size_of(view.dtype);
  Bytes before = tuning::random_tensor(View::dense(view.dtype, Layout::w, {elements}), 1).bytes;
  const Tensor output = server.upload(before, view);
  server.launch(prepared, inputs, output);
  Bytes after(before.size());
  server.read(output.buffer, 0, after);

  Outcome outcome{take_elements(after, view), take_elements(before, view)};
  // The padding lanes of a channel block are the kernel's to fill.
  const ByteRange own = view.extent(Axis::c) % view.layout.block() != 0 ? view.bytes() : ByteRange{};
  for (std::int64_t i = 0; i < std::ssize(after); ++i)
    outcome.stray_bytes += after[i] != before[i] && !own.intersects({i, i + 1}) ? 1 : 0;
  return outcome;
}

/// Without a `tolerance`, that of the accuracy contract holds.
std::optional<Fault> fault_of(const Outcome& got, const HostTensor& expected, std::optional<double> tolerance) {
  if (got.stray_bytes > 0) {
    return Fault{
        fmt::format("{} bytes outside the output were overwritten", got.stray_bytes),
        "return from threads that lie past the output's edge, and honour its strides or require a dense layout"};
  }
  const tuning::Difference difference = tuning::difference_between(expected, got.result);
  if (tolerance ? difference.largest <= *tolerance : difference.tolerable) return std::nullopt;

  const View& view = expected.view;
  const auto size = static_cast<std::size_t>(size_of(view.dtype));
  const auto same = [&](const HostTensor& a, const HostTensor& b, std::int64_t i) {
    return std::memcmp(&a.bytes[i * size], &b.bytes[i * size], size) == 0;
  };
  std::vector<std::int64_t> wrong;
  for (std::int64_t i = 0; i < view.element_count(); ++i) {
    if (!same(expected, got.result, i)) wrong.push_back(i);
  }
  const auto is_untouched = [&](std::int64_t i) { return same(got.result, got.before, i); };
  // One wrong byte in 256 is the old one by chance.
  const bool unwritten = std::ranges::count_if(wrong, is_untouched) * 16 > std::ssize(wrong);
  const Extents at = index_of(unwritten ? *std::ranges::find_if(wrong, is_untouched) : wrong.at(0), view);
  const std::string first = fmt::format("from x={} y={} c={}", at[Axis::x], at[Axis::y], at[Axis::c]);
  if (unwritten) {
    return Fault{fmt::format("{} elements, {}, were not written", std::ranges::count_if(wrong, is_untouched), first),
                 "make the grid cover the output: round each count up, with ceil_div"};
  }
  return Fault{
      fmt::format("{} elements, {}, differ by up to {}", wrong.size(), first, difference.largest),
      "check the grid, the order of the fields and the shader's precision, or narrow what the descriptor takes"};
}

class Prover {
 public:
  explicit Prover(Server& server) : server_(server) {}

  std::optional<Fault> run(const TestVector& test) {
    Case work{.signature = {.demands = {.descriptor = test.descriptor}}};
    for (const std::string& step : test.steps) work.pipeline.then(step);
    std::vector<Tensor> inputs;
    for (const auto& [view, bytes] : test.inputs) {
      work.signature.inputs.push_back(view);
      inputs.push_back(server_.upload(*bytes, view));
    }
    work.signature.output.emplace(test.output.view).offset = guard_bytes;
    Bytes expected = *test.output.bytes;
    return fault_of(launch(work, inputs), take_elements(expected, test.output.view), test.tolerance);
  }

  std::optional<Fault> compare(const Case& work, const std::string& operation) {
    const std::array inputs{server_.upload(tuning::random_tensor(work.signature.inputs[0], 0))};
    const Outcome got = launch(work, inputs);
    Case general = work;
    // The general kernels rank last.
    for (const auto& descriptor : builtin_catalog().implementations(operation) | std::views::reverse) {
      general.signature.demands.descriptor = descriptor->id;
      if (plan(server_.catalog(), general.pipeline, general.signature, server_.profile())) break;
    }
    return fault_of(got, launch(general, inputs).result, std::nullopt);
  }

  [[nodiscard]] bool has_run(const std::string& id) const { return used_.contains(id); }

 private:
  Outcome launch(const Case& work, std::span<const Tensor> inputs) {
    const Prepared prepared = server_.prepare(work.pipeline, work.signature);
    check_pin(prepared.program(), work.signature.demands);
    for (const std::string& id : descriptors_of(prepared.program())) used_.insert(id);
    return launch_guarded(server_, prepared, inputs);
  }

  Server& server_;
  std::set<std::string> used_;
};

std::optional<Fault> run_test(Prover& prover, const TestVector& test) {
  try {
    return prover.run(test);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_argument && error.code() != ErrorCode::no_match) throw;
    return Fault{error.what(),
                 "give the test steps and arrays that a descriptor takes; `catalog-inspect match` tries them"};
  }
}

}  // namespace

Report prove(Server& server, const Pack& pack, const Catalog& base) {
  Report report;
  Prover prover(server);
  for (const TestVector& test : pack.tests()) {
    ++report.tests;
    if (const auto fault = run_test(prover, test))
      report.problems.push_back({test.file, test.path, fault->cause, fault->remedy});
  }
  const Catalog catalog = server.catalog();
  for (const auto& descriptor : catalog.descriptors()) {
    if (base.find_descriptor(descriptor->id) != nullptr) continue;
    const bool is_built_in = !builtin_catalog().implementations(descriptor->operation).empty();
    for (const Case& work : is_built_in ? awkward_cases(catalog, *descriptor, server.profile()) : std::vector<Case>()) {
      ++report.comparisons;
      const std::optional<Fault> fault = prover.compare(work, descriptor->operation);
      if (!fault) continue;
      const std::string cause =
          fmt::format("{} differs from the general kernel on {}: {}", descriptor->id, work.text(), fault->cause);
      report.problems.push_back(pack.problem_with(descriptor->id, cause, fault->remedy));
      break;
    }
    if (!prover.has_run(descriptor->id)) report.not_run.push_back(descriptor->id);
  }
  return report;
}

}  // namespace kerncat::cli
