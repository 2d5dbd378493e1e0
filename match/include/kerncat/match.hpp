#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kerncat/catalog.hpp"
#include "kerncat/plan.hpp"
#include "kerncat/profile.hpp"
#include "kerncat/query.hpp"

namespace kerncat {

/// Why a descriptor was passed over.
struct Rejection {
  std::string descriptor;
  std::string field;  ///< "src row stride".
  std::string needs;  ///< "must be a multiple of 16 bytes".
  std::string got;    ///< "23".

  /// "core/blur.rgb8: src row stride must be a multiple of 16 bytes, got 23".
  [[nodiscard]] std::string text() const;
};

struct Resolution {
  std::optional<Plan> plan;
  std::vector<Rejection> rejections;  ///< In rank order.

  explicit operator bool() const { return plan.has_value(); }

  /// The winner, then a line for each rejection.
  [[nodiscard]] std::string explanation() const;
};

/// Finds the best descriptor. When none matches, the result holds every refusal; a malformed query throws.
[[nodiscard]] Resolution resolve(const Catalog& catalog, const Query& query, const DeviceProfile& profile);

/// As `resolve`, but always says why each other descriptor of the operation lost, be it only by rank.
[[nodiscard]] Resolution explain(const Catalog& catalog, const Query& query, const DeviceProfile& profile);

/// The concrete descriptor as JSON: the plan's descriptor with this query's dtypes, extents, parameters and grid.
[[nodiscard]] std::string concrete_json(const Query& query, const Plan& plan);

}  // namespace kerncat
