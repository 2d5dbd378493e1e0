#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "heap.hpp"
#include "kerncat/plan.hpp"
#include "staging.hpp"

namespace kerncat::vulkan {

/// A device's buffers and images as the host sees them: making them, and copying them. Safe from many threads.
class Memory {
 public:
  Memory(const Device& device, Queue& queue);

  /// Waits only if it needs more memory from the driver while queued work holds some that nobody else does.
  /// `residence` is `device`, `shared` or `host`.
  [[nodiscard]] std::shared_ptr<Buffer> allocate(std::int64_t size, Residence residence = Residence::device);
  [[nodiscard]] std::shared_ptr<Buffer> upload(std::span<const std::byte> bytes);

  [[nodiscard]] std::shared_ptr<const Image> make_image(ImageForm form, const Extents& extents,
                                                        VkImageUsageFlags usage);

  /// An image that ends where the view of one does, for every use that the device has for its format.
  [[nodiscard]] std::shared_ptr<Buffer> allocate_image(const View& view);

  [[nodiscard]] std::shared_ptr<Buffer> wrap(const VulkanBuffer& borrowed) const;
  [[nodiscard]] std::shared_ptr<Buffer> import_file(MemoryFile& file) const;

  /// These take their turn among queued work. `read` waits for it.
  void write(const Buffer* buffer, std::int64_t offset, std::span<const std::byte> bytes);
  void read(const Buffer* buffer, std::int64_t offset, std::span<std::byte> bytes);
  void copy(const Buffer* from, std::int64_t from_offset, const Buffer* to, std::int64_t to_offset, std::int64_t size);

  /// The same for the box that holds a view of an image. Texels are gapless, and red comes first in any format.
  void write_texels(const Tensor& image, std::span<const std::byte> bytes);
  [[nodiscard]] HostTensor read_texels(const Tensor& image);

  /// Throws unless there is a buffer, and it was made here. `role` starts the message.
  void check_owned(const Buffer* buffer, std::string_view role) const;

  /// Throws unless those bytes lie in a buffer that was made here, and a copy may read them, or else write them.
  void check_copy(const Buffer* buffer, std::int64_t offset, std::int64_t size, Access access) const;

 private:
  [[nodiscard]] auto with_room(auto make);
  void check_has_files() const;
  [[nodiscard]] View checked_texels(const Tensor& image, Access access) const;

  const Device* device_;
  Queue* queue_;
  std::shared_ptr<Heap> heap_, shared_heap_;
  Staging staging_;
};

}  // namespace kerncat::vulkan
