#include "ledger.hpp"

#include <tuple>
#include <type_traits>

namespace kerncat::test {

auto Ledger::handler(std::string_view name) {
  return [this, name](auto real, auto... arguments) {
    const std::tuple all{arguments...};
    std::unique_lock lock(mutex_);
    if constexpr (std::is_same_v<decltype(real(arguments...)), VkResult>) {
      if (const VkResult injected = fault ? fault(name) : VK_SUCCESS; injected != VK_SUCCESS) return injected;
      lock.unlock();
      const VkResult result = real(arguments...);
      lock.lock();
      if (result == VK_SUCCESS && name.starts_with("vkCreate")) ++handles_;
      if constexpr (std::is_same_v<decltype(real), PFN_vkAllocateMemory>) {
        if (result == VK_SUCCESS)
          memory_[*std::get<3>(all)] = static_cast<std::int64_t>(std::get<1>(all)->allocationSize);
      }
      return result;
    } else {
      if (name.starts_with("vkDestroy") && name != "vkDestroyDevice") --handles_;
      if constexpr (std::is_same_v<decltype(real), PFN_vkFreeMemory>) memory_.erase(std::get<1>(all));
      return real(arguments...);
    }
  };
}

std::function<void(Table&)> Ledger::wrapper() {
  return [this](Table& table) {
#define KERNCAT_ENTER(name) intercept<&Table::name>(table, handler(#name));
    KERNCAT_DEVICE_FUNCTIONS(KERNCAT_ENTER)
#undef KERNCAT_ENTER
  };
}

std::int64_t Ledger::handles() const {
  const std::scoped_lock lock(mutex_);
  return handles_ + std::ssize(memory_);
}

std::int64_t Ledger::bytes() const {
  const std::scoped_lock lock(mutex_);
  std::int64_t sum = 0;
  for (const auto& [memory, size] : memory_) sum += size;
  return sum;
}

}  // namespace kerncat::test
