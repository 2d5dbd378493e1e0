#include "pipelines.hpp"

#include <fmt/format.h>

#include <cstddef>

#include "result.hpp"

namespace kerncat::vulkan {
namespace {

constexpr std::size_t cached_pipelines = 1024;

std::string text_of(const VkPipelineExecutableStatisticKHR& statistic) {
  switch (statistic.format) {
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR: return fmt::to_string(statistic.value.b32 != VK_FALSE);
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR: return fmt::to_string(statistic.value.i64);
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR: return fmt::to_string(statistic.value.u64);
    default: return fmt::to_string(statistic.value.f64);
  }
}

}  // namespace

Pipelines::Pipelines(const Device& device, const std::filesystem::path& cache_folder)
    : device_(&device),
      without_slots_(std::make_shared<const Layouts>(device, std::span<const Slot>())),
      cache_(cached_pipelines),
      stored_(device, cache_folder) {}

std::string Pipelines::Key::text() const {
  std::string text = fmt::format("{} {}", module_hash, entry_point);
  for (const auto& [id, bits] : constants) text += fmt::format(" {}={}", id, bits);
  for (const auto& [set, binding, type] : slots) text += fmt::format(" {}.{}:{}", set, binding, static_cast<int>(type));
  return text;
}

SharedPipeline Pipelines::get(const Plan& plan) {
  Key key{plan.descriptor->module->hash, plan.descriptor->entry_point, plan.constants};
  for (const Slot& slot : plan.slots) key.slots.emplace_back(slot.set, slot.binding, slot.type);
  const auto make = [&] {
    SharedPipeline compiled;
    stored_.use(key.text(),
                [&](VkPipelineCache stored) { compiled = std::make_shared<const Compiled>(compile(plan, stored, 0)); });
    return std::pair(key, std::move(compiled));
  };
  return cache_.find_or_make([&](const Key& other) { return other == key; }, make);
}

std::string Pipelines::statistics(const Plan& plan) const {
  if (!device_->physical().profile.features.contains("pipelineExecutableInfo")) return {};
  const Compiled compiled = compile(plan, VK_NULL_HANDLE, VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR);
  const Owned<VkPipeline>& pipeline = compiled.pipeline;
  const DeviceFunctions& vk = device_->vk();
  const VkPipelineInfoKHR whole{.sType = VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, .pipeline = pipeline.get()};
  std::uint32_t count = 0;
  constexpr std::string_view action = "read a pipeline's statistics";
  device_->check(vk.vkGetPipelineExecutablePropertiesKHR(device_->handle(), &whole, &count, nullptr), action);

  std::string text;
  VkPipelineExecutableInfoKHR part{.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, .pipeline = pipeline.get()};
  const auto query = [&](auto... list) {
    return vk.vkGetPipelineExecutableStatisticsKHR(device_->handle(), &part, list...);
  };
  const VkPipelineExecutableStatisticKHR blank{.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR};
  for (; part.executableIndex < count; ++part.executableIndex) {
    for (const auto& statistic : enumerate(action, query, blank)) {
      text += fmt::format("{}: {}\n", statistic.name, text_of(statistic));
    }
  }
  return text;
}

Compiled Pipelines::compile(const Plan& plan, VkPipelineCache stored, VkPipelineCreateFlags flags) const {
  const DeviceFunctions& vk = device_->vk();
  const Descriptor& descriptor = *plan.descriptor;
  const std::string action = "compile " + descriptor.id;
  const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = descriptor.module->words.size() * sizeof(std::uint32_t),
                                      .pCode = descriptor.module->words.data()};
  const auto shader = device_->make(vk.vkCreateShaderModule, vk.vkDestroyShaderModule, code, action);

  std::vector<VkSpecializationMapEntry> entries;
  std::vector<std::uint32_t> values;
  for (const auto& [id, bits] : plan.constants) {
    entries.push_back({id, static_cast<std::uint32_t>(values.size() * sizeof bits), sizeof bits});
    values.push_back(bits);
  }
  const VkSpecializationInfo constants{.mapEntryCount = static_cast<std::uint32_t>(entries.size()),
                                       .pMapEntries = entries.data(),
                                       .dataSize = values.size() * sizeof(std::uint32_t),
                                       .pData = values.data()};
  const auto layouts = plan.slots.empty() ? without_slots_ : std::make_shared<const Layouts>(*device_, plan.slots);
  const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                         .flags = flags,
                                         .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                   .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                   .module = shader.get(),
                                                   .pName = descriptor.entry_point.c_str(),
                                                   .pSpecializationInfo = &constants},
                                         .layout = layouts->pipeline()};
  const auto create = [&](VkDevice device, auto... rest) {
    return vk.vkCreateComputePipelines(device, stored, 1, rest...);
  };
  return {layouts, device_->make(create, vk.vkDestroyPipeline, info, action)};
}

}  // namespace kerncat::vulkan
