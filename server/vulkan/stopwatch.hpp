#pragma once

#include <memory>

#include "recorder.hpp"

namespace kerncat::vulkan {

/// Times one stretch of commands by the device's own clock.
class Stopwatch {
 public:
  /// Throws if the device's queue has no timestamps.
  explicit Stopwatch(const Device& device);

  /// The stretch starts once all earlier work has finished.
  void start(Recorder& recorder) const;
  void stop(Recorder& recorder) const;

  /// The batch must have finished.
  [[nodiscard]] double microseconds() const;

 private:
  const Device* device_;
  std::shared_ptr<const Owned<VkQueryPool>> queries_;
};

}  // namespace kerncat::vulkan
