#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "kerncat/query.hpp"

namespace kerncat {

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

  /// Enabled features by their Vulkan names. The default is those without which kerncat refuses a device.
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
