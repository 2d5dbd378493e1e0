#pragma once

// Any number of threads may read these types together, or one may change them.

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "kerncat/query.hpp"

namespace kerncat {

/// Limits that only kernels with descriptor sets meet. The defaults are those that Vulkan guarantees.
struct BindingLimits {
  std::uint32_t max_sets = 4;
  std::uint32_t max_storage_buffers = 4;
  std::uint32_t max_uniform_buffers = 12;
  std::uint32_t max_storage_images = 4;
  std::uint32_t max_sampled_images = 16;
  std::uint32_t max_samplers = 16;
  std::uint32_t max_storage_range = 1 << 27;  ///< Bytes.
  std::uint32_t max_uniform_range = 16384;    ///< Bytes.
  std::uint32_t offset_alignment = 256;       ///< Of a bound buffer of either kind, in bytes.
  std::uint32_t max_image_extent = 4096;
  std::uint32_t max_volume_extent = 256;
  std::uint32_t max_image_layers = 256;

  bool operator==(const BindingLimits&) const = default;
};

/// What the matcher knows of a device. The defaults are the limits that Vulkan guarantees.
struct DeviceProfile {
  std::string name = "minimal";
  std::string type = "other";  ///< "discrete", "integrated", "virtual", "software" or "other".
  std::string driver;
  std::uint32_t vendor_id = 0;
  std::uint32_t device_id = 0;
  std::uint32_t max_invocations = 128;
  Size3 max_threadgroup{128, 128, 64};
  Size3 max_grid{65535, 65535, 65535};
  std::uint32_t max_shared_memory = 16384;  ///< Bytes.
  std::uint32_t max_push_constants = 128;   ///< Bytes.
  std::uint32_t subgroup_size = 1;
  BindingLimits bindings;

  /// Enabled features by their Vulkan names, and the uses of texel formats as `feature_for` names them.
  /// The default is those without which kerncat refuses a device.
  std::set<std::string, std::less<>> features{"bufferDeviceAddress", "shaderInt64", "storageBuffer16BitAccess",
                                              "storageBuffer8BitAccess"};

  /// A current desktop GPU: what queries resolve against when there is no device to ask.
  [[nodiscard]] static DeviceProfile typical();

  /// Reads what `json()` writes.
  [[nodiscard]] static DeviceProfile parse(std::string_view json);
  [[nodiscard]] std::string json() const;

  bool operator==(const DeviceProfile&) const = default;
};

}  // namespace kerncat
