#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace kerncat {

enum class ErrorCode : std::uint8_t {
  invalid_argument,  ///< A step, query or view that breaks its contract.
  invalid_pack,      ///< A manifest or module that is malformed, or that contradicts itself.
  invalid_file,      ///< An image, array or profile that cannot be decoded.
  io,                ///< A file that cannot be read or written.
  no_match,          ///< Work was asked for that no descriptor can do; the message holds the explanation.
  no_device,         ///< No Vulkan driver, or no device with the features that kerncat needs.
  out_of_memory,
  device_lost,
  timeout,
  driver,  ///< Any other failed Vulkan call.
};

/// The one exception that kerncat throws. Its message says what to change.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace kerncat
