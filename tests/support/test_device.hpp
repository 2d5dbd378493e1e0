#pragma once

#include <doctest/doctest.h>

#include <string>
#include <string_view>

#include "support/environment.hpp"

namespace kerncat::test {

/// Fails the running test case.
inline void fail_on_message(std::string_view message) {
  const std::string text(message);
  FAIL_CHECK("validation layer: " << text);
}

}  // namespace kerncat::test
