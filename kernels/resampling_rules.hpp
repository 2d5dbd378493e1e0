#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "kerncat/operation.hpp"
#include "kerncat/options.hpp"

namespace kerncat {

inline constexpr std::array<std::string_view, 7> filter_names{"nearest", "linear", "cubic",  "lanczos",
                                                              "area",    "box",    "hamming"};

enum class Tool : std::uint8_t { none, pillow, pillow12, opencv, torch, onnx, onednn };
enum class Rounding : std::uint8_t { round_prefer_floor, round_prefer_ceil, floor, ceil };
enum class Coordinates : std::uint8_t {
  half_pixel,
  half_pixel_symmetric,
  pytorch_half_pixel,
  align_corners,
  asymmetric,
  tf_half_pixel_for_nn,
  tf_crop_and_resize,
};

/// A resize step's conventions: its keys, over the defaults of the tool that it names.
struct ResizeRules {
  Tool tool = Tool::none;
  Filter filter = Filter::linear;
  Coordinates coordinates = Coordinates::half_pixel;
  Rounding rounding = Rounding::round_prefer_ceil;
  bool antialias = false;
  bool exclude_outside = false;
  double cubic_a = -0.75;
  int lanczos_lobes = 3;
  bool keeps_scale = false;  ///< Coordinates follow the factor that was asked for, rather than the rounded sizes.

  [[nodiscard]] bool like_pillow() const { return tool == Tool::pillow || tool == Tool::pillow12; }
};

/// Refuses keys that contradict each other, or that ask the tool for what it lacks.
[[nodiscard]] ResizeRules resize_rules_of(const Arguments& arguments);

}  // namespace kerncat
