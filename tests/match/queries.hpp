#pragma once

#include <string>
#include <string_view>

#include "catalog/packs.hpp"
#include "kerncat/match.hpp"

namespace kerncat::test {

/// A query of smooth@1 along x, with a table of taps, that the template "base" matches when `image` is f32.
[[nodiscard]] Query smooth(std::string_view image = "f32:hwc:10x20x3", std::int64_t radius = 2);

/// Resolves against demo/a alone, which is "base" with `changes` and need not agree with its module.
[[nodiscard]] Resolution resolved(std::string_view changes, const Query& query = smooth(),
                                  const DeviceProfile& profile = {});

/// The refusal of demo/a without its id, or "matches". Throws if `explain` says otherwise than `resolve`.
[[nodiscard]] std::string refusal(std::string_view changes, const Query& query = smooth(),
                                  const DeviceProfile& profile = {});

}  // namespace kerncat::test
