#pragma once

#include <doctest/doctest.h>

#include <string>
#include <string_view>

#include "kerncat/profile.hpp"
#include "support/environment.hpp"

namespace kerncat::test {

inline void cut_to_guaranteed_limits(DeviceProfile& profile) {
  const DeviceProfile least;
  profile.max_invocations = least.max_invocations;
  profile.max_threadgroup = least.max_threadgroup;
  profile.max_grid = least.max_grid;
  profile.max_shared_memory = least.max_shared_memory;
  profile.max_push_constants = least.max_push_constants;
}

inline void narrow_as_asked(DeviceProfile& profile) {
  if (environment("KERNCAT_TEST_LIMITS") == "1") cut_to_guaranteed_limits(profile);
}

/// Fails the running test case.
inline void fail_on_message(std::string_view message) {
  const std::string text(message);
  FAIL_CHECK("validation layer: " << text);
}

}  // namespace kerncat::test
