#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "device.hpp"
#include "kerncat/plan.hpp"
#include "recently_used.hpp"

namespace kerncat::vulkan {

using SharedPipeline = std::shared_ptr<const Owned<VkPipeline>>;

/// Compiles the pipelines that plans need, and remembers them. Safe from many threads.
class Pipelines {
 public:
  explicit Pipelines(const Device& device);

  /// Every pipeline has this layout: all the push constants that the device allows, and no descriptors.
  [[nodiscard]] VkPipelineLayout layout() const { return layout_.get(); }
  [[nodiscard]] std::uint32_t push_constant_size() const { return device_->physical().profile.max_push_constants; }

  [[nodiscard]] SharedPipeline get(const Plan& plan);

  /// The driver's figures for the plan's pipeline, a "name: value" line each; empty if it offers none.
  /// Capturing them can bypass the driver's caches, so this compiles a pipeline of its own.
  [[nodiscard]] std::string statistics(const Plan& plan) const;

 private:
  struct Key {
    std::uint64_t module_hash = 0;
    std::string entry_point;
    std::vector<SpecializationConstant> constants;

    bool operator==(const Key&) const = default;
  };

  [[nodiscard]] Owned<VkPipeline> compile(const Plan& plan, VkPipelineCreateFlags flags) const;

  const Device* device_;
  Owned<VkPipelineLayout> layout_;
  RecentlyUsed<Key, SharedPipeline> cache_;
};

}  // namespace kerncat::vulkan
