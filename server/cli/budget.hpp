#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>

namespace kerncat::cli {

/// Makes threads wait until their bytes fit beside those of the others. Work that would never fit runs alone.
class Budget {
 public:
  explicit Budget(std::int64_t limit) : limit_(limit) {}

  void spend(std::int64_t bytes, auto work) {
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [&] { return spent_ == 0 || spent_ + bytes <= limit_; });
    spent_ += bytes;
    lock.unlock();
    const auto refund = [&](Budget*) {
      const std::scoped_lock again(mutex_);
      spent_ -= bytes;
      freed_.notify_all();
    };
    const std::unique_ptr<Budget, decltype(refund)> held(this, refund);
    work();
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  std::int64_t limit_;
  std::int64_t spent_ = 0;
};

}  // namespace kerncat::cli
