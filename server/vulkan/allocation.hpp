#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "device.hpp"

namespace kerncat::vulkan {

/// All but the last two have a device address.
enum class Residence : std::uint8_t {
  device,    ///< Device-local.
  shared,    ///< Device-local, and exportable or imported.
  borrowed,  ///< The caller's, of any kind.
  host,      ///< Mapped and coherent, and cached where the device allows.
  upload,    ///< Mapped and coherent, for the host to write.
  download,  ///< Mapped and, where the device allows, cached, for the host to read.
};

/// The best of the memory types whose bits `allowed` has.
[[nodiscard]] std::uint32_t choose_type(const VkPhysicalDeviceMemoryProperties& memory, std::uint32_t allowed,
                                        Residence residence);

/// A `VkBuffer`, and unless it is borrowed, the one `VkDeviceMemory` that it covers. Immutable.
class Allocation {
 public:
  Allocation(const Device& device, std::int64_t size, Residence residence);

  /// Sets `file.fd` to -1 once the driver owns it.
  Allocation(const Device& device, MemoryFile& file);
  Allocation(const Device& device, const VulkanBuffer& borrowed);

  [[nodiscard]] const Device& device() const { return *device_; }
  [[nodiscard]] Residence residence() const { return residence_; }
  [[nodiscard]] VkBuffer buffer() const { return buffer_; }
  [[nodiscard]] VkBufferUsageFlags usage() const { return usage_; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] VkDeviceAddress address() const { return address_; }
  [[nodiscard]] std::byte* mapped() const { return static_cast<std::byte*>(mapped_); }

  /// Lets the host see what finished work wrote.
  void invalidate() const;

  [[nodiscard]] bool is_exportable() const { return file_.size != 0; }
  [[nodiscard]] MemoryFile export_file() const;

 private:
  [[nodiscard]] VkMemoryRequirements make_buffer(std::string_view action);
  void make_memory(const MemoryFile& file, const void* external, std::string_view action);
  void bind_memory(std::string_view action);
  void find_address();

  std::shared_ptr<const Device> device_;
  Residence residence_;
  std::int64_t size_;
  VkBufferUsageFlags usage_;
  std::shared_ptr<const void> owner_;
  DeviceMemory memory_;
  Owned<VkBuffer> own_buffer_;
  VkBuffer buffer_ = VK_NULL_HANDLE;
  VkDeviceAddress address_ = 0;
  void* mapped_ = nullptr;
  bool coherent_ = false;
  MemoryFile file_;  ///< What an export says of it, but for the descriptor.
};

}  // namespace kerncat::vulkan
