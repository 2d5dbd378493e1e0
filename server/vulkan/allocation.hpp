#pragma once

#include <cstddef>
#include <cstdint>

#include "device.hpp"

namespace kerncat::vulkan {

enum class Residence : std::uint8_t {
  device,    ///< Device-local, with a device address.
  upload,    ///< Mapped and coherent, for the host to write.
  download,  ///< Mapped and, where the device allows, cached, for the host to read.
};

/// The best of the memory types whose bits `allowed` has.
[[nodiscard]] std::uint32_t choose_type(const VkPhysicalDeviceMemoryProperties& memory, std::uint32_t allowed,
                                        Residence residence);

/// One `VkDeviceMemory`, and a `VkBuffer` over it.
class Allocation {
 public:
  Allocation(const Device& device, std::int64_t size, Residence residence);

  [[nodiscard]] VkBuffer buffer() const { return buffer_.get(); }
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] VkDeviceAddress address() const { return address_; }
  [[nodiscard]] std::byte* mapped() const { return static_cast<std::byte*>(mapped_); }

  /// Lets the host see what finished work wrote.
  void invalidate() const;

 private:
  const Device* device_;
  std::int64_t size_;
  Owned<VkDeviceMemory> memory_;
  Owned<VkBuffer> buffer_;
  VkDeviceAddress address_ = 0;
  void* mapped_ = nullptr;
  bool coherent_ = false;
};

}  // namespace kerncat::vulkan
