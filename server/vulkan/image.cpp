#include "image.hpp"

#include <algorithm>

#include "allocation.hpp"
#include "kerncat/internal/fail.hpp"

namespace kerncat::vulkan {
namespace {

/// In the order of `texel_formats`.
constexpr auto formats = std::to_array({
    VK_FORMAT_R8_UNORM,
    VK_FORMAT_R8G8_UNORM,
    VK_FORMAT_R8G8B8A8_UNORM,
    VK_FORMAT_R8G8B8A8_SNORM,
    VK_FORMAT_R16_UNORM,
    VK_FORMAT_R16G16_UNORM,
    VK_FORMAT_R16G16B16A16_UNORM,
    VK_FORMAT_R16_SFLOAT,
    VK_FORMAT_R16G16_SFLOAT,
    VK_FORMAT_R16G16B16A16_SFLOAT,
    VK_FORMAT_R32_SFLOAT,
    VK_FORMAT_R32G32_SFLOAT,
    VK_FORMAT_R32G32B32A32_SFLOAT,
    VK_FORMAT_R8_UINT,
    VK_FORMAT_R8G8B8A8_UINT,
    VK_FORMAT_R16_UINT,
    VK_FORMAT_R16G16B16A16_UINT,
    VK_FORMAT_R32_UINT,
    VK_FORMAT_R32_SINT,
    VK_FORMAT_R32G32B32A32_SINT,
    VK_FORMAT_B8G8R8A8_UNORM,
    VK_FORMAT_R8_SRGB,
    VK_FORMAT_R8G8_SRGB,
    VK_FORMAT_R8G8B8A8_SRGB,
    VK_FORMAT_B8G8R8A8_SRGB,
});
static_assert(formats.size() == texel_formats.size());

constexpr std::array view_types{VK_IMAGE_VIEW_TYPE_2D, VK_IMAGE_VIEW_TYPE_2D_ARRAY, VK_IMAGE_VIEW_TYPE_3D};

std::uint32_t side(const Extents& extents, Axis axis) { return static_cast<std::uint32_t>(extents[axis]); }

const TexelFormat& texel_format_of(VkFormat format) {
  const auto index = static_cast<std::size_t>(std::ranges::find(formats, format) - formats.begin());
  if (index < formats.size()) return texel_formats.at(index);
  refuse("VkFormat {} cannot be wrapped: use R, RG, RGBA or BGRA, as UNORM, SFLOAT or SRGB", static_cast<int>(format));
}

constexpr VkImageCreateFlags stores_as_plain = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT;

}  // namespace

VkFormat vulkan_format(const TexelFormat& format) {
  return formats.at(static_cast<std::size_t>(&format - texel_formats.data()));
}

const TexelFormat& stored_format(const TexelFormat& format) {
  return format.is_srgb() ? texel_format(format.plain) : format;
}

Image::Image(const Device& device, ImageForm form, const Extents& extents, VkImageUsageFlags usage)
    : device_(device.shared_from_this()),
      format_(form.format),
      usage_(usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT),
      extent_{side(extents, Axis::x), side(extents, Axis::y), side(extents, Axis::z)},
      range_{.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT, .levelCount = 1, .layerCount = side(extents, Axis::n)} {
  const DeviceFunctions& vk = device.vk();
  const std::string action = fmt::format("make an {} image of {}x{}", format_->name, extent_.width, extent_.height);
  const bool is_viewed_as_plain = format_->is_srgb() && (usage & VK_IMAGE_USAGE_STORAGE_BIT) != 0;
  const VkImageCreateInfo image{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                .flags = is_viewed_as_plain ? stores_as_plain : 0,
                                .imageType = form.type == ImageType::volume ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
                                .format = vulkan_format(*format_),
                                .extent = extent_,
                                .mipLevels = 1,
                                .arrayLayers = range_.layerCount,
                                .samples = VK_SAMPLE_COUNT_1_BIT,
                                .usage = usage_};
  own_image_ = device.make(vk.vkCreateImage, vk.vkDestroyImage, image, action);
  handle_ = own_image_.get();

  VkMemoryRequirements needs{};
  vk.vkGetImageMemoryRequirements(device.handle(), handle_, &needs);
  const VkMemoryAllocateInfo memory{
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
      .allocationSize = needs.size,
      .memoryTypeIndex = choose_type(device.physical().memory, needs.memoryTypeBits, Residence::device)};
  memory_ = device.allocate(memory, action);
  device.check(vk.vkBindImageMemory(device.handle(), handle_, memory_.get(), 0), action);
}

Image::Image(const Device& device, const VulkanImage& borrowed)
    : device_(device.shared_from_this()),
      format_(&texel_format_of(borrowed.format)),
      usage_(borrowed.usage),
      extent_{borrowed.extent.width, borrowed.extent.height, 1},
      range_{VK_IMAGE_ASPECT_COLOR_BIT, borrowed.level, 1, borrowed.first_layer, borrowed.layers},
      first_layout_(borrowed.layout),
      final_layout_(borrowed.final_layout.value_or(borrowed.layout)),
      owner_(borrowed.owner),
      handle_(borrowed.image) {
  if (handle_ == VK_NULL_HANDLE) refuse("the VkImage to wrap is null");
  if (final_layout_ == VK_IMAGE_LAYOUT_UNDEFINED || final_layout_ == VK_IMAGE_LAYOUT_PREINITIALIZED) {
    refuse("an image cannot be left in the layout UNDEFINED or PREINITIALIZED: give a final_layout");
  }
  if (format_->is_srgb() && (borrowed.flags & stores_as_plain) != stores_as_plain) {
    usage_ &= ~VkImageUsageFlags{VK_IMAGE_USAGE_STORAGE_BIT};
  }
}

bool Image::overlaps(const Image& other) const {
  return handle_ == other.handle_ && range_.baseMipLevel == other.range_.baseMipLevel &&
         range_.baseArrayLayer < other.range_.baseArrayLayer + other.range_.layerCount &&
         other.range_.baseArrayLayer < range_.baseArrayLayer + range_.layerCount;
}

bool Image::coincides(const Image& other) const {
  return overlaps(other) && range_.baseArrayLayer == other.range_.baseArrayLayer &&
         range_.layerCount == other.range_.layerCount;
}

VkImageView Image::view(ImageType type, VkImageUsageFlags usage) const {
  const bool stores = usage == VK_IMAGE_USAGE_STORAGE_BIT;
  const std::scoped_lock lock(mutex_);
  Owned<VkImageView>& view = views_.at(2 * static_cast<std::size_t>(type) + (stores ? 1 : 0));
  if (view.get() != VK_NULL_HANDLE) return view.get();

  // The view's format need not support the image's other uses.
  const VkImageViewUsageCreateInfo only{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO, .usage = usage};
  VkImageViewCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                             .pNext = &only,
                             .image = handle_,
                             .viewType = view_types.at(static_cast<std::size_t>(type)),
                             .format = vulkan_format(stores ? stored_format(*format_) : *format_),
                             .subresourceRange = range_};
  if (type == ImageType::flat) info.subresourceRange.layerCount = 1;
  view = device_->make(device_->vk().vkCreateImageView, device_->vk().vkDestroyImageView, info, "view an image");
  return view.get();
}

