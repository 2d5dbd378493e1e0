#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "footprint.hpp"
#include "memory.hpp"
#include "pipelines.hpp"
#include "recorder.hpp"

namespace kerncat::vulkan {

/// A plan with its pipeline compiled and its tables on the device. Immutable.
class LoadedPlan {
 public:
  LoadedPlan(const Plan& plan, Pipelines& pipelines, Memory& memory);

  /// `scratch` may be null if the plan has no use for it.
  void record(Recorder& recorder, const Arguments& arguments, const Buffer* scratch) const;

 private:
  /// Where a binding, or the parameter block, lies.
  struct Region {
    std::shared_ptr<const Buffer> table;
    int buffer = 0;  ///< Which of the launch's buffers it is in, unless it is a table.
    std::int64_t offset = 0;
    ByteRange bytes;
    bool written = false;
    std::vector<Region> pointees;  ///< A table ends with their addresses.
  };

  [[nodiscard]] static Region load_region(const Operand& operand, Access access, Memory& memory);

  [[nodiscard]] const Region& region_of(const Relocation& relocation) const;
  void check_relocations(const Block& block) const;
  void load_parameter_block(const Block& block, Memory& memory);

  SharedPipeline pipeline_;
  VkPipelineLayout layout_;
  std::vector<Region> regions_;  ///< The bindings, then the parameter block.
  std::vector<Dispatch> dispatches_;
};

/// Memory for what passes between the dispatches of a launch. Executables share it, and it grows to suit the largest.
class Scratch {
 public:
  [[nodiscard]] std::shared_ptr<const Buffer> get() const {
    const std::scoped_lock lock(mutex_);
    return buffer_;
  }

  void replace(std::shared_ptr<const Buffer> larger) {
    const std::scoped_lock lock(mutex_);
    buffer_.swap(larger);
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Buffer> buffer_;
};

/// Plans that run one after another, ready to launch on one device.
struct Executable {
  std::shared_ptr<const Device> device;
  Footprint footprint;
  std::vector<LoadedPlan> plans;
  std::shared_ptr<const Scratch> scratch;  ///< Null if no plan needs any.
};

}  // namespace kerncat::vulkan
