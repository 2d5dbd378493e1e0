#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace kerncat::vulkan {

/// Throws the `Error` that suits a failed call. `action` completes "cannot ...".
void check(VkResult result, std::string_view action);

/// Runs one of Vulkan's count-then-fill queries, given as `query(std::uint32_t* count, T* items)`.
template <class T>
[[nodiscard]] std::vector<T> enumerate(std::string_view action, auto query, const T& blank = {}) {
  std::uint32_t count = 0;
  check(query(&count, nullptr), action);
  std::vector<T> items(count, blank);
  check(query(&count, items.data()), action);
  items.resize(count);
  return items;
}

}  // namespace kerncat::vulkan
