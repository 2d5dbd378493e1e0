#pragma once

// Any number of threads may read these types together, or one may change them.

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace kerncat {

/// Batch, channel, depth, height and width. Layouts and manifests spell them n, c, d, h and w.
enum class Axis : std::uint8_t { n, c, z, y, x };

inline constexpr std::array all_axes{Axis::n, Axis::c, Axis::z, Axis::y, Axis::x};

[[nodiscard]] char letter_of(Axis axis);

/// One value for each axis.
template <class T>
struct PerAxis {
  std::array<T, all_axes.size()> values{};

  constexpr T& operator[](Axis axis) { return values[static_cast<std::size_t>(axis)]; }
  constexpr const T& operator[](Axis axis) const { return values[static_cast<std::size_t>(axis)]; }
  bool operator==(const PerAxis&) const = default;
};

using Extents = PerAxis<std::int64_t>;

/// The axes that an array has, outermost first, and its channel block.
class Layout {
 public:
  /// Reads distinct letters of "ncdhw" in any order, such as "hwc". A layout with a `c` may end in "c4", "c8" or
  /// "c16": that many channels then lie together innermost, and the first `c` counts the blocks.
  [[nodiscard]] static Layout parse(std::string_view name);

  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::span<const Axis> axes() const { return {axes_.data(), rank_}; }
  [[nodiscard]] bool has(Axis axis) const;

  /// Channels per block; 1 when the layout is not blocked.
  [[nodiscard]] int block() const { return block_; }

  /// This layout with `axis` added if it is missing: channels innermost, the others in their usual place.
  [[nodiscard]] Layout with(Axis axis) const;
  [[nodiscard]] Layout blocked_by(int block) const;

  bool operator==(const Layout&) const = default;

  static const Layout w, hw, hwc, chw, nhwc, nchw, ndhwc, ncdhw;

  constexpr Layout() = default;

 private:
  constexpr Layout(std::array<Axis, all_axes.size()> axes, std::uint8_t rank) : axes_(axes), rank_(rank) {}

  std::array<Axis, all_axes.size()> axes_{Axis::x};
  std::uint8_t rank_ = 1;
  std::uint8_t block_ = 1;
};

inline constexpr Layout Layout::w{};
inline constexpr Layout Layout::hw{{Axis::y, Axis::x}, 2};
inline constexpr Layout Layout::hwc{{Axis::y, Axis::x, Axis::c}, 3};
inline constexpr Layout Layout::chw{{Axis::c, Axis::y, Axis::x}, 3};
inline constexpr Layout Layout::nhwc{{Axis::n, Axis::y, Axis::x, Axis::c}, 4};
inline constexpr Layout Layout::nchw{{Axis::n, Axis::c, Axis::y, Axis::x}, 4};
inline constexpr Layout Layout::ndhwc{{Axis::n, Axis::z, Axis::y, Axis::x, Axis::c}, 5};
inline constexpr Layout Layout::ncdhw{{Axis::n, Axis::c, Axis::z, Axis::y, Axis::x}, 5};

}  // namespace kerncat
