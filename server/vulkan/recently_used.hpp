#pragma once

#include <algorithm>
#include <cstddef>
#include <list>
#include <mutex>
#include <utility>

namespace kerncat::vulkan {

/// A small cache that forgets the entry unused for longest. Values are cheap to copy. Safe from many threads.
template <class Key, class Value>
class RecentlyUsed {
 public:
  explicit RecentlyUsed(std::size_t capacity) : capacity_(capacity) {}

  /// The value of the key that `matches`, or else of the pair that `make()` returns. A hit builds no key.
  /// `make` runs with the lock released, so two threads that miss together both run it.
  [[nodiscard]] Value find_or_make(auto matches, auto make) {
    std::unique_lock lock(mutex_);
    const auto found = std::ranges::find_if(entries_, matches, &Entry::first);
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
      return found->second;
    }
    lock.unlock();
    Entry made = make();
    lock.lock();
    if (entries_.size() == capacity_) entries_.pop_back();
    return entries_.emplace_front(std::move(made)).second;
  }

 private:
  using Entry = std::pair<Key, Value>;

  std::size_t capacity_;
  std::mutex mutex_;
  std::list<Entry> entries_;  ///< The latest used first.
};

}  // namespace kerncat::vulkan
