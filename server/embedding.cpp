// The server as a guest on the caller's device.
#include <list>
#include <optional>

#include "kerncat/internal/fail.hpp"
#include "kerncat/variable_blur.hpp"
#include "kerncat/vulkan.hpp"
#include "server_state.hpp"

namespace kerncat {

struct VulkanWishes::State {
  vulkan::Features features;
  std::list<vulkan::DeviceRequest> requests;
};

VulkanWishes::VulkanWishes(const VulkanGpu& gpu, Wants wants)
    : state_(new State{vulkan::offered_features(gpu, wants)}) {}

VulkanWishes::VulkanWishes(VulkanWishes&&) noexcept = default;
VulkanWishes& VulkanWishes::operator=(VulkanWishes&&) noexcept = default;
VulkanWishes::~VulkanWishes() = default;

std::span<const std::string_view> VulkanWishes::features() const { return state_->features.present(); }
std::span<const char* const> VulkanWishes::extensions() const { return state_->features.extensions(); }

VkDeviceCreateInfo VulkanWishes::added_to(const VkDeviceCreateInfo& info) {
  return state_->requests.emplace_back(info, state_->features).info();
}

Server Server::adopt(const VulkanDevice& device, ServerOptions options) {
  if (!options.device.empty() || options.on_validation_message) {
    refuse("an adopted device is chosen and validated by its owner: leave out device and on_validation_message");
  }
  return {std::move(options), &device};
}

std::shared_ptr<Buffer> Server::wrap_buffer(const VulkanBuffer& buffer) {
  return state_->launcher.memory().wrap(buffer);
}

Tensor Server::wrap_image(const VulkanImage& image) {
  auto wrapped = std::make_shared<const vulkan::Image>(state_->launcher.device(), image);
  const View view = View::of_image(wrapped->format().name, image.extent.width, image.extent.height, image.layers);
  return {std::make_shared<Buffer>(std::move(wrapped)), view};
}

struct Pass::State {
  const vulkan::DeviceFunctions* vk;  ///< The script's resources keep the device.
  vulkan::Script script;
  std::optional<VariableBlur> blur;

  [[nodiscard]] const VariableBlur& variable_blur() const {
    if (!blur) refuse("the pass has a fixed sigma: bind it with PassOptions::varies_sigma");
    return *blur;
  }
};

Pass Server::bind(const Prepared& prepared, std::span<const Tensor> inputs, const Tensor& output) {
  return bind(prepared, inputs, output, {});
}

Pass Server::bind(const Prepared& prepared, std::span<const Tensor> inputs, const Tensor& output,
                  const PassOptions& options) {
  const auto& [pipeline, program, executable] = prepared.state();
  vulkan::Launcher& launcher = state_->launcher;
  if (executable->device.get() != &launcher.device()) refuse("the work was prepared by another server");
  Pass::State state{.vk = &launcher.device().vk()};
  vulkan::ScriptOptions script{.neighbours = {options.earlier_stages, options.later_stages},
                               .scratch = options.scratch};
  if (options.varies_sigma) {
    state.blur.emplace(pipeline, program);
    for (const auto [stage, binding] : state.blur->tables()) script.late_tables.push_back({stage, binding});
  }
  state.script = launcher.script(plans_of(program), arguments_for(program, inputs, output), script);
  Pass pass;
  pass.state_ = std::make_shared<const Pass::State>(std::move(state));
  return pass;
}

void Pass::record(VkCommandBuffer commands) const {
  if (state().blur) return record(commands, state_->blur->prepared_sigma());
  state_->script.play({*state_->vk, commands});
}

void Pass::record(VkCommandBuffer commands, double sigma) const {
  VariableBlur::Storage storage;  // NOLINT(*-member-init): only what is filled in is read.
  const std::span<const float> taps = state().variable_blur().taps(sigma, storage);
  state_->script.play({*state_->vk, commands, std::as_bytes(taps)});
}

double Pass::largest_sigma() const { return state().variable_blur().largest_sigma(); }

const Pass::State& Pass::state() const {
  if (!state_) refuse("the Pass is empty: take one from Server::bind");
  return *state_;
}

}  // namespace kerncat
