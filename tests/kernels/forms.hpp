#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "kerncat/view.hpp"
#include "kernels/random.hpp"

namespace kerncat::test {

enum class Strides : std::uint8_t {
  dense,
  padded,  ///< Gaps after rows and planes. So have all that follow.
  bottom_up,
  mirrored,  ///< Every axis runs backwards.
  sparse,    ///< Gaps between pixels too.
  transposed,
  broadcast,  ///< One axis has the stride 0, so for inputs only.
};

inline constexpr std::array output_strides{Strides::dense,    Strides::padded, Strides::bottom_up,
                                           Strides::mirrored, Strides::sparse, Strides::transposed};

inline constexpr std::array layout_names{"ndhwc", "ncdhw", "ncdhwc4", "ncdhwc8", "ncdhwc16"};

/// All of a view that a kernel may be specialized for, which leaves its extents free.
struct Form {
  DType dtype = DType::f32;
  Layout layout = Layout::ndhwc;
  Strides strides = Strides::dense;
  int alignment = 16;  ///< Of the first element and of each gap: 16, or exactly 8, 4, 2 or 1.
};

/// Mostly the forms that tuned kernels take.
[[nodiscard]] Form random_form(DType dtype, Random& random, bool is_input);

/// A view that starts within 16 bytes of its buffer's start. Packed RGBA8 counts as four channels in `extents`.
[[nodiscard]] View view_of(const Form& form, Extents extents, Random& random);

/// A view with the same elements and directions somewhere inside a Vulkan image, or `view` if no format holds it.
[[nodiscard]] View in_some_image(const View& view, Random& random, bool is_input);

/// The image that tests make for a view of one: a column and a row larger than the view needs.
[[nodiscard]] View whole_image_of(const View& view);

/// For a view of an image, where its elements lie in a gapless copy of the whole. Any other view unchanged.
[[nodiscard]] View on_host(const View& view);

[[nodiscard]] constexpr Extents image(std::int64_t width, std::int64_t height, std::int64_t channels = 1) {
  return {{1, channels, 1, height, width}};
}

/// With all that `View::text` leaves out.
[[nodiscard]] std::string describe(const View& view);

}  // namespace kerncat::test
