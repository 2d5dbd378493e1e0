#pragma once

// Any number of threads may read these types together, or one may change them. The functions are safe from any thread.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kerncat/letterbox.hpp"
#include "kerncat/match.hpp"
#include "kerncat/pipeline.hpp"

namespace kerncat {

/// The most images, or boxes, in one batch.
inline constexpr std::int64_t max_batch = 65536;

/// A rectangle inside a frame, in the frame's coordinates.
struct Box {
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t width = 0;
  std::int64_t height = 0;
  bool flip_x = false;  ///< Swaps left and right.
  bool flip_y = false;

  bool operator==(const Box&) const = default;
};

/// The arrays that a pipeline runs on.
struct Signature {
  /// The steps start from the first. A binary step names another by its index: "add:input=1".
  std::vector<View> inputs;

  /// Where the result goes, in any dtype, layout and strides. Without it, a dense array as the steps describe it.
  std::optional<View> output;

  /// Binds the queries of the pinned descriptor's operation, or every query when no descriptor is pinned.
  Demands demands;

  /// Each input is one image, of its own size, strides and dtype, and takes the steps to one row of the output. All
  /// must come out with the same extents and channels. Images of different depths are rescaled to the deepest. Under
  /// `yuv:planes=separate`, each image is as many inputs as it has planes.
  bool is_batch = false;

  /// Instead of `is_batch`: each box of the input takes the steps to one row of the output. A `yuv` step comes first.
  std::vector<Box> boxes;

  [[nodiscard]] bool makes_batch() const { return is_batch || !boxes.empty(); }

  bool operator==(const Signature&) const = default;
};

/// One query of a program, and its answer.
struct Stage {
  Query query;
  Resolution resolution;
  std::vector<std::string> steps;  ///< The names of the steps that it covers.
  std::string split;               ///< Why it is not part of the stage before; empty for the first.
};

/// A pipeline fused into as few queries as it can be, and resolved for one device.
struct Program {
  std::vector<Stage> stages;
  std::vector<View> inputs;
  View output;
  std::int64_t scratch_size = 0;  ///< Bytes.
  bool reads_output = false;      ///< A `sum` step uses what the output held.

  /// Where each `letterbox` step put its picture: for the first image of a batch, then for the second, and so on.
  std::vector<Letterbox> letterboxes;

  /// Whether every stage has a plan.
  explicit operator bool() const;

  /// A line for each dispatch, starting "dispatch ", and for each letterbox, starting "letterbox "; or the refusals of
  /// the first stage that has no plan.
  [[nodiscard]] std::string explanation() const;
};

/// Needs no device. Bad steps and views throw; a stage that nothing matches does not.
[[nodiscard]] Program plan(const Catalog& catalog, const Pipeline& pipeline, const Signature& signature,
                           const DeviceProfile& profile);

/// A program of one query, whose operands say which buffers they are in.
[[nodiscard]] Program plan(const Catalog& catalog, const Query& query, const DeviceProfile& profile);

}  // namespace kerncat
