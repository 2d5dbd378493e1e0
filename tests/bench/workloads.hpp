// The breadth sweep's queries, and the least work that each needs. Nothing here knows which kernels there are.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kerncat/view.hpp"

namespace kerncat::bench {

/// No input spans more bytes, and no output twice as many. It holds an 8K frame of four f32 channels.
inline constexpr std::int64_t operand_limit = std::int64_t{1} << 29;

/// How an operand's rows lie in memory.
struct Rows {
  std::int64_t multiple = 1;  ///< The pitch is rounded up to a multiple of this many bytes,
  std::int64_t spare = 0;     ///< and then has this many more elements.

  [[nodiscard]] View applied_to(View dense) const;
};

struct Workload {
  View input;  ///< Dense or a whole Vulkan image, as `kerncat bench --input` takes it.
  std::vector<std::string> steps;
  Rows input_rows;
  Rows output_rows;
  bool writes_image = false;  ///< The output is a Vulkan image of the input's format.
  double bytes_read = 0;      ///< Without what a crop leaves out, or what lies between the taps of a shrink.
  double multiply_adds = 0;   ///< Of the separable filter, with its axes in the cheapest order.
};

/// The same for a seed and an index on every platform, whatever else is drawn.
[[nodiscard]] Workload draw_workload(std::uint64_t seed, std::uint64_t index);

/// Common work on large batches of images that are `width` wide, or come out so.
[[nodiscard]] std::vector<Workload> workloads_of_width(std::int64_t width);

}  // namespace kerncat::bench
