#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <future>
#include <thread>
#include <vector>

namespace kerncat::tuning {

/// Calls `work` once for each index below `count`, on every core. Rethrows an exception when all have stopped.
inline void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers(
      std::min<std::size_t>(count, std::max(std::thread::hardware_concurrency(), 1U)));
  for (auto& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (std::size_t index = next++; index < count; index = next++) work(index);
    });
  }
  for (auto& worker : workers) worker.get();
}

}  // namespace kerncat::tuning
