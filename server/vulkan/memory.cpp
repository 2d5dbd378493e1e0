#include "memory.hpp"

#include <algorithm>
#include <utility>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/integer.hpp"
#include "needs.hpp"

namespace kerncat::vulkan {
namespace {

/// Kernels are matched as if a buffer began at a multiple of this, and read whole words of 4 bytes.
constexpr VkDeviceAddress least_alignment = 16;
constexpr std::int64_t word_size = 4;

std::shared_ptr<Buffer> part_of(std::shared_ptr<const Allocation> allocation, std::int64_t offset, std::int64_t size) {
  const VkDeviceAddress address = allocation->address() + static_cast<VkDeviceAddress>(offset);
  if ((address | allocation->address()) % least_alignment != 0) {
    refuse("a buffer's offset and address must be multiples of {}, got {} and {:#x}: put the rest in the view",
           least_alignment, offset, address);
  }
  return std::make_shared<Buffer>(std::move(allocation), address, size);
}

void swap_red_and_blue(Bytes& texels) {
  for (std::size_t i = 0; i < texels.size(); i += 4) std::swap(texels[i], texels[i + 2]);
}

}  // namespace

Memory::Memory(const Device& device, Queue& queue)
    : device_(&device),
      queue_(&queue),
      heap_(std::make_shared<Heap>(device, Residence::device)),
      shared_heap_(std::make_shared<Heap>(device, Residence::shared)),
      staging_(device, queue) {}

/// Returns `make()`, which is tried again without the memory that is spare, or that only queued work holds.
auto Memory::with_room(auto make) {
  try {
    return make();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
  }
  queue_->wait_for_all();
  heap_->trim();
  shared_heap_->trim();
  return make();
}

std::shared_ptr<Buffer> Memory::allocate(std::int64_t size, Residence residence) {
  device_->check_alive("allocate a buffer");
  if (residence == Residence::shared) check_has_files();
  Heap& heap = residence == Residence::shared ? *shared_heap_ : *heap_;
  heap.check_size(size);
  if (residence == Residence::host) {
    const auto make = [&] {
      return std::make_shared<const Allocation>(*device_, round_up(size, word_size), residence);
    };
    return part_of(with_room(make), 0, size);
  }
  if (auto buffer = heap.reuse(size)) return buffer;
  // Otherwise a host that runs far ahead of the device would pile up blocks without bound.
  if (heap.has_lingering_blocks()) queue_->wait_for_all();
  return with_room([&] { return heap.grow(size); });
}

std::shared_ptr<Buffer> Memory::upload(std::span<const std::byte> bytes) {
  std::shared_ptr<Buffer> buffer = allocate(std::ssize(bytes));
  staging_.write(*buffer, 0, bytes);
  return buffer;
}

std::shared_ptr<const Image> Memory::make_image(ImageForm form, const Extents& extents, VkImageUsageFlags usage) {
  auto image = with_room([&] { return std::make_shared<const Image>(*device_, form, extents, usage); });
  queue_->record([&](Recorder& recorder, Ticket) { recorder.initialize(image); });
  return image;
}

std::shared_ptr<Buffer> Memory::allocate_image(const View& view) {
  const DeviceProfile& profile = device_->physical().profile;
  const TexelFormat& format = *view.image_format;
  if (!profile.features.contains(feature_for(ImageUse::sampled, format))) {
    fail(ErrorCode::no_device, "{} has no {} images", profile.name, format.name);
  }
  const TexelBox box = view.texels();
  const Extents extents{{box.layer + box.layers, format.channels, 1, box.y + box.height, box.x + box.width}};
  const BindingLimits& limits = profile.bindings;
  if (std::max(extents[Axis::x], extents[Axis::y]) > limits.max_image_extent ||
      extents[Axis::n] > limits.max_image_layers) {
    refuse("{} does not fit the device's images, which have at most {} columns and rows, and {} layers", view.text(),
           limits.max_image_extent, limits.max_image_layers);
  }
  VkImageUsageFlags usage = VK_IMAGE_USAGE_SAMPLED_BIT;
  if (profile.features.contains(feature_for(ImageUse::storage, stored_format(format)))) {
    usage |= VK_IMAGE_USAGE_STORAGE_BIT;
  }
  return std::make_shared<Buffer>(make_image({&format, ImageType::layered}, extents, usage));
}

std::shared_ptr<Buffer> Memory::wrap(const VulkanBuffer& borrowed) const {
  if (borrowed.buffer == VK_NULL_HANDLE) refuse("the VkBuffer to wrap is null");
  if ((borrowed.usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) == 0) {
    refuse("a buffer to wrap needs VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT");
  }
  if (borrowed.size < 1 || borrowed.size % word_size != 0) {
    refuse("the size of a buffer to wrap must be a positive multiple of {}, since kernels read whole words; got {}",
           word_size, borrowed.size);
  }
  auto allocation = std::make_shared<const Allocation>(*device_, borrowed);
  if (borrowed.offset < 0 || borrowed.offset > allocation->size() - borrowed.size) {
    refuse("{} bytes at offset {} leave the buffer to wrap, which has at most {}", borrowed.size, borrowed.offset,
           allocation->size());
  }
  return part_of(std::move(allocation), borrowed.offset, borrowed.size);
}

std::shared_ptr<Buffer> Memory::import_file(MemoryFile& file) const {
  device_->check_alive("import memory");
  check_has_files();
  heap_->check_size(file.size);
  if (file.fd < 0) refuse("cannot import memory from descriptor {}", file.fd);
  if (file.size % word_size != 0) refuse("memory to import must be whole words of 4 bytes, got {}", file.size);
  if (file.device && *file.device != device_->physical().sharing.id) {
    refuse("the memory to import is of another device or driver than {}", device_->physical().profile.name);
  }
  if (device_->physical().shares_dedicated_only && !file.is_dedicated)
    refuse("the device imports dedicated memory only");
  return part_of(std::make_shared<const Allocation>(*device_, file), 0, file.size);
}

void Memory::write(const Buffer* buffer, std::int64_t offset, std::span<const std::byte> bytes) {
  check_copy(buffer, offset, std::ssize(bytes), Access::write);
  staging_.write(*buffer, offset, bytes);
}

void Memory::read(const Buffer* buffer, std::int64_t offset, std::span<std::byte> bytes) {
  check_copy(buffer, offset, std::ssize(bytes), Access::read);
  staging_.read(*buffer, offset, bytes);
}

void Memory::copy(const Buffer* from, std::int64_t from_offset, const Buffer* to, std::int64_t to_offset,
                  std::int64_t size) {
  check_copy(from, from_offset, size, Access::read);
  check_copy(to, to_offset, size, Access::write);
  if (size == 0) return;
  if (from->address(from_offset) < to->address(to_offset + size) &&
      to->address(to_offset) < from->address(from_offset + size)) {
    refuse("the two ends of a copy overlap");
  }
  queue_->record(
      [&](Recorder& recorder, Ticket) { recorder.copy(*from, {from_offset, from_offset + size}, *to, to_offset); });
}

void Memory::write_texels(const Tensor& image, std::span<const std::byte> bytes) {
  const View texels = checked_texels(image, Access::write);
  if (std::ssize(bytes) != texels.bytes().end) {
    refuse("{} has {} bytes of texels, but the upload has {}", image.view.text(), texels.bytes().end, bytes.size());
  }
  Bytes swapped;
  if (has_blue_first(*image.view.image_format)) {
    swapped.assign(bytes.begin(), bytes.end());
    swap_red_and_blue(swapped);
    bytes = swapped;
  }
  const std::shared_ptr<Buffer> buffer = upload(bytes);
  queue_->record(
      [&](Recorder& recorder, Ticket) { recorder.copy(*buffer, texels, image.buffer->image(), image.view.texels()); });
}

HostTensor Memory::read_texels(const Tensor& image) {
  HostTensor host{.view = checked_texels(image, Access::read)};
  const std::shared_ptr<Buffer> buffer = allocate(host.view.bytes().end);
  queue_->record([&](Recorder& recorder, Ticket) {
    recorder.copy(image.buffer->image(), image.view.texels(), *buffer, host.view);
  });
  host.bytes.resize(static_cast<std::size_t>(buffer->size()));
  staging_.read(*buffer, 0, host.bytes);
  if (has_blue_first(*image.view.image_format)) swap_red_and_blue(host.bytes);
  return host;
}

void Memory::check_owned(const Buffer* buffer, std::string_view role) const {
  if (buffer == nullptr) refuse("{} has no buffer", role);
  if (&buffer->device() != device_) refuse("{} has a buffer of another server", role);
}

void Memory::check_copy(const Buffer* buffer, std::int64_t offset, std::int64_t size, Access access) const {
  check_owned(buffer, "the copy");
  const Needs needs{.is_used = true,
                    .usage = access == Access::read ? VkFlags{VK_BUFFER_USAGE_TRANSFER_SRC_BIT}
                                                    : VkFlags{VK_BUFFER_USAGE_TRANSFER_DST_BIT}};
  needs.check(*buffer, "the copy");
  if (offset >= 0 && size >= 0 && offset <= buffer->size() - size) return;
  refuse("a copy of {} bytes at offset {} leaves its buffer of {} bytes", size, offset, buffer->size());
}

void Memory::check_has_files() const {
  if (device_->physical().sharing.has_memory_files) return;
  fail(ErrorCode::no_device, "{} cannot share memory through {}", device_->physical().profile.name,
       VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME);
}

/// The texels of the view's box, as they lie in a buffer.
View Memory::checked_texels(const Tensor& image, Access access) const {
  check_owned(image.buffer.get(), "the copy");
  Needs needs;
  needs.add(image.view, access,
            access == Access::read ? VK_IMAGE_USAGE_TRANSFER_SRC_BIT : VK_IMAGE_USAGE_TRANSFER_DST_BIT);
  needs.check(*image.buffer, "the copy");
  const TexelFormat& format = *image.view.image_format;
  const TexelBox box = image.view.texels();
  return View::dense(format.dtype, Layout::nhwc, {box.layers, box.height, box.width, format.channels});
}

}  // namespace kerncat::vulkan
