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

/// A plan with its pipelines compiled, its tables on the device and its images made. Safe to share.
class LoadedPlan {
 public:
  LoadedPlan(const Plan& plan, Pipelines& pipelines, Memory& memory) : LoadedPlan(plan, {}, pipelines, memory) {}

  /// `scratch` may be null if the plan has no use for it.
  void record(Recorder& recorder, const Arguments& arguments, const Buffer* scratch) const;

  /// The table that a binding's data was uploaded to.
  [[nodiscard]] const Buffer& table(std::size_t binding) const { return *regions_.at(binding).table; }

 private:
  /// An image for a kernel that takes a corner of the launch's to be all of it.
  struct Corner {
    Extents extents;
    TexelBox box;
    VkImageUsageFlags usage = 0;
    std::shared_ptr<const Image> image;  ///< Made by the first launch that needs it, under the queue's lock.
  };

  /// Where a binding, or the parameter block, lies.
  struct Region {
    std::shared_ptr<const Buffer> table;
    int buffer = 0;  ///< Which of the launch's buffers it is in, unless it is a table.
    std::int64_t offset = 0;
    ByteRange bytes;
    bool written = false;
    std::vector<Region> pointees;  ///< A table ends with their addresses.

    std::shared_ptr<const Image> own_image;  ///< What the kernel reaches instead of the buffer,
    bool is_image_argument = false;          ///< unless the launch gives an image itself.
    std::shared_ptr<Corner> corner;          ///< Set if the kernel takes that image whole.
    ImageType image_type = ImageType::flat;
    VkImageUsageFlags image_usage = 0;  ///< How this kernel uses that image, if it does.
  };

  /// A copy from one region to another, or between a region's buffer and its image.
  struct Transfer {
    std::size_t from = 0;
    std::size_t to = 0;
    View view;  ///< Of the buffer, where one end is an image.
  };

  /// The buffers of one launch.
  struct Buffers {
    const Arguments& arguments;
    const Buffer* scratch;

    [[nodiscard]] const Buffer& of(const Region& region) const;

    /// Null if the kernel reaches the region in a buffer.
    [[nodiscard]] const std::shared_ptr<const Image>& image_of(const Region& region) const;
    [[nodiscard]] bool needs_corner(const Region& region) const;
  };

  /// `shared` are the regions that an earlier kernel of the plan has loaded.
  LoadedPlan(const Plan& plan, std::span<const Region> shared, Pipelines& pipelines, Memory& memory);

  [[nodiscard]] static Region load_region(const Operand& operand, Access access, Memory& memory);
  void load_binding(const Plan& plan, Memory& memory);
  void load_parameter_block(const Block& block, Memory& memory);
  [[nodiscard]] const Region& region_of(const Relocation& relocation) const;
  void check_relocations(const Block& block) const;

  [[nodiscard]] VkImageLayout layout_of(const Image& image, const Buffers& buffers) const;
  void record_kernels(Recorder& recorder, const Buffers& buffers) const;
  void fill(Recorder& recorder, const Buffers& buffers, const Transfer& transfer) const;
  void bind_slots(Recorder& recorder, const Buffers& buffers) const;
  void dispatch(Recorder& recorder, const Buffers& buffers) const;

  SharedPipeline pipeline_;
  std::vector<Region> regions_;  ///< The bindings, then the parameter block.
  std::vector<Dispatch> dispatches_;
  std::unique_ptr<DescriptorSets> sets_;  ///< Null for a kernel without slots.
  std::vector<Transfer> before_, after_;
  std::vector<LoadedPlan> then_;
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
