#include "kerncat/server.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/integer.hpp"
#include "vulkan/launcher.hpp"
#include "vulkan/recently_used.hpp"

namespace kerncat {

struct Prepared::State {
  Program program;
  std::shared_ptr<const vulkan::Executable> executable;
};

const Program& Prepared::program() const { return state().program; }

const Prepared::State& Prepared::state() const {
  if (!state_) refuse("the Prepared is empty: take one from Server::prepare");
  return *state_;
}

namespace {

/// How many preparations `run` remembers. Those of batches hold tables for every image, and seldom recur.
constexpr std::size_t remembered_runs = 64;
constexpr std::size_t remembered_batches = 4;

constexpr std::int64_t image_alignment = 16;

/// A catalog, and what `run` has prepared from it. They are replaced together.
struct Edition {
  explicit Edition(Catalog kernels) : catalog(std::move(kernels)) {}

  Catalog catalog;
  vulkan::RecentlyUsed<std::pair<Pipeline, Signature>, Prepared> runs{remembered_runs};
  vulkan::RecentlyUsed<std::pair<Pipeline, Signature>, Prepared> batches{remembered_batches};
};

/// A view as `View::text` gives it, with the rest of what places its elements.
std::string placement_of(const View& view) {
  std::vector<std::int64_t> strides;
  for (const Axis axis : view.layout.axes()) strides.push_back(view.stride(axis));
  return fmt::format("{} with strides {} at offset {}", view.text(), fmt::join(strides, ","), view.offset);
}

void check_view(std::string_view role, const View& given, const View& prepared) {
  if (given.dtype == prepared.dtype && same_elements(given, prepared)) return;
  refuse("{} is {}, but the work was prepared for {}", role, placement_of(given), placement_of(prepared));
}

void check_upload(std::span<const std::byte> bytes, const View& view, std::string_view name) {
  view.validate(name);
  if (view.bytes().end <= std::ssize(bytes)) return;
  refuse("{}: the view {} ends at byte {}, but the upload has {}", name, view.text(), view.bytes().end, bytes.size());
}

std::vector<Plan> plans_of(const Program& program) {
  std::vector<Plan> plans;
  for (const Stage& stage : program.stages) {
    if (!stage.resolution.plan) fail(ErrorCode::no_match, "{}", program.explanation());
    plans.push_back(*stage.resolution.plan);
  }
  return plans;
}

vulkan::Arguments arguments_for(const Program& program, std::span<const Tensor> inputs, const Tensor& output) {
  if (inputs.size() != program.inputs.size()) {
    refuse("the work was prepared for {} inputs, got {}", program.inputs.size(), inputs.size());
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) check_view("an input", inputs[i].view, program.inputs[i]);
  check_view("the output", output.view, program.output);
  return {inputs, &output};
}

}  // namespace

std::vector<DeviceProfile> list_devices() {
  const vulkan::Instance instance;
  std::vector<DeviceProfile> profiles;
  for (vulkan::PhysicalDevice& device : vulkan::usable_devices(instance)) profiles.push_back(std::move(device.profile));
  return profiles;
}

struct Server::State {
  [[nodiscard]] std::shared_ptr<Edition> current() {
    const std::scoped_lock lock(mutex);
    return edition;
  }

