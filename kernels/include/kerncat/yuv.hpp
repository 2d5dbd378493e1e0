#pragma once

// Any number of threads may read these types together, or one may change them.

#include <array>
#include <cstdint>
#include <vector>

#include "kerncat/options.hpp"
#include "kerncat/view.hpp"

namespace kerncat {

/// Where a plane lies in its buffer, in bytes.
struct YuvPlane {
  std::int64_t offset = 0;
  std::int64_t pitch = 0;         ///< From one row to the next.
  std::int64_t frame_stride = 0;  ///< From one frame of a batch to the next.
};

/// A 4:2:0 frame as a decoder or a camera describes it. Its planes may share a buffer or have one each.
struct YuvFrame {
  YuvFormat format = YuvFormat::nv12;

  /// The visible rectangle, in luma pixels. As in every 4:2:0 codec, it starts at an even column and row.
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::int64_t left = 0;
  std::int64_t top = 0;

  std::array<YuvPlane, 3> planes{};  ///< Luma first. Only I420 has a third.
  std::int64_t count = 1;            ///< Frames.

  /// The visible part of each plane, in the order that the `yuv` step takes them.
  [[nodiscard]] std::vector<View> views() const;
};

}  // namespace kerncat
