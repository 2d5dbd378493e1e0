#pragma once

// Any number of threads may read these types together, or one may change them.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "kerncat/options.hpp"
#include "kerncat/step.hpp"

namespace kerncat {

/// An ordered list of steps. A plain value that knows no device, shape or dtype. With no steps it copies.
///
/// Each typed call appends the step of its name, with the keys that its text would have. They are checked when the
/// pipeline is planned. Calls return a reference, so keep a chain that starts from a temporary by value.
class Pipeline {
 public:
  /// Any step, such as an activation or a pack's operation.
  Pipeline& then(Step step);
  Pipeline& then(std::string_view step);

  /// Only as the first step.
  Pipeline& yuv(const YuvOptions& options);

  Pipeline& resize(const Size& size, const ResizeOptions& options = {});
  Pipeline& resize_by(double scale, const ResizeOptions& options = {});
  Pipeline& resize_short(std::int64_t length, const ResizeOptions& options = {});
  Pipeline& resize_bilinear(const Size& size);
  Pipeline& letterbox(const Size& size, const LetterboxOptions& options = {});

  Pipeline& blur(const BlurOptions& options);
  Pipeline& box(const BoxOptions& options);
  Pipeline& blur_pass(const BlurPassOptions& options);

  Pipeline& crop(const Size& size, const PlacementOptions& options = {});
  Pipeline& pad(const Size& size, const PlacementOptions& options = {});
  Pipeline& flip(Axis axis);
  Pipeline& depth_to_space(std::int64_t block, DepthOrder order);
  Pipeline& space_to_depth(std::int64_t block, DepthOrder order);

  /// Each list has one value, or one for each channel.
  Pipeline& normalize(const std::vector<double>& mean, const std::vector<double>& stddev);
  Pipeline& convert(DType dtype, std::optional<Layout> layout = std::nullopt);
  Pipeline& convert(const ConvertOptions& options);

  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }

  bool operator==(const Pipeline&) const = default;

 private:
  std::vector<Step> steps_;
};

}  // namespace kerncat
