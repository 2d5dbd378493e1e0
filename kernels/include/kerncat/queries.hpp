#pragma once

// One step as one query, for `resolve` and `Server::prepare`. None of this needs a device. Bad keys and views throw.
//
// `dst` is where the result goes, in any dtype, layout and strides. Without it, the result is a dense array.
// A query is always one kernel. `plan` may run the same step faster in two, as with a very wide blur.

#include <cstdint>
#include <optional>

#include "kerncat/builtin.hpp"
#include "kerncat/options.hpp"
#include "kerncat/query.hpp"
#include "kerncat/step.hpp"

namespace kerncat {

/// Throws if the step takes more than one kernel. A step that becomes a copy, such as a crop or an activation, changes
/// the operands' views, so launch it on the query's own.
[[nodiscard]] Query query_for(const Step& step, const View& src, const std::optional<View>& dst = {},
                              const Catalog& catalog = builtin_catalog());

[[nodiscard]] Query blur_pass(const View& src, const BlurPassOptions& options, const std::optional<View>& dst = {});

/// With the taps in a buffer, which is the launch's second input, so that they can change between launches.
/// They are an odd number of f32 with no gaps, in the layout `w`.
[[nodiscard]] Query blur_pass(const View& src, const View& taps, Axis axis, const std::optional<View>& dst = {});

[[nodiscard]] Query blur(const View& src, const BlurOptions& options, const std::optional<View>& dst = {});
[[nodiscard]] Query box(const View& src, const BoxOptions& options, const std::optional<View>& dst = {});

[[nodiscard]] Query resize_bilinear(const View& src, const Size& size, const std::optional<View>& dst = {});
[[nodiscard]] Query resize(const View& src, const Size& size, const ResizeOptions& options = {},
                           const std::optional<View>& dst = {});

[[nodiscard]] Query depth_to_space(const View& src, std::int64_t block, DepthOrder order,
                                   const std::optional<View>& dst = {});
[[nodiscard]] Query space_to_depth(const View& src, std::int64_t block, DepthOrder order,
                                   const std::optional<View>& dst = {});

}  // namespace kerncat
