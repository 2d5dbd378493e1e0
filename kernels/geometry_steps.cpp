// The steps that move elements and change none.
#include <array>
#include <cmath>

#include "fusion.hpp"
#include "kerncat/internal/fail.hpp"

namespace kerncat {
namespace {

struct SpatialAxis {
  Axis axis;
  std::string_view key;
  std::string_view length;
};

/// In the order of a `size`.
constexpr std::array<SpatialAxis, 3> spatial_axes{
    {{Axis::x, "x", "width"}, {Axis::y, "y", "height"}, {Axis::z, "z", "depth"}}};

Extents sized(const View& value, const Arguments& arguments) {
  Extents extents = value.extents();
  const std::vector<double>& size = arguments.list("size");
  for (std::size_t i = 0; i < size.size(); ++i) extents[spatial_axes.at(i).axis] = static_cast<std::int64_t>(size[i]);
  return extents;
}

/// As torchvision centres: half to even inside the image, and with the odd pixel of padding at the end outside it.
std::int64_t centred_start(std::int64_t length, std::int64_t count) {
  const std::int64_t spare = length - count;
  return spare / 2 + (spare % 4 == 3 ? 1 : 0);
}

void add_crop(Fusion& fusion, const Arguments& arguments) {
  const View value = fusion.value();
  const Extents count = sized(value, arguments);
  Extents start{};
  for (const auto& [axis, key, length] : spatial_axes) {
    const std::int64_t min = fusion.min(axis);
    start[axis] = arguments.has(key) ? arguments.integer(key) - min : centred_start(value.extent(axis), count[axis]);
    const bool is_inside = start[axis] >= 0 && start[axis] + count[axis] <= value.extent(axis);
    if (std::abs(start[axis]) > max_extent) {
      refuse("crop: {} must be within {} of the image, got {}", key, max_extent, start[axis] + min);
    }
    if (!is_inside && !arguments.has("fill")) {
      refuse("crop: a {} of {} from {}={} leaves the image, which has {} from {}={}; change size or {}, or give a fill",
             length, count[axis], key, start[axis] + min, value.extent(axis), key, min, key);
    }
  }
  fusion.slice(start, count, arguments.has("fill") ? channel_values(fusion, arguments, "fill") : std::vector<double>{});
}

void add_pad(Fusion& fusion, const Arguments& arguments) {
  const View value = fusion.value();
  const Extents count = sized(value, arguments);
  Extents start{};
  for (const auto& [axis, key, length] : spatial_axes) {
    const std::int64_t spare = count[axis] - value.extent(axis);
    if (spare < 0)
      refuse("pad: size must have a {} of at least the image's {}, got {}", length, value.extent(axis), count[axis]);
    start[axis] = -(arguments.has(key) ? arguments.integer(key) : spare / 2);
    if (-start[axis] > spare)
      refuse("pad: {} must be from 0 to {} for the image to fit, got {}", key, spare, -start[axis]);
  }
  fusion.slice(start, count, channel_values(fusion, arguments, "fill"));
}

void add_flip(Fusion& fusion, const Arguments& arguments) {
  for (const auto& [axis, key, length] : spatial_axes) {
    if (arguments.text("axis").find(key) != std::string::npos) fusion.flip(axis);
  }
}

void add_shuffle(Fusion& fusion, const Arguments& arguments) {
  const std::string& name = arguments.operation();
  const std::int64_t block = arguments.integer("block");
  Extents extents = fusion.value().extents();
  if (name == "depth_to_space") {
    const std::int64_t channels = extents[Axis::c] / (fusion.is_packed() ? 4 : 1);
    if (channels % (block * block) != 0)
      refuse("{}: the square of block must divide the {} channels, got {}", name, channels, block);
    extents[Axis::c] /= block * block;
    extents[Axis::y] *= block;
    extents[Axis::x] *= block;
  } else {
    if (extents[Axis::x] % block != 0 || extents[Axis::y] % block != 0) {
      refuse("{}: block must divide the width {} and the height {}, got {}", name, extents[Axis::x], extents[Axis::y],
             block);
    }
    extents[Axis::c] *= block * block;
    extents[Axis::y] /= block;
    extents[Axis::x] /= block;
  }
  fusion.begin(Shuffle{name, block, arguments.text("order"), fusion.is_packed()}, extents);
  if (block > 1) fusion.set_alpha(false);
}

}  // namespace

bool add_geometry_step(Fusion& fusion, const Arguments& arguments) {
  const std::string& name = arguments.operation();
  if (name == "crop") {
    add_crop(fusion, arguments);
  } else if (name == "pad") {
    add_pad(fusion, arguments);
  } else if (name == "flip") {
    add_flip(fusion, arguments);
  } else if (name == "depth_to_space" || name == "space_to_depth") {
    add_shuffle(fusion, arguments);
  } else {
    return false;
  }
  return true;
}

}  // namespace kerncat
