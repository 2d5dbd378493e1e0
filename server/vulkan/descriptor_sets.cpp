#include "descriptor_sets.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace kerncat::vulkan {
namespace {

/// A program that keeps three frames in flight needs no more.
constexpr std::size_t initial_groups = 3;

VkDescriptorType type_of(const Slot& slot) {
  constexpr std::array types{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,         VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                             VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,          VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
                             VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, VK_DESCRIPTOR_TYPE_SAMPLER};
  return types.at(static_cast<std::size_t>(slot.type));
}

std::uint32_t count_of(const auto& list) { return static_cast<std::uint32_t>(list.size()); }

}  // namespace

Layouts::Layouts(const Device& device, std::span<const Slot> slots) {
  const DeviceFunctions& vk = device.vk();
  std::vector<std::vector<VkDescriptorSetLayoutBinding>> by_set;
  for (const Slot& slot : slots) {
    by_set.resize(std::max<std::size_t>(by_set.size(), slot.set + 1));
    by_set[slot.set].push_back({slot.binding, type_of(slot), 1, VK_SHADER_STAGE_COMPUTE_BIT});
  }
  for (const auto& bindings : by_set) {
    const VkDescriptorSetLayoutCreateInfo set{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                              .bindingCount = count_of(bindings),
                                              .pBindings = bindings.data()};
    sets_.push_back(
        device.make(vk.vkCreateDescriptorSetLayout, vk.vkDestroyDescriptorSetLayout, set, "create a set layout"));
    handles_.push_back(sets_.back().get());
  }
  const VkPushConstantRange all{.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
                                .size = device.physical().profile.max_push_constants};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .setLayoutCount = count_of(handles_),
                                        .pSetLayouts = handles_.data(),
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &all};
  pipeline_ = device.make(vk.vkCreatePipelineLayout, vk.vkDestroyPipelineLayout, info, "create a pipeline layout");
}

DescriptorSets::DescriptorSets(const Device& device, std::shared_ptr<const Layouts> layouts, std::vector<Slot> slots)
    : device_(&device), layouts_(std::move(layouts)), slots_(std::move(slots)), wanted_(slots_.size()) {
  for (const Slot& slot : slots_) {
    samplers_.push_back(slot.has_sampler() ? make_sampler(device, slot.sampler) : Owned<VkSampler>());
  }
  while (groups_.size() < initial_groups) groups_.push_back(make_group());
}

void DescriptorSets::bind_wanted(Recorder& recorder) {
  // Only a group in use is known to name live memory: a freed buffer's handle may be given to a new one.
  const auto is_free = [](const std::shared_ptr<Group>& group) { return group.use_count() == 1; };
  auto group =
      std::ranges::find_if(groups_, [&](const auto& each) { return !is_free(each) && each->contents == wanted_; });
  if (group == groups_.end()) {
    group = std::ranges::find_if(groups_, is_free);
    if (group == groups_.end()) group = groups_.insert(groups_.end(), make_group());
    write(**group);
  }
  recorder.keep(*group);
  recorder.bind(layouts_->pipeline(), (*group)->sets);
}

std::shared_ptr<DescriptorSets::Group> DescriptorSets::make_group() const {
  const DeviceFunctions& vk = device_->vk();
  const std::span<const VkDescriptorSetLayout> layouts = layouts_->sets();
  std::vector<VkDescriptorPoolSize> sizes;
  sizes.reserve(slots_.size());
  for (const Slot& slot : slots_) sizes.push_back({type_of(slot), 1});
  const VkDescriptorPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                        .maxSets = count_of(layouts),
                                        .poolSizeCount = count_of(sizes),
                                        .pPoolSizes = sizes.data()};
  constexpr std::string_view action = "allocate descriptor sets";
  auto group =
      std::make_shared<Group>(Group{device_->make(vk.vkCreateDescriptorPool, vk.vkDestroyDescriptorPool, pool, action),
                                    std::vector<VkDescriptorSet>(layouts.size()), wanted_});
  const VkDescriptorSetAllocateInfo sets{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                         .descriptorPool = group->pool.get(),
                                         .descriptorSetCount = count_of(layouts),
                                         .pSetLayouts = layouts.data()};
  device_->check(vk.vkAllocateDescriptorSets(device_->handle(), &sets, group->sets.data()), action);
  return group;
}

void DescriptorSets::write(Group& group) const {
  group.contents = wanted_;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const VkDescriptorBufferInfo buffer{wanted_[i].buffer, wanted_[i].offset, wanted_[i].range};
    const VkDescriptorImageInfo image{samplers_[i].get(), wanted_[i].view, wanted_[i].layout};
    const VkWriteDescriptorSet change{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = group.sets[slots_[i].set],
                                      .dstBinding = slots_[i].binding,
                                      .descriptorCount = 1,
                                      .descriptorType = type_of(slots_[i]),
                                      .pImageInfo = &image,
                                      .pBufferInfo = &buffer};
    device_->vk().vkUpdateDescriptorSets(device_->handle(), 1, &change, 0, nullptr);
  }
}

}  // namespace kerncat::vulkan
