#include "image.hpp"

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

}  // namespace

VkFormat vulkan_format(const TexelFormat& format) {
  return formats.at(static_cast<std::size_t>(&format - texel_formats.data()));
}

Image::Image(const Device& device, ImageForm form, const Extents& extents, VkImageUsageFlags usage)
    : form_(form),
      extent_{side(extents, Axis::x), side(extents, Axis::y), side(extents, Axis::z)},
      layers_(side(extents, Axis::n)) {
  const DeviceFunctions& vk = device.vk();
  const std::string action = fmt::format("make an {} image of {}x{}", form.format->name, extent_.width, extent_.height);
  const VkImageCreateInfo image{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                .imageType = form.type == ImageType::volume ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
                                .format = vulkan_format(*form.format),
                                .extent = extent_,
                                .mipLevels = 1,
                                .arrayLayers = layers_,
                                .samples = VK_SAMPLE_COUNT_1_BIT,
                                .usage = usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  image_ = device.make(vk.vkCreateImage, vk.vkDestroyImage, image, action);

  VkMemoryRequirements needs{};
  vk.vkGetImageMemoryRequirements(device.handle(), handle(), &needs);
  if (const SizeLimit& limit = device.physical().largest_buffer; needs.size > limit.bytes) {
    fail(ErrorCode::out_of_memory, "cannot {}: it does not fit the device's {} of {} bytes", action, limit.name,
         limit.bytes);
  }
  const VkMemoryAllocateInfo memory{
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
      .allocationSize = needs.size,
      .memoryTypeIndex = choose_type(device.physical().memory, needs.memoryTypeBits, Residence::device)};
  memory_ = device.make(vk.vkAllocateMemory, vk.vkFreeMemory, memory, action);
  device.check(vk.vkBindImageMemory(device.handle(), handle(), memory_.get(), 0), action);

  if (usage == 0) return;
  const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                   .image = handle(),
                                   .viewType = view_types.at(static_cast<std::size_t>(form.type)),
                                   .format = image.format,
                                   .subresourceRange = range()};
  view_ = device.make(vk.vkCreateImageView, vk.vkDestroyImageView, view, action);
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
