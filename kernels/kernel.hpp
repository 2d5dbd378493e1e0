#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "kerncat/operation.hpp"
#include "kerncat/query.hpp"
#include "post_ops.hpp"
#include "resampling.hpp"

namespace kerncat {

/// A pixel of this many lanes is long enough for a blur to treat it as a row.
inline constexpr std::int64_t long_pixel = 16;

struct Copy {};

struct Blur {
  bool is_pass = false;  ///< The `blur_pass` operation, rather than `blur`.
  std::vector<double> weights;
  std::string axis;
  std::string border;
  double fill = 0;
};

struct Resize {
  bool is_bilinear = false;  ///< The tables are still exactly those of `resize_bilinear`.
  PerAxis<AxisTable> tables;
  Arithmetic arithmetic = Arithmetic::real;
  bool vertical_first = false;

  /// The tables only crop and flip, so the next resize can take their place.
  bool is_window = false;

  /// Whether every value stays within the range of the source's dtype.
  [[nodiscard]] bool keeps_range() const;
};

/// What makes RGB of a kernel's source, which is then a whole luma plane. Its core is a Resize.
struct Decoding {
  std::array<Operand, 2> chroma;  ///< U and V.
  Operand colour_matrix;
  bool interpolates = false;

  /// Whether one load gives a U and its V: they are the red and green of a texel, or an aligned pair of elements.
  [[nodiscard]] bool has_pairs() const;
};

/// Depth to space, or its inverse.
struct Shuffle {
  std::string operation;
  std::int64_t block = 1;
  std::string order;
  bool packed = false;  ///< Four channels move as one packed pixel.
};

/// An operation that a pack defines.
struct Foreign {
  const Operation* operation = nullptr;
  Values parameters;
  std::vector<Operand> other_inputs;
  std::vector<Reduction> reductions;
  Values facts;  ///< With `tables`, the parameters that are not static.
  std::vector<Operand> tables;
  double input_white = 1;
  DType output_dtype = DType::f32;
  double output_white = 1;
};

using Core = std::variant<Copy, Blur, Resize, Shuffle, Foreign>;

/// The work of one dispatch, before it is a query: load, core, post-ops, store.
struct Kernel {
  /// In the scratch buffer, its view is relative to the result of the kernel before.
  Operand source;
  std::optional<Decoding> decoding;

  /// For a Copy, Resize or Shuffle of up to four channels: the source channel of each. Empty where they stay as they
  /// are.
  std::vector<int> channels;
  bool premultiplies = false;
  Core core;
  bool restores = false;  ///< Divides colour by alpha again.

  /// For a Copy or Shuffle: the index, in the core's whole result, of the first element that is stored.
  Extents origin{};
  PostOpChain chain;

  /// What is stored, as a dense array that is not packed. The last kernel stores to the caller's view instead.
  View result;

  std::vector<std::string> steps;
  std::string split;  ///< Why it is not part of the kernel before.

  template <class T>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<T>(core);
  }

  /// Whether elements only change places before the post-ops.
  [[nodiscard]] bool only_moves() const;

  /// Whether each pixel of `source` makes the pixel in the same place.
  [[nodiscard]] bool copies_all() const;

  /// Whether the result so far is just `channels` of `source`, so that a core can still be put in.
  [[nodiscard]] bool is_view() const { return copies_all() && chain.empty(); }

  /// Whether the kernel so far only decodes, crops and flips, and `next` can do that as it goes.
  [[nodiscard]] bool can_fold(const Resize& next) const;

  /// `next`, made to read this kernel's source rather than its result.
  [[nodiscard]] Resize folded(Resize next) const;

  /// Whether the kernel can take that change on, with no dispatch of its own.
  [[nodiscard]] bool can_slice() const;
  [[nodiscard]] bool can_flip() const;
  [[nodiscard]] bool can_pick_channels() const;

  /// Keeps `count` indices from `start` on a spatial axis. Those outside the result are arbitrary until a `pad` post-op
  /// fills them.
  void slice(Axis axis, std::int64_t start, std::int64_t count);
  void flip(Axis axis);
  void pick_channels(const std::vector<int>& picks);

  void set_extent(Axis axis, std::int64_t extent);
};

/// A kernel that copies the result of `previous`.
[[nodiscard]] Kernel kernel_after(const Kernel& previous, std::string split);

/// The kernel as a query that finds its source at `src` and stores to `dst`.
[[nodiscard]] Query query_of(const Kernel& kernel, Operand src, Operand dst);

}  // namespace kerncat
