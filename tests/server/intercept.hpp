#pragma once

#include <functional>
#include <utility>

#include "vulkan/functions.hpp"

namespace kerncat::test {

using Table = vulkan::DeviceFunctions;

template <auto Member, class Result, class... Args>
void intercept_entry(Result(VKAPI_PTR*& entry)(Args...), auto handler) {
  // A table holds plain function pointers, so the handler lives in a static, and serves one device at a time.
  static std::function<Result(Args...)> current;
  current = [real = entry, handler](Args... args) { return handler(real, args...); };
  entry = [](Args... args) { return current(args...); };
}

/// Sends the calls of one function to `handler(real_function, arguments...)`.
template <auto Member>
void intercept(Table& table, auto handler) {
  intercept_entry<Member>(table.*Member, std::move(handler));
}

/// Calls `observer(arguments...)` before each call of one function.
template <auto Member>
void observe(Table& table, auto observer) {
  intercept<Member>(table, [observer](auto real, auto... args) {
    observer(args...);
    return real(args...);
  });
}

template <auto Member>
void count_calls(Table& table, int& calls) {
  observe<Member>(table, [&calls](auto...) { ++calls; });
}

/// Makes the device seem as slow as can be, whatever its speed: a batch finishes only when it is waited for.
/// `finished` follows the last such batch.
inline void finish_only_on_wait(Table& table, std::uint64_t& finished) {
  intercept<&Table::vkGetSemaphoreCounterValue>(table, [&finished](auto, auto, auto, std::uint64_t* value) {
    *value = finished;
    return VK_SUCCESS;
  });
  intercept<&Table::vkWaitSemaphores>(table, [&finished](auto real, auto device, auto info, auto timeout) {
    const VkResult result = real(device, info, timeout);
    if (result == VK_SUCCESS && *info->pValues > finished) finished = *info->pValues;
    return result;
  });
}

}  // namespace kerncat::test
