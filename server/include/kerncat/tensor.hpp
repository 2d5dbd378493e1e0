#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "kerncat/query.hpp"
#include "kerncat/view.hpp"

namespace kerncat {

/// Device memory, or an image. It lives until its last owner and the last launch that uses it are gone. Any thread may
/// use it or drop it.
class Buffer;

/// An array on the device. Copies share the buffer, so a crop is `{tensor.buffer, tensor.view.cropped(...)}`.
/// Like the rest of this file, a plain value: threads may read one together, but not change it.
struct Tensor {
  std::shared_ptr<Buffer> buffer;
  View view;
};

/// A buffer that the host maps. `bytes` is valid while `buffer` is held. The host must leave alone the bytes that
/// queued work uses, until `Server::wait` or a semaphore says that it is done.
struct HostBuffer {
  std::shared_ptr<Buffer> buffer;
  std::span<std::byte> bytes;
};

/// An array in host memory.
struct HostTensor {
  Bytes bytes;
  View view;
};

}  // namespace kerncat
