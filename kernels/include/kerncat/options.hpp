#pragma once

// The keys of the built-in steps, as C++ types. An option that is not set is left out of the step, so it takes the
// operation's default. docs/operations/ says what each means.
// Any number of threads may read these types together, or one may change them.

#include <cstdint>
#include <optional>
#include <vector>

#include "kerncat/dtype.hpp"
#include "kerncat/layout.hpp"
#include "kerncat/value.hpp"

namespace kerncat {

/// Width first, as in `{640, 360}`. An axis that is left out keeps its length.
struct Size {
  std::int64_t width = 0;
  std::optional<std::int64_t> height;
  std::optional<std::int64_t> depth;
};

enum class Filter : std::uint8_t { nearest, linear, cubic, lanczos, area, box, hamming };
enum class Like : std::uint8_t { pillow, pillow12, opencv, torch, onnx, onednn };
enum class Border : std::uint8_t { reflect101, reflect, replicate, wrap, constant };
enum class Channels : std::uint8_t { rgb, bgr, rgba, bgra };

/// Where a pixel's channels go in a square of pixels: `dcr` as in TensorFlow, `crd` as in PyTorch.
enum class DepthOrder : std::uint8_t { dcr, crd };

enum class YuvFormat : std::uint8_t {
  nv12,  ///< 8 bits: a luma plane, and a plane of U, V pairs.
  i420,  ///< 8 bits: luma, U and V planes.
  p010,  ///< As NV12, with 10 bits at the top of each 16.
};

enum class YuvMatrix : std::uint8_t { bt601, bt709, bt2020 };
enum class YuvRange : std::uint8_t { limited, full };

/// Each chroma sample serves its four pixels, or is interpolated from where it lies among them.
enum class YuvChroma : std::uint8_t { replicate, left, center, top_left };

/// One input with the chroma below the luma, or an input for each plane.
enum class YuvPlanes : std::uint8_t { stacked, separate };

/// The format, matrix and range must be set.
struct YuvOptions {
  std::optional<YuvFormat> format;
  std::optional<YuvMatrix> matrix;
  std::optional<YuvRange> range;
  std::optional<YuvChroma> chroma;
  std::optional<YuvPlanes> planes;
  std::optional<Size> size;
};

struct ResizeOptions {
  std::optional<Filter> filter;
  std::optional<bool> antialias;
  std::optional<Like> like;
  Values more;  ///< Any other keys of the step, as in `{{"coordinates", "align_corners"}}`.
};

struct LetterboxOptions {
  std::optional<Filter> filter;
  std::optional<bool> antialias;
  std::optional<Like> like;
  std::vector<double> fill;  ///< One value, or one for each channel.
  Values more;
};

struct BlurOptions {
  std::optional<double> sigma;
  std::optional<std::int64_t> radius;
  std::optional<Axis> axis;  ///< Both x and y if it is not set.
  std::optional<Border> border;
  std::optional<double> fill;
  std::optional<Like> like;
  Values more;
};

struct BoxOptions {
  std::optional<std::int64_t> radius;
  std::optional<Axis> axis;  ///< Both x and y if it is not set.
  std::optional<Border> border;
  std::optional<double> fill;
  std::optional<Like> like;
  Values more;
};

struct BlurPassOptions {
  std::optional<std::int64_t> radius;
  std::optional<Axis> axis;
  std::vector<double> taps;
};

/// Where a crop starts in the image, or the image on a padded canvas. An axis that is not set is centred.
struct PlacementOptions {
  std::optional<std::int64_t> x;
  std::optional<std::int64_t> y;
  std::optional<std::int64_t> z;
  std::vector<double> fill;  ///< What lies outside the image: one value, or one for each channel.
};

struct ConvertOptions {
  std::optional<DType> dtype;
  std::optional<Layout> layout;
  std::optional<Channels> channels;
  std::optional<double> scale;
};

}  // namespace kerncat
