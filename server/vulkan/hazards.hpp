#pragma once

#include <vulkan/vulkan_core.h>

#include <span>
#include <vector>

#include "range_set.hpp"

namespace kerncat::vulkan {

/// Memory that a command reads, or writes and perhaps reads.
struct Touch {
  AddressRange range;
  bool writes = false;
  VkImage image = VK_NULL_HANDLE;  ///< All of an image, instead of the range.
};

/// The addresses and images read and written since the last barrier. It decides where the next barrier goes.
class Hazards {
 public:
  /// Notes a command's accesses, and returns whether a barrier must come before the command.
  [[nodiscard]] bool admit(std::span<const Touch> touches);

  /// For when all earlier commands are ordered before all later ones by other means.
  void clear();

 private:
  [[nodiscard]] bool conflicts(const Touch& touch) const;
  void note(const Touch& touch);

  RangeSet read_, written_;
  std::vector<Touch> images_;
};

}  // namespace kerncat::vulkan
