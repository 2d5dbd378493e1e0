#pragma once

// Memory and semaphores that another API or process can use, through POSIX file descriptors of Vulkan's opaque kind.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "kerncat/tensor.hpp"

namespace kerncat {

namespace vulkan {
class Timeline;
}

/// Both sides of an exchange must be on one device, and between Vulkan programs also on one driver. A plain value.
struct DeviceId {
  std::array<std::uint8_t, 16> device_uuid{};  ///< As `cudaDeviceProp::uuid`.
  std::array<std::uint8_t, 16> driver_uuid{};

  bool operator==(const DeviceId&) const = default;
};

/// What a server can export and import. A plain value.
struct Sharing {
  DeviceId id;
  bool has_memory_files = false;
  bool has_semaphore_files = false;
};

/// A whole block of device memory. A plain value: whoever has the descriptor must import it or close it.
struct MemoryFile {
  int fd = -1;
  std::int64_t size = 0;
  bool is_dedicated = false;  ///< As `cudaExternalMemoryDedicated`.

  /// An export sets these. For memory that is not Vulkan's, leave them out.
  std::optional<std::uint32_t> memory_type;
  std::optional<DeviceId> device;
};

/// Where an exportable buffer lies. Buffers share blocks and blocks are reused, so an importer that remembers each
/// block imports only a few, however many results it takes. A plain value.
struct BlockPlace {
  /// Tells blocks apart, under `std::owner_less`. Once it has expired, only imports keep that memory from being freed.
  std::weak_ptr<const void> block;
  std::int64_t offset = 0;  ///< Of the buffer in the block; a multiple of 16.
};

/// Both take a buffer from `Server::allocate_exportable`, and are safe from any thread. `place_of` calls no driver.
/// `export_block` opens a new descriptor each time.
[[nodiscard]] BlockPlace place_of(const Buffer& buffer);
[[nodiscard]] MemoryFile export_block(const Buffer& buffer);

/// A timeline semaphore: a counter that only rises. Copies share it, and any number of threads may use them.
class Semaphore {
 public:
  Semaphore() = default;

  [[nodiscard]] std::uint64_t value() const;

  /// Blocks this thread until the counter is at least `value`, or throws when the server's `wait_limit` has passed.
  void wait(std::uint64_t value) const;

  /// Raises the counter now. Throws if `value` is not above it, or the server has yet to signal it.
  void signal(std::uint64_t value) const;

  /// A new descriptor, which the caller must import or close. The semaphore is one from `Server::make_semaphore`.
  [[nodiscard]] int export_fd() const;

 private:
  friend class Server;
  explicit Semaphore(std::shared_ptr<vulkan::Timeline> timeline) : timeline_(std::move(timeline)) {}
  [[nodiscard]] const std::shared_ptr<vulkan::Timeline>& timeline() const;

  std::shared_ptr<vulkan::Timeline> timeline_;
};

}  // namespace kerncat
