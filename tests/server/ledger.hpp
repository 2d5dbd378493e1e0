#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string_view>

#include "intercept.hpp"

namespace kerncat::test {

/// Stands in a device's function table. It counts the handles and the memory that are alive, and can fail any call that
/// returns a `VkResult`. One serves at a time.
class Ledger {
 public:
  [[nodiscard]] std::function<void(Table&)> wrapper();

  [[nodiscard]] std::int64_t handles() const;
  [[nodiscard]] std::int64_t bytes() const;

  /// What a call by that name returns instead of being made; `VK_SUCCESS` lets it through. It runs under a lock.
  std::function<VkResult(std::string_view)> fault;

 private:
  [[nodiscard]] auto handler(std::string_view name);

  mutable std::mutex mutex_;
  std::int64_t handles_ = 0;
  std::map<VkDeviceMemory, std::int64_t> memory_;
};

}  // namespace kerncat::test
