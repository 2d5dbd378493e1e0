#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <kerncat/server.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace engine {

/// Holds kerncat to its promises, which makes this example a test. It prints the first few faults.
class Audit {
 public:
  /// Those under which it sees each Vulkan call that the server makes.
  [[nodiscard]] kerncat::ServerOptions options();

  /// In between, kerncat may call only vkCmd functions, must not allocate, and needs barriers around each command.
  void start_recording();
  void end_recording();

  /// Compares a frame's half floats with its scene, blurred in double precision.
  void check_pixels(std::span<const std::uint16_t> pixels, VkExtent2D size, int frame, double sigma, int radius);

  [[nodiscard]] int faults() const { return faults_; }

 private:
  /// A command that runs in one stage, or a barrier from all writes of some stages to all accesses of others.
  struct Command {
    bool is_barrier = false;
    VkPipelineStageFlags stages = 0;
    VkPipelineStageFlags later_stages = 0;
  };

  [[nodiscard]] static bool is_ordered(std::span<const Command> commands);
  void expect(bool holds, std::string_view fault);

  bool is_recording_ = false;
  std::int64_t allocations_ = 0;  ///< The count that is expected, with those of the driver and its layers.
  std::vector<Command> commands_;
  int faults_ = 0;
};

}  // namespace engine
