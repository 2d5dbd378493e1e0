#include "kerncat/server.hpp"

#include <algorithm>
#include <future>
#include <mutex>
#include <utility>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/integer.hpp"
#include "kerncat/tune.hpp"
#include "server_state.hpp"

namespace kerncat {

const Program& Prepared::program() const { return state().program; }

const Prepared::State& Prepared::state() const {
  if (!state_) refuse("the Prepared is empty: take one from Server::prepare");
  return *state_;
}

namespace {

constexpr std::int64_t image_alignment = 16;

/// A view as `View::text` gives it, with the rest of what places its elements.
std::string placement_of(const View& view) {
  std::vector<std::int64_t> strides;
  for (const Axis axis : view.layout.axes()) strides.push_back(view.stride(axis));
  return fmt::format("{} with strides {} at offset {}", view.text(), fmt::join(strides, ","), view.offset);
}

void check_view(std::string_view role, const View& given, const View& prepared) {
  if (given.dtype == prepared.dtype && given.image_format == prepared.image_format && same_elements(given, prepared))
    return;
  refuse("{} is {}, but the work was prepared for {}", role, placement_of(given), placement_of(prepared));
}

void check_upload(std::span<const std::byte> bytes, const View& view, std::string_view name) {
  view.validate(name);
  if (view.is_image()) refuse("{} is a view of a Vulkan image, which cannot share a buffer", name);
  if (view.bytes().end <= std::ssize(bytes)) return;
  refuse("{}: the view {} ends at byte {}, but the upload has {}", name, view.text(), view.bytes().end, bytes.size());
}

/// Where the elements of a view of an image lie in `texels`, which is the box that holds it.
View placed_in(const View& texels, const View& view) {
  const auto translated = [&](std::int64_t bytes) {
    return bytes % image_row_stride + bytes % image_layer_stride / image_row_stride * texels.stride(Axis::y) +
           bytes / image_layer_stride * texels.stride(Axis::n);
  };
  const TexelBox box = view.texels();
  View placed = view;
  placed.image_format = nullptr;
  placed.offset = translated(view.offset) - texels.offset_of({{box.layer, 0, 0, box.y, box.x}});
  for (Dimension& dim : placed.dims.values) dim.stride = translated(dim.stride);
  return placed;
}

/// The view that a download has.
View gapless(const View& view) {
  View dense = View::with_extents(view.dtype, view.layout, view.extents());
  dense.straight_alpha = view.straight_alpha;
  dense.full_scale = view.full_scale;
  for (const Axis axis : all_axes) dense.dims[axis].min = view.dims[axis].min;
  return dense;
}

}  // namespace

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

std::vector<DeviceProfile> list_devices() {
  const vulkan::Instance instance;
  std::vector<DeviceProfile> profiles;
  for (vulkan::PhysicalDevice& device : vulkan::usable_devices(instance)) profiles.push_back(std::move(device.profile));
  return profiles;
}

Server::Server(ServerOptions options) : Server(std::move(options), nullptr) {}

Server::Server(ServerOptions options, const VulkanDevice* adopted) {
  // A driver takes ten times as long to start as the built-in catalog takes to read.
  const bool overlaps = !options.catalog && adopted == nullptr;
  auto catalog = std::async(overlaps ? std::launch::async | std::launch::deferred : std::launch::deferred,
                            [&] { return options.catalog ? *options.catalog : builtin_catalog(); });
  state_.reset(new State{vulkan::Launcher({.name = std::move(options.device),  // NOLINT(modernize-make-unique)
                                           .cache_folder = options.cache_folder,
                                           .on_validation_message = std::move(options.on_validation_message),
                                           .wrap_functions = std::move(options.wrap_functions),
                                           .narrow_profile = std::move(options.narrow_profile),
                                           .wait_limit = options.wait_limit,
                                           .adopted = adopted}),
                         std::move(options.cache_folder)});
  set_catalog(catalog.get());
}

Server::Server(Server&&) noexcept = default;
Server& Server::operator=(Server&&) noexcept = default;
Server::~Server() = default;

const DeviceProfile& Server::profile() const { return state_->launcher.profile(); }
Catalog Server::catalog() const { return state_->current()->catalog; }
const std::filesystem::path& Server::cache_folder() const { return state_->cache_folder; }

void Server::set_catalog(const Catalog& catalog) {
  auto edition = std::make_shared<Edition>(with_stored_records(catalog, profile(), cache_folder()));
  const std::scoped_lock lock(state_->mutex);
  state_->edition.swap(edition);
}

Tensor Server::allocate(const View& view) {
  view.validate("tensor");
  vulkan::Memory& memory = state_->launcher.memory();
  return {view.is_image() ? memory.allocate_image(view) : memory.allocate(view.bytes().end), view};
}

Tensor Server::upload(std::span<const std::byte> bytes, const View& view) {
  if (view.is_image()) {
    Tensor image = allocate(view);
    write_texels(image, bytes);
    return image;
  }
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
  const View dense = gapless(tensor.view);
  if (tensor.view.is_image() && tensor.view.dtype == tensor.view.image_format->dtype) {
    HostTensor box = state_->launcher.memory().read_texels(tensor);
    const View placed = placed_in(box.view, tensor.view);
    if (placed.is_dense() && dense.bytes().end == std::ssize(box.bytes)) return {std::move(box.bytes), dense};
    return download(upload(box.bytes, placed));
  }

  Tensor source = tensor;
  if (tensor.view.is_image() || !tensor.view.is_dense()) {
    source = allocate(dense);
    run(Pipeline(), {&tensor, 1}, source);
  }
  // The check comes first, so that a view far larger than its buffer costs no host memory.
  const std::int64_t size = dense.bytes().end;
  state_->launcher.memory().check_copy(source.buffer.get(), source.view.offset, size, Access::read);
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

void Server::write_texels(const Tensor& image, std::span<const std::byte> bytes) {
  image.view.validate("tensor");
  if (!image.view.is_image()) refuse("write_texels takes a view of an image, got {}", image.view.text());
  state_->launcher.memory().write_texels(image, bytes);
}

HostBuffer Server::allocate_host(std::int64_t size) {
  std::shared_ptr<Buffer> buffer = state_->launcher.memory().allocate(size, vulkan::Residence::host);
  const std::span bytes(buffer->allocation()->mapped(), static_cast<std::size_t>(size));
  return {std::move(buffer), bytes};
}

void Server::copy(const std::shared_ptr<Buffer>& from, std::int64_t from_offset, const std::shared_ptr<Buffer>& to,
                  std::int64_t to_offset, std::int64_t size) {
  state_->launcher.memory().copy(from.get(), from_offset, to.get(), to_offset, size);
}

Prepared Server::prepare(const Pipeline& pipeline, const Signature& signature) {
  return load(plan(catalog(), pipeline, signature, profile()), pipeline);
}

Prepared Server::prepare(const Query& query) { return load(plan(catalog(), query, profile()), {}); }

Prepared Server::prepare_planned(Program program) { return load(std::move(program), {}); }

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

std::uint64_t Server::flush() { return state_->launcher.queue().flush(); }

void Server::wait() { state_->launcher.wait(); }

double Server::time(const Prepared& prepared, std::span<const Tensor> inputs, const Tensor& output, int repeats) {
  return state_->launcher.time(prepared.state().executable, arguments_for(prepared.program(), inputs, output), repeats);
}

std::vector<std::string> Server::statistics(const Prepared& prepared) const {
  std::vector<std::string> texts;
  for (const Plan& each : plans_of(prepared.program())) texts.push_back(state_->launcher.statistics(each));
  return texts;
}

Prepared Server::load(Program program, const Pipeline& pipeline) {
  auto executable = state_->launcher.prepare(plans_of(program));
  Prepared prepared;
  prepared.state_ =
      std::make_shared<const Prepared::State>(Prepared::State{pipeline, std::move(program), std::move(executable)});
  return prepared;
}

Prepared Server::recall(const Pipeline& pipeline, std::span<const Tensor> inputs, const Signature& rest) {
  const auto matches = [&](const std::pair<Pipeline, Signature>& key) {
    const Signature& known = key.second;
    return std::ranges::equal(known.inputs, inputs, {}, {}, &Tensor::view) && known.output == rest.output &&
           known.boxes == rest.boxes && known.demands == rest.demands && key.first == pipeline;
  };
  const std::shared_ptr<Edition> edition = state_->current();
  return (rest.makes_batch() ? edition->batches : edition->runs).find_or_make(matches, [&] {
    Signature signature = rest;
    signature.inputs.clear();
    for (const Tensor& input : inputs) signature.inputs.push_back(input.view);
    return std::pair(std::pair(pipeline, signature),
                     load(plan(edition->catalog, pipeline, signature, profile()), pipeline));
  });
}

Tensor Server::launch_into_new(const Prepared& prepared, std::span<const Tensor> inputs) {
  if (prepared.program().reads_output) refuse("a sum step adds to what the output holds, so give an output tensor");
  Tensor output = allocate(prepared.program().output);
  launch(prepared, inputs, output);
  return output;
}

}  // namespace kerncat
