#pragma once

#include <cstdint>

#include "device.hpp"
#include "kerncat/image.hpp"
#include "kerncat/layout.hpp"

namespace kerncat::vulkan {

[[nodiscard]] VkFormat vulkan_format(const TexelFormat& format);

/// An image of one level, with its memory and a view of all of it.
class Image {
 public:
  /// `usage` is what shaders do with it. It can be copied to and from in any case.
  Image(const Device& device, ImageForm form, const Extents& extents, VkImageUsageFlags usage);

  [[nodiscard]] VkImage handle() const { return image_.get(); }
  [[nodiscard]] VkImageView view() const { return view_.get(); }
  [[nodiscard]] const ImageForm& form() const { return form_; }
  [[nodiscard]] VkExtent3D extent() const { return extent_; }
  [[nodiscard]] std::uint32_t layers() const { return layers_; }
  [[nodiscard]] VkImageSubresourceRange range() const {
    return {.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT, .levelCount = 1, .layerCount = layers_};
  }

 private:
  ImageForm form_;
  VkExtent3D extent_;
  std::uint32_t layers_;
  Owned<VkDeviceMemory> memory_;
  Owned<VkImage> image_;
  Owned<VkImageView> view_;  ///< Null if no shader uses the image.
};

[[nodiscard]] Owned<VkSampler> make_sampler(const Device& device, const Sampler& sampler);

}  // namespace kerncat::vulkan
