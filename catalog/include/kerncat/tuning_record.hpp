#pragma once

// Any number of threads may read these types together, or one may change them.

#include <string>
#include <string_view>

#include "kerncat/value.hpp"

namespace kerncat {

/// The kernel that was measured to be the fastest for one class of queries on one device.
struct TuningRecord {
  std::string device;           ///< `DeviceProfile::name`.
  std::string driver;           ///< `DeviceProfile::driver`.
  std::string catalog_version;  ///< `Catalog::version` of the class's operation.
  std::string shape_class;      ///< What `shape_class` gives for the queries.

  std::string descriptor;
  Values tile;  ///< Integers for some of the descriptor's tunable names.

  /// What the tuned steps took on the device with this kernel, and with the one that rank would choose.
  double microseconds = 0;
  double estimate_microseconds = 0;

  /// Reads what `json()` writes. Throws `invalid_file` for anything else.
  [[nodiscard]] static TuningRecord parse(std::string_view json);
  [[nodiscard]] std::string json() const;

  bool operator==(const TuningRecord&) const = default;
};

}  // namespace kerncat
