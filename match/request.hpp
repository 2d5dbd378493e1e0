#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kerncat/catalog.hpp"
#include "kerncat/internal/expression.hpp"
#include "kerncat/profile.hpp"
#include "kerncat/query.hpp"

namespace kerncat {

struct StaticParameter {
  std::string_view name;
  Value value;    ///< In the type that the operation gives it.
  Number number;  ///< What expressions see.
};

/// A query that is known to be well formed, with the work done that every descriptor would repeat.
struct Request {
  /// Throws for a malformed query. One that merely differs from its operation is left for descriptors to refuse.
  Request(const Catalog& catalog, const Query& asked, const DeviceProfile& device);

  /// The names must outlive the request.
  void choose_tile(const Values& choices);

  [[nodiscard]] bool fuses(std::string_view work) const;

  const Query& query;
  const DeviceProfile& profile;
  const Operation* operation;               ///< Null if the catalog lacks it.
  std::string operation_id;                 ///< With its version.
  std::vector<StaticParameter> parameters;  ///< Sorted by name.
  std::vector<std::pair<std::string_view, std::int64_t>> tile;
};

}  // namespace kerncat
