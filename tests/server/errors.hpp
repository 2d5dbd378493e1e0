#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <string>

#include "kerncat/error.hpp"

namespace kerncat::test {

/// Checks that `action` throws an `Error` with this code, whose message contains `words`.
inline void check_error(ErrorCode code, const std::string& words, const std::function<void()>& action) {
  try {
    action();
    FAIL_CHECK("no error, where one was to say: " << words);
  } catch (const Error& error) {
    const std::string message = error.what();
    INFO(message);
    CHECK(error.code() == code);
    CHECK_MESSAGE(message.find(words) != std::string::npos, words);
  }
}

inline void check_refusal(const std::string& words, const std::function<void()>& action) {
  check_error(ErrorCode::invalid_argument, words, action);
}

}  // namespace kerncat::test
