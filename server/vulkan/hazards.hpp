#pragma once

#include <span>

#include "range_set.hpp"

namespace kerncat::vulkan {

/// Memory that a command reads, or writes and perhaps reads.
struct Touch {
  AddressRange range;
  bool writes = false;
};

/// The addresses read and written since the last barrier. It decides where the next barrier goes.
class Hazards {
 public:
  /// Notes a command's accesses, and returns whether a barrier must come before the command.
  [[nodiscard]] bool admit(std::span<const Touch> touches);

  /// For when all earlier commands are ordered before all later ones by other means.
  void clear();

 private:
  RangeSet read_, written_;
};

}  // namespace kerncat::vulkan
