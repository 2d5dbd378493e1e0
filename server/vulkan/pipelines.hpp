#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "descriptor_sets.hpp"
#include "device.hpp"
#include "kerncat/plan.hpp"
#include "pipeline_cache.hpp"
#include "recently_used.hpp"

namespace kerncat::vulkan {

/// A compiled kernel.
struct Compiled {
  std::shared_ptr<const Layouts> layouts;
  Owned<VkPipeline> pipeline;
};

using SharedPipeline = std::shared_ptr<const Compiled>;

/// Compiles the pipelines that plans need, and remembers them. Safe from many threads.
class Pipelines {
 public:
  Pipelines(const Device& device, const std::filesystem::path& cache_folder);

  [[nodiscard]] const Device& device() const { return *device_; }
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
    std::vector<std::tuple<std::uint32_t, std::uint32_t, SlotType>> slots;

    [[nodiscard]] std::string text() const;
    bool operator==(const Key&) const = default;
  };

  [[nodiscard]] Compiled compile(const Plan& plan, VkPipelineCache stored, VkPipelineCreateFlags flags) const;

  const Device* device_;
  std::shared_ptr<const Layouts> without_slots_;  ///< Shared by every kernel that reaches memory by address alone.
  RecentlyUsed<Key, SharedPipeline> cache_;
  PipelineCache stored_;
};

}  // namespace kerncat::vulkan
