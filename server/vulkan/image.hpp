#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>

#include "device.hpp"
#include "kerncat/image.hpp"
#include "kerncat/layout.hpp"

namespace kerncat::vulkan {

[[nodiscard]] VkFormat vulkan_format(const TexelFormat& format);

[[nodiscard]] inline bool has_blue_first(const TexelFormat& format) { return format.name.starts_with("bgra"); }

/// The format through which kernels store to an image.
[[nodiscard]] const TexelFormat& stored_format(const TexelFormat& format);

/// Some layers of one level of an image, and the views that kernels take of them. Safe from many threads.
class Image {
 public:
  /// A new one, which can be copied to and from besides its `usage`. It is used in the general layout alone, which
  /// `Recorder::initialize` must give it first.
  Image(const Device& device, ImageForm form, const Extents& extents, VkImageUsageFlags usage);
  Image(const Device& device, const VulkanImage& borrowed);

  [[nodiscard]] const Device& device() const { return *device_; }
  [[nodiscard]] bool is_borrowed() const { return own_image_.get() == VK_NULL_HANDLE; }
  [[nodiscard]] VkImage handle() const { return handle_; }
  [[nodiscard]] const TexelFormat& format() const { return *format_; }
  [[nodiscard]] VkImageUsageFlags usage() const { return usage_; }
  [[nodiscard]] VkExtent3D extent() const { return extent_; }
  [[nodiscard]] const VkImageSubresourceRange& range() const { return range_; }
  [[nodiscard]] TexelBox whole() const {
    return {.width = extent_.width, .height = extent_.height, .layers = range_.layerCount};
  }

  /// The layout that each job finds it in, and the one that it must leave.
  [[nodiscard]] VkImageLayout first_layout() const { return first_layout_; }
  [[nodiscard]] VkImageLayout final_layout() const { return final_layout_; }

  /// Whether both have a layer in common, and whether they have all.
  [[nodiscard]] bool overlaps(const Image& other) const;
  [[nodiscard]] bool coincides(const Image& other) const;

  /// Made on first use. `usage` is the sampled or the storage bit.
  [[nodiscard]] VkImageView view(ImageType type, VkImageUsageFlags usage) const;

 private:
  std::shared_ptr<const Device> device_;
  const TexelFormat* format_;
  VkImageUsageFlags usage_;
  VkExtent3D extent_;
  VkImageSubresourceRange range_;
  VkImageLayout first_layout_ = VK_IMAGE_LAYOUT_GENERAL;
  VkImageLayout final_layout_ = VK_IMAGE_LAYOUT_GENERAL;
  std::shared_ptr<const void> owner_;
  DeviceMemory memory_;
  Owned<VkImage> own_image_;
  VkImage handle_ = VK_NULL_HANDLE;

  mutable std::mutex mutex_;
  mutable std::array<Owned<VkImageView>, 2 * image_type_names.size()> views_;
};

[[nodiscard]] Owned<VkSampler> make_sampler(const Device& device, const Sampler& sampler);

}  // namespace kerncat::vulkan
