#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "allocation.hpp"
#include "image.hpp"

namespace kerncat {

/// What a tensor's view is of: a range of an allocation, or else an image, which has no bytes. Immutable.
class Buffer {
 public:
  Buffer(std::shared_ptr<const vulkan::Allocation> allocation, VkDeviceAddress address, std::int64_t size)
      : allocation_(std::move(allocation)), address_(address), size_(size) {}
  explicit Buffer(std::shared_ptr<const vulkan::Image> image) : image_(std::move(image)) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() = default;

  /// One of these is null.
  [[nodiscard]] const std::shared_ptr<const vulkan::Allocation>& allocation() const { return allocation_; }
  [[nodiscard]] const std::shared_ptr<const vulkan::Image>& image() const { return image_; }

  [[nodiscard]] const vulkan::Device& device() const { return image_ ? image_->device() : allocation_->device(); }
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] VkDeviceAddress address(std::int64_t offset = 0) const {
    return address_ + static_cast<VkDeviceAddress>(offset);
  }

  /// Where a byte lies in the allocation's `VkBuffer`.
  [[nodiscard]] VkDeviceSize position(std::int64_t offset) const { return address(offset) - allocation_->address(); }

 private:
  std::shared_ptr<const vulkan::Allocation> allocation_;
  std::shared_ptr<const vulkan::Image> image_;
  VkDeviceAddress address_ = 0;
  std::int64_t size_ = 0;
};

}  // namespace kerncat
