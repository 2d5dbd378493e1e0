#pragma once

#include <cstddef>
#include <memory>
#include <unordered_map>
#include <utility>

#include "kerncat/match.hpp"

namespace kerncat {

/// `resolve` for one catalog and device, with a memory for callers that ask the same again and again. It holds at most
/// 1,024 answers and 16 MiB of their tables, and starts afresh when it is full. One thread may use it at a time.
class Resolver {
 public:
  Resolver(Catalog catalog, DeviceProfile profile) : catalog_(std::move(catalog)), profile_(std::move(profile)) {}

  /// Never null. Equal queries share an answer, whose tables are then those of the first.
  [[nodiscard]] std::shared_ptr<const Resolution> resolve(const Query& query);

 private:
  Catalog catalog_;
  DeviceProfile profile_;
  std::unordered_multimap<std::size_t, std::pair<Query, std::shared_ptr<const Resolution>>> answers_;
  std::size_t table_bytes_ = 0;
};

}  // namespace kerncat
