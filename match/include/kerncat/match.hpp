#pragma once

// Any number of threads may read these types together, or one may change them. The functions are safe from any thread.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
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

/// What chose a plan's descriptor.
enum class Basis : std::uint8_t {
  estimated,  ///< Its rank.
  measured,   ///< A tuning record, which also chose its tile.
  pinned,     ///< The query.
};

[[nodiscard]] std::string_view name_of(Basis basis);

struct Resolution {
  std::optional<Plan> plan;
  std::vector<Rejection> rejections;  ///< In rank order.
  Basis basis = Basis::estimated;
  std::string remark;  ///< What the tuning record measured, or why it does not apply; empty if there is none.

  explicit operator bool() const { return plan.has_value(); }

  /// The basis and the remark: "measured: 90.0 µs against the estimate's 100.0".
  [[nodiscard]] std::string grounds() const;

  /// The winner and its grounds, then a line for each rejection.
  [[nodiscard]] std::string explanation() const;
};

/// Finds the best descriptor: the pinned one, else that of the catalog's tuning record, else the first by rank.
/// When none matches, the result holds every refusal; a malformed query throws.
[[nodiscard]] Resolution resolve(const Catalog& catalog, const Query& query, const DeviceProfile& profile);

/// As `resolve`, but always says why each other descriptor of the operation lost, be it only by rank.
[[nodiscard]] Resolution explain(const Catalog& catalog, const Query& query, const DeviceProfile& profile);

/// Text that is the same for the queries which share a tuning record: those that differ only in coefficients, and in
/// widths and numbers of rows between the same powers of two.
[[nodiscard]] std::string shape_class(const Query& query);

/// The concrete descriptor as JSON: the plan's descriptor with this query's dtypes, extents, parameters and grid.
[[nodiscard]] std::string concrete_json(const Query& query, const Plan& plan);

}  // namespace kerncat
