#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "executable.hpp"
#include "memory.hpp"
#include "pipelines.hpp"
#include "queue.hpp"

namespace kerncat::vulkan {

/// A binding of one of a list of plans.
struct PlanTable {
  std::size_t plan = 0;
  std::size_t binding = 0;
};

struct ScriptOptions {
  Neighbours neighbours;
  std::shared_ptr<const Buffer> scratch;  ///< Null for some of the script's own.
  std::vector<PlanTable> late_tables;     ///< Each takes the bytes that the script is played with.
};

/// Runs plans on one device, in the order that they are given. It knows no operation. Safe from many threads.
/// Buffers and executables may outlive it.
class Launcher {
 public:
  explicit Launcher(const DeviceOptions& options);

  [[nodiscard]] const DeviceProfile& profile() const { return device_->physical().profile; }
  [[nodiscard]] const Device& device() const { return *device_; }
  [[nodiscard]] Memory& memory() { return memory_; }
  [[nodiscard]] Queue& queue() { return queue_; }

  /// Does all that can be done before the buffers are known.
  [[nodiscard]] std::shared_ptr<const Executable> prepare(std::span<const Plan> plans);

  /// Checks the buffers and queues the dispatches.
  void launch(const std::shared_ptr<const Executable>& executable, const Arguments& arguments);

  /// Launches `repeats` times within one batch and waits. Returns device microseconds for one launch.
  [[nodiscard]] double time(const std::shared_ptr<const Executable>& executable, const Arguments& arguments,
                            int repeats);

  /// The commands of a launch, with all that they use. Nothing that they write is shared with queued work, but for the
  /// memory that is given here. It waits for the tables to arrive.
  [[nodiscard]] Script script(std::span<const Plan> plans, const Arguments& arguments, const ScriptOptions& options);

  void wait() { queue_.wait_for_all(); }

  [[nodiscard]] std::string statistics(const Plan& plan) const { return pipelines_.statistics(plan); }

 private:
  [[nodiscard]] Executable load(std::span<const Plan> plans);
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
