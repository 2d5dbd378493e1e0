#pragma once

#include <cstdlib>
#include <string>

// Which device the tests run on, and how:
//   KERNCAT_TEST_DEVICE      part of a device's name; the best device by default
//   KERNCAT_TEST_VALIDATION  1 or 0: the validation layer, by default on for a software device and off for a GPU
//   KERNCAT_TEST_LIMITS      1 cuts the device's profile to the limits that Vulkan guarantees

namespace kerncat::test {

[[nodiscard]] inline std::string environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): the tests never set a variable.
  return value != nullptr ? value : "";
}

[[nodiscard]] inline std::string device_name() { return environment("KERNCAT_TEST_DEVICE"); }

[[nodiscard]] inline bool wants_validation(bool software) {
  const std::string choice = environment("KERNCAT_TEST_VALIDATION");
  return choice.empty() ? software : choice != "0";
}

}  // namespace kerncat::test
