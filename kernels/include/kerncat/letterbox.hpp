#pragma once

// Any number of threads may read these types together, or one may change them.

#include <cstdint>
#include <string>

namespace kerncat {

/// Where a `letterbox` step puts a picture on its canvas. Positions are of pixel edges: pixel i spans [i, i + 1).
struct Letterbox {
  std::int64_t source_width = 1;
  std::int64_t source_height = 1;

  /// The scaled picture, and the padding to its left and above it.
  std::int64_t width = 1;
  std::int64_t height = 1;
  std::int64_t left = 0;
  std::int64_t top = 0;

  /// What the step does with these lengths, each from 1 to `max_extent`.
  [[nodiscard]] static Letterbox fit(std::int64_t source_width, std::int64_t source_height, std::int64_t canvas_width,
                                     std::int64_t canvas_height);

  /// The scales that the picture is sampled at. They differ a little where its size was rounded.
  [[nodiscard]] double scale_x() const { return static_cast<double>(width) / static_cast<double>(source_width); }
  [[nodiscard]] double scale_y() const { return static_cast<double>(height) / static_cast<double>(source_height); }

  /// Maps a position on the canvas, such as an edge of a detected box, back to the source. Padding maps outside it.
  [[nodiscard]] double source_x(double x) const { return (x - static_cast<double>(left)) / scale_x(); }
  [[nodiscard]] double source_y(double y) const { return (y - static_cast<double>(top)) / scale_y(); }

  /// "1280x720 to 640x360 at x=0 y=140, scale 0.5,0.5".
  [[nodiscard]] std::string text() const;

  bool operator==(const Letterbox&) const = default;
};

}  // namespace kerncat
