#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "buffer.hpp"
#include "kerncat/plan.hpp"

namespace kerncat::vulkan {

/// What some work asks of one buffer or image.
struct Needs {
  bool is_used = false;
  bool is_read = false;
  VkFlags usage = 0;  ///< The usage bits of a buffer, or those of an image.

  ByteRange bytes;  ///< Of a buffer.

  const TexelFormat* format = nullptr;  ///< Set if it must be an image,
  TexelBox texels;                      ///< which holds this box from its origin.

  /// A box that a kernel takes to be the whole image. Any other image is copied, which needs more usage bits.
  TexelBox whole;
  VkFlags usage_unless_whole = 0;

  /// Throws if the view is of an image and an earlier one was not, or the reverse.
  void add(const View& view, Access access, VkFlags more_usage);

  /// Why `buffer` will not do, if it will not. `role` names it.
  [[nodiscard]] std::optional<std::string> lack_of(const Buffer& buffer, std::string_view role) const;

  /// Throws that reason.
  void check(const Buffer& buffer, std::string_view role) const;
};

}  // namespace kerncat::vulkan
