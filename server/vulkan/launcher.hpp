#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "executable.hpp"
#include "memory.hpp"
#include "pipelines.hpp"
#include "queue.hpp"

namespace kerncat::vulkan {

/// Runs plans on one device, in the order that they are given. It knows no operation. Safe from many threads.
/// Buffers and executables may outlive it.
class Launcher {
 public:
  explicit Launcher(const DeviceOptions& options);

  [[nodiscard]] const DeviceProfile& profile() const { return device_->physical().profile; }
  [[nodiscard]] Memory& memory() { return memory_; }

  /// Does all that can be done before the buffers are known.
  [[nodiscard]] std::shared_ptr<const Executable> prepare(std::span<const Plan> plans);

  /// Checks the buffers and queues the dispatches.
  void launch(const std::shared_ptr<const Executable>& executable, const Arguments& arguments);

  /// Launches `repeats` times within one batch and waits. Returns device microseconds for one launch.
  [[nodiscard]] double time(const std::shared_ptr<const Executable>& executable, const Arguments& arguments,
                            int repeats);

  void wait() { queue_.wait_for_all(); }

  [[nodiscard]] std::string statistics(const Plan& plan) const { return pipelines_.statistics(plan); }

 private:
  [[nodiscard]] std::shared_ptr<const Scratch> reserve_scratch(std::int64_t size);
  void check(const Executable& executable, const Arguments& arguments) const;

  std::shared_ptr<const Device> device_;
  Pipelines pipelines_;
  Queue queue_;  ///< After the pipeline layout, which must outlive the command buffers.
  Memory memory_;

  std::mutex scratch_mutex_;
  std::weak_ptr<Scratch> scratch_;
};

}  // namespace kerncat::vulkan
