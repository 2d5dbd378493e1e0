#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "kerncat/plan.hpp"
#include "recorder.hpp"

namespace kerncat::vulkan {

/// The layouts of a kernel: a set for each number up to its highest, and all the push constants that the device allows.
class Layouts {
 public:
  Layouts(const Device& device, std::span<const Slot> slots);

  [[nodiscard]] VkPipelineLayout pipeline() const { return pipeline_.get(); }
  [[nodiscard]] std::span<const VkDescriptorSetLayout> sets() const { return handles_; }

 private:
  std::vector<Owned<VkDescriptorSetLayout>> sets_;
  std::vector<VkDescriptorSetLayout> handles_;
  Owned<VkPipelineLayout> pipeline_;
};

/// What a slot points to: a range of a buffer, or an image.
struct Bound {
  const Allocation* allocation = nullptr;  ///< The caller may give a borrowed buffer's handle to another at any time.
  VkBuffer buffer = VK_NULL_HANDLE;
  VkDeviceSize offset = 0;
  VkDeviceSize range = 0;
  VkImageView view = VK_NULL_HANDLE;
  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;

  bool operator==(const Bound&) const = default;
};

/// The descriptor sets of one kernel, for any number of launches in flight. Safe from many threads.
///
/// Sets cannot change while queued work uses them. Launches on the same memory share them, and any other takes sets
/// that finished work has let go of, so a launch allocates only when more differing ones are in flight than ever
/// before.
class DescriptorSets {
 public:
  DescriptorSets(const Device& device, std::shared_ptr<const Layouts> layouts, std::vector<Slot> slots);

  /// Binds sets in which each slot has `find(slot)`. The recorded work must keep that memory alive.
  void bind(Recorder& recorder, auto find) {
    const std::scoped_lock lock(mutex_);
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      if (slots_[i].type != SlotType::sampler) wanted_[i] = find(slots_[i]);
    }
    bind_wanted(recorder);
  }

 private:
  /// One set of each layout. Queued work that uses it shares its ownership.
  struct Group {
    Owned<VkDescriptorPool> pool;
    std::vector<VkDescriptorSet> sets;
    std::vector<Bound> contents;
  };

  void bind_wanted(Recorder& recorder);
  [[nodiscard]] std::shared_ptr<Group> make_group() const;
  void write(Group& group) const;

  const Device* device_;
  std::shared_ptr<const Layouts> layouts_;
  std::vector<Slot> slots_;
  std::vector<Owned<VkSampler>> samplers_;  ///< For each slot.

  std::mutex mutex_;
  std::vector<Bound> wanted_;
  std::vector<std::shared_ptr<Group>> groups_;
};

}  // namespace kerncat::vulkan
