#pragma once

#include <memory>

#include "kerncat/query.hpp"
#include "kerncat/view.hpp"

namespace kerncat {

/// Device memory. It lives until its last owner and the last launch that uses it are gone.
class Buffer;

/// An array on the device. Copies share the buffer, so a crop is `{tensor.buffer, tensor.view.cropped(...)}`.
struct Tensor {
  std::shared_ptr<Buffer> buffer;
  View view;
};

/// An array in host memory.
struct HostTensor {
  Bytes bytes;
  View view;
};

}  // namespace kerncat