  vulkan::Launcher launcher;
  std::shared_ptr<Edition> edition;
  std::mutex mutex;
};

Server::Server(ServerOptions options)
    : state_(new State{vulkan::Launcher({.name = std::move(options.device),
                                         .cache_folder = options.cache_folder,
                                         .on_validation_message = std::move(options.on_validation_message),
                                         .wrap_functions = std::move(options.wrap_functions)}),
                       std::make_shared<Edition>(std::move(options.catalog))}) {}

Server::Server(Server&&) noexcept = default;
Server& Server::operator=(Server&&) noexcept = default;
Server::~Server() = default;

const DeviceProfile& Server::profile() const { return state_->launcher.profile(); }
Catalog Server::catalog() const { return state_->current()->catalog; }

void Server::set_catalog(Catalog catalog) {
  auto edition = std::make_shared<Edition>(std::move(catalog));
  const std::scoped_lock lock(state_->mutex);
  state_->edition.swap(edition);
}

Tensor Server::allocate(const View& view) {
  view.validate("tensor");
  return {state_->launcher.memory().allocate(view.bytes().end), view};
}

Tensor Server::upload(std::span<const std::byte> bytes, const View& view) {
  check_upload(bytes, view, "tensor");
  return {state_->launcher.memory().upload(bytes), view};
}

std::vector<Tensor> Server::upload_batch(std::span<const HostTensor> images) {
  if (images.empty()) return {};
  std::vector<std::int64_t> starts;
  std::int64_t size = 0;
  for (const auto& [bytes, view] : images) {
    check_upload(bytes, view, fmt::format("image {}", starts.size()));
    size = starts.emplace_back(round_up(size, image_alignment)) + std::ssize(bytes);
  }
  const std::shared_ptr<Buffer> buffer = state_->launcher.memory().allocate(size);
  std::vector<Tensor> tensors;
  for (std::size_t i = 0; i < images.size(); ++i) {
    write(buffer, starts[i], images[i].bytes);
    tensors.push_back({buffer, images[i].view});
    tensors.back().view.offset += starts[i];
  }
  return tensors;
}

HostTensor Server::download(const Tensor& tensor) {
  tensor.view.validate("tensor");
  View dense = View::with_extents(tensor.view.dtype, tensor.view.layout, tensor.view.extents());
  dense.straight_alpha = tensor.view.straight_alpha;
  dense.full_scale = tensor.view.full_scale;
  for (const Axis axis : all_axes) dense.dims[axis].min = tensor.view.dims[axis].min;

  Tensor source = tensor;
  if (!tensor.view.is_dense()) {
    source = allocate(dense);
    run(Pipeline(), {&tensor, 1}, source);
  }
  // The check comes first, so that a view far larger than its buffer costs no host memory.
  const std::int64_t size = dense.bytes().end;
  state_->launcher.memory().check_copy(source.buffer.get(), source.view.offset, size);
  HostTensor host{Bytes(static_cast<std::size_t>(size)), dense};
  read(source.buffer, source.view.offset, host.bytes);
  return host;
}

void Server::write(const std::shared_ptr<Buffer>& buffer, std::int64_t offset, std::span<const std::byte> bytes) {
  state_->launcher.memory().write(buffer.get(), offset, bytes);
}

void Server::read(const std::shared_ptr<Buffer>& buffer, std::int64_t offset, std::span<std::byte> bytes) {
  state_->launcher.memory().read(buffer.get(), offset, bytes);
}

Prepared Server::prepare(const Pipeline& pipeline, const Signature& signature) {
  return load(plan(catalog(), pipeline, signature, profile()));
}

Prepared Server::prepare(const Query& query) { return load(plan(catalog(), query, profile())); }

void Server::launch(const Prepared& prepared, std::span<const Tensor> inputs, const Tensor& output) {
  state_->launcher.launch(prepared.state().executable, arguments_for(prepared.program(), inputs, output));
}

Tensor Server::run(const Pipeline& pipeline, const Tensor& input) { return run(pipeline, std::span(&input, 1)); }

Tensor Server::run(const Pipeline& pipeline, std::span<const Tensor> inputs) {
  return launch_into_new(recall(pipeline, inputs, {}), inputs);
}

void Server::run(const Pipeline& pipeline, std::span<const Tensor> inputs, const Tensor& output) {
  launch(recall(pipeline, inputs, {.output = output.view}), inputs, output);
}

Tensor Server::run_batch(const Pipeline& pipeline, std::span<const Tensor> images) {
  return launch_into_new(recall(pipeline, images, {.is_batch = true}), images);
}

void Server::run_batch(const Pipeline& pipeline, std::span<const Tensor> images, const Tensor& output) {
  launch(recall(pipeline, images, {.output = output.view, .is_batch = true}), images, output);
}

Tensor Server::run_boxes(const Pipeline& pipeline, std::span<const Tensor> frame, std::span<const Box> boxes) {
  if (boxes.empty()) refuse("a batch needs at least one box");
  return launch_into_new(recall(pipeline, frame, {.boxes = {boxes.begin(), boxes.end()}}), frame);
}

void Server::wait() { state_->launcher.wait(); }

double Server::time(const Prepared& prepared, std::span<const Tensor> inputs, const Tensor& output, int repeats) {
  return state_->launcher.time(prepared.state().executable, arguments_for(prepared.program(), inputs, output), repeats);
}

std::vector<std::string> Server::statistics(const Prepared& prepared) const {
  std::vector<std::string> texts;
  for (const Plan& each : plans_of(prepared.program())) texts.push_back(state_->launcher.statistics(each));
  return texts;
}

Prepared Server::load(Program program) {
  auto executable = state_->launcher.prepare(plans_of(program));
  Prepared prepared;
  prepared.state_ = std::make_shared<const Prepared::State>(Prepared::State{std::move(program), std::move(executable)});
  return prepared;
}

/// `rest` is the signature but for its inputs.
Prepared Server::recall(const Pipeline& pipeline, std::span<const Tensor> inputs, const Signature& rest) {
  const auto matches = [&](const std::pair<Pipeline, Signature>& key) {
    const Signature& known = key.second;
    return std::ranges::equal(known.inputs, inputs, {}, {}, &Tensor::view) && known.output == rest.output &&
           known.boxes == rest.boxes && key.first == pipeline;
  };
  const std::shared_ptr<Edition> edition = state_->current();
  return (rest.makes_batch() ? edition->batches : edition->runs).find_or_make(matches, [&] {
    Signature signature = rest;
    for (const Tensor& input : inputs) signature.inputs.push_back(input.view);
    return std::pair(std::pair(pipeline, signature), load(plan(edition->catalog, pipeline, signature, profile())));
  });
}

Tensor Server::launch_into_new(const Prepared& prepared, std::span<const Tensor> inputs) {
  if (prepared.program().reads_output) refuse("a sum step adds to what the output holds, so give an output tensor");
  Tensor output = allocate(prepared.program().output);
  launch(prepared, inputs, output);
  return output;
}

}  // namespace kerncat
