#include "needs.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "kerncat/internal/fail.hpp"

namespace kerncat::vulkan {
namespace {

using Usage = std::pair<VkFlags, std::string_view>;
using Lack = std::optional<std::string>;

#define KERNCAT_USAGE(name) Usage(name, #name)
constexpr std::array buffer_usages{
    KERNCAT_USAGE(VK_BUFFER_USAGE_TRANSFER_SRC_BIT), KERNCAT_USAGE(VK_BUFFER_USAGE_TRANSFER_DST_BIT),
    KERNCAT_USAGE(VK_BUFFER_USAGE_STORAGE_BUFFER_BIT), KERNCAT_USAGE(VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT)};
constexpr std::array image_usages{KERNCAT_USAGE(VK_IMAGE_USAGE_TRANSFER_SRC_BIT),
                                  KERNCAT_USAGE(VK_IMAGE_USAGE_TRANSFER_DST_BIT),
                                  KERNCAT_USAGE(VK_IMAGE_USAGE_SAMPLED_BIT), KERNCAT_USAGE(VK_IMAGE_USAGE_STORAGE_BIT)};
#undef KERNCAT_USAGE

std::string_view name_of_first(const auto& usages, VkFlags bits) {
  return std::ranges::find_if(usages, [&](const Usage& usage) { return (bits & usage.first) != 0; })->second;
}

Lack lack_of_buffer(const Needs& needs, const Buffer& buffer, std::string_view role) {
  if (needs.bytes.end > buffer.size()) {
    return fmt::format("the view of {} ends at byte {}, but its buffer has {}", role, needs.bytes.end, buffer.size());
  }
  if (const VkFlags missing = needs.usage & ~buffer.allocation()->usage(); missing != 0) {
    return fmt::format("{} needs a buffer with {}", role, name_of_first(buffer_usages, missing));
  }
  if ((needs.usage & ~copy_usage) == 0) return {};
  const std::uint32_t alignment = buffer.device().physical().profile.bindings.offset_alignment;
  if (buffer.position(0) % alignment == 0) return {};
  return fmt::format("{} is bound to a descriptor, so it must be wrapped at a multiple of {} bytes", role, alignment);
}

Lack lack_of_image(const Needs& needs, const Image& image, std::string_view role) {
  const TexelBox has = image.whole();
  const TexelBox& box = needs.texels;
  if (&image.format() != needs.format || box.width > has.width || box.height > has.height || box.layers > has.layers) {
    return fmt::format("the view of {} needs an {} image of {}x{} with {} layers, but has an {} one of {}x{} with {}",
                       role, needs.format->name, box.width, box.height, box.layers, image.format().name, has.width,
                       has.height, has.layers);
  }
  const VkFlags usage = needs.usage | (has == needs.whole ? 0 : needs.usage_unless_whole);
  if (const VkFlags missing = usage & ~image.usage(); missing != 0) {
    const bool needs_flags = missing == VK_IMAGE_USAGE_STORAGE_BIT && image.format().is_srgb();
    return fmt::format("{} needs an image with {}{}", role, name_of_first(image_usages, missing),
                       needs_flags ? ", and as it is sRGB, the flags MUTABLE_FORMAT and EXTENDED_USAGE" : "");
  }
  if (!needs.is_read || image.first_layout() != VK_IMAGE_LAYOUT_UNDEFINED) return {};
  return fmt::format("{} would read an image whose layout is UNDEFINED", role);
}

}  // namespace

void Needs::add(const View& view, Access access, VkFlags more_usage) {
  if (is_used && format != view.image_format) refuse("two views of one tensor disagree on whether it is an image");
  if (view.is_image()) {
    const TexelBox box = view.texels();
    texels.width = std::max(texels.width, box.x + box.width);
    texels.height = std::max(texels.height, box.y + box.height);
    texels.layers = std::max(texels.layers, box.layer + box.layers);
  } else {
    const auto [begin, end] = view.bytes();
    bytes = {is_used ? std::min(bytes.begin, begin) : begin, std::max(bytes.end, end)};
  }
  is_used = true;
  is_read = is_read || access != Access::write;
  usage |= more_usage;
  format = view.image_format;
}

Lack Needs::lack_of(const Buffer& buffer, std::string_view role) const {
  if (!is_used) return {};
  if (buffer.image() && format != nullptr) return lack_of_image(*this, *buffer.image(), role);
  if (!buffer.image() && format == nullptr) return lack_of_buffer(*this, buffer, role);
  return fmt::format("{} needs {}", role,
                     format != nullptr ? "an image, but has a buffer" : "a buffer, but has an image");
}

void Needs::check(const Buffer& buffer, std::string_view role) const {
  if (const Lack lack = lack_of(buffer, role)) refuse("{}", *lack);
}

}  // namespace kerncat::vulkan