Owned<VkSampler> make_sampler(const Device& device, const Sampler& sampler) {
  const VkSamplerCreateInfo info{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                 .magFilter = static_cast<VkFilter>(sampler.mag_filter),
                                 .minFilter = static_cast<VkFilter>(sampler.min_filter),
                                 .mipmapMode = static_cast<VkSamplerMipmapMode>(sampler.mipmap_mode),
                                 .addressModeU = static_cast<VkSamplerAddressMode>(sampler.address[0]),
                                 .addressModeV = static_cast<VkSamplerAddressMode>(sampler.address[1]),
                                 .addressModeW = static_cast<VkSamplerAddressMode>(sampler.address[2]),
                                 .mipLodBias = sampler.lod_bias,
                                 .anisotropyEnable = sampler.anisotropy > 1 ? VK_TRUE : VK_FALSE,
                                 .maxAnisotropy = sampler.anisotropy,
                                 .minLod = sampler.min_lod,
                                 .maxLod = sampler.max_lod,
                                 .borderColor = static_cast<VkBorderColor>(sampler.border),
                                 .unnormalizedCoordinates = sampler.unnormalized ? VK_TRUE : VK_FALSE};
  return device.make(device.vk().vkCreateSampler, device.vk().vkDestroySampler, info, "create a sampler");
}

}  // namespace kerncat::vulkan
