#pragma once

// Any number of threads may read these types together, or one may change them.

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kerncat/dtype.hpp"
#include "kerncat/image.hpp"
#include "kerncat/layout.hpp"

namespace kerncat {

/// The longest that an axis can be.
inline constexpr std::int64_t max_extent = std::int64_t{1} << 30;

/// An image has no addresses, so a view of one counts in made-up ones, which kernels turn back into coordinates: a
/// row's texels lie gapless, with red first, and its rows and layers lie this many bytes apart.
inline constexpr std::int64_t image_row_stride = std::int64_t{1} << 24;
inline constexpr std::int64_t image_layer_stride = std::int64_t{1} << 44;

/// The most columns, rows or layers that a view of an image can have. Devices allow fewer.
inline constexpr std::int64_t max_image_side = std::int64_t{1} << 17;

struct Dimension {
  std::int64_t min = 0;  ///< The coordinate of the first element, so that a tile keeps its image's coordinates.
  std::int64_t extent = 1;
  std::int64_t stride = 0;  ///< Bytes, of any sign; 0 broadcasts an input. Between blocks for blocked channels.

  bool operator==(const Dimension&) const = default;
};

/// The bytes from `begin` up to, but not including, `end`.
struct ByteRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] bool intersects(const ByteRange& other) const { return begin < other.end && other.begin < end; }
  bool operator==(const ByteRange&) const = default;
};

/// Where an array's elements lie in a buffer or an image: at `offset + Σ (coordinate − min) · stride`.
/// Crops, flips, transposes and padded rows are all views. A view is a plain value and owns no memory.
struct View {
  DType dtype = DType::f32;
  Layout layout;            ///< Orders `shape()`, and is the layout that results take. Strides alone place elements.
  PerAxis<Dimension> dims;  ///< An axis that the layout lacks has extent 1.
  std::int64_t offset = 0;  ///< Bytes from the start of the buffer to the element at every axis's `min`.
  bool straight_alpha = false;  ///< The last of two or four channels is alpha, and colour is not premultiplied.
  double full_scale = 0;        ///< The value of white, where it is not the dtype's own; see `white()`.
  const TexelFormat* image_format = nullptr;  ///< Set for a view of a Vulkan image, rather than of a buffer.

  /// A gapless array. `shape` follows the layout's order, and counts channels rather than their blocks.
  [[nodiscard]] static View dense(DType dtype, Layout layout, std::span<const std::int64_t> shape);
  [[nodiscard]] static View dense(DType dtype, Layout layout, std::initializer_list<std::int64_t> shape);

  /// A gapless array. The layout gains any axis that is longer than 1.
  [[nodiscard]] static View with_extents(DType dtype, Layout layout, const Extents& extents);

  /// The whole of a 2D image, as hwc, or as nhwc with several layers. `format` names one of `texel_formats` that is
  /// UNORM, SFLOAT or SRGB.
  [[nodiscard]] static View of_image(std::string_view format, std::int64_t width, std::int64_t height,
                                     std::int64_t layers = 1);

  /// Reads the forms that `text()` writes: "u8:hwc:1080x1920x3" as a gapless array, and "image:rgba8:1080x1920" or
  /// "image:rgba8:6x1080x1920" as a whole image.
  [[nodiscard]] static View parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  [[nodiscard]] bool is_image() const { return image_format != nullptr; }
  [[nodiscard]] std::int64_t extent(Axis axis) const { return dims[axis].extent; }
  [[nodiscard]] std::int64_t stride(Axis axis) const { return dims[axis].stride; }
  [[nodiscard]] Extents extents() const;
  [[nodiscard]] std::vector<std::int64_t> shape() const;
  [[nodiscard]] std::int64_t element_count() const;
  [[nodiscard]] double white() const { return full_scale != 0 ? full_scale : full_scale_of(dtype); }

  /// The byte offset of an element, from indices that start at 0 on every axis.
  [[nodiscard]] std::int64_t offset_of(const Extents& index) const;

  /// From the first byte that the view reaches to the last, the padding lanes of a channel block included.
  [[nodiscard]] ByteRange bytes() const;

  /// For a view of an image: the smallest box that holds it.
  [[nodiscard]] TexelBox texels() const;

  /// Whether the elements lie gapless in the layout's order.
  [[nodiscard]] bool is_dense() const;

  /// Elements per pixel in a gapless row: 1 for planar channels, their count for interleaved ones, the block for
  /// blocked ones. 0 when a row has gaps or runs backwards.
  [[nodiscard]] std::int64_t lanes() const;

  /// The largest power of two, up to 16, that divides the offset of every gapless row, or else of every pixel.
  [[nodiscard]] int row_alignment() const;

  /// The largest power of two, up to the element's size, that divides the offset of every element.
  [[nodiscard]] int element_alignment() const;

  /// The part from coordinate `min`, which keeps its coordinates.
  [[nodiscard]] View cropped(Axis axis, std::int64_t min, std::int64_t extent) const;
  [[nodiscard]] View flipped(Axis axis) const;
  [[nodiscard]] View transposed(Axis a, Axis b) const;

  /// Packed RGBA8 as four u8 channels for each element, and an sRGB image `widened`, since its values are linear light,
  /// which no byte holds. Any other view unchanged.
  [[nodiscard]] View unpacked() const;

  /// A view of an image as kernels see it: the same texels and values, with every element an f32. Any other view
  /// unchanged.
  [[nodiscard]] View widened() const;

  /// Throws unless the extents are in range and every offset is neither negative nor past 2⁶² bytes.
  /// The other members assume a view that passes. `name` starts the message.
  void validate(std::string_view name) const;

  /// Whether no two elements can share a byte, as an output requires.
  [[nodiscard]] bool has_distinct_elements() const;

  bool operator==(const View&) const = default;
};

/// Whether both views put every element in the same bytes.
[[nodiscard]] bool same_elements(const View& a, const View& b);

/// False only if two views of one buffer share no byte. Tiles that lie side by side in one image do not overlap.
[[nodiscard]] bool may_overlap(const View& a, const View& b);

}  // namespace kerncat
