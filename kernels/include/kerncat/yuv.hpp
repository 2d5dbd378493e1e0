#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kerncat/step.hpp"
#include "kerncat/view.hpp"

namespace kerncat {

enum class YuvFormat : std::uint8_t {
  nv12,  ///< 8 bits: a luma plane, and a plane of U, V pairs.
  i420,  ///< 8 bits: luma, U and V planes.
  p010,  ///< As NV12, with 10 bits at the top of each 16.
};

enum class YuvMatrix : std::uint8_t { bt601, bt709, bt2020 };
enum class YuvRange : std::uint8_t { limited, full };

/// Each chroma sample serves its four pixels, or is interpolated from where it lies among them.
enum class YuvChroma : std::uint8_t { replicate, left, center, top_left };

/// The `yuv` step, for inputs that are a frame's planes.
[[nodiscard]] Step yuv_step(YuvFormat format, YuvMatrix matrix, YuvRange range,
                            YuvChroma chroma = YuvChroma::replicate);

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

  /// The visible part of each plane, in the order that `yuv_step` takes them.
  [[nodiscard]] std::vector<View> views() const;
};

}  // namespace kerncat
