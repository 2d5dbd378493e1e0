#pragma once

#include <string>

#include "kernels/job.hpp"

namespace kerncat::test {

/// Builds a valid job from random steps.
///
/// Whatever a kernel may be specialized for is drawn from `kind`, and sizes and positions from `size`. Drafts with
/// equal `kind`s and other extents therefore share their compiled pipelines, which cost a software device far more than
/// running them does.
class Draft {
 public:
  Draft(const Form& form, const Extents& extents, Random& kind, Random& size);

  [[nodiscard]] const Extents& extents() const { return extents_; }
  [[nodiscard]] DType dtype() const { return dtype_; }

  /// Whether a step follows a tool's integer arithmetic, which the reference does not model.
  [[nodiscard]] bool has_tool_bits() const { return has_tool_bits_; }
  void allow_tool_bits() { allows_tool_bits_ = true; }

  /// `operation` is blur, box or blur_pass.
  void blur(const std::string& operation, std::int64_t max_radius);

  /// `operation` is resize or resize_bilinear, and `scales` are in the order of a size.
  void resize(const std::string& operation, const std::vector<double>& scales);

  /// The extents must divide by the block.
  void shuffle(const std::string& operation, std::int64_t block);

  /// A crop, pad or flip, or another order of channels.
  void rearrange();

  /// An operation that keeps values near their range: with no operand, a number for each channel, or another input.
  void post_op();
  void activation();
  void normalize();
  void convert();

  /// No step may change the extents after it.
  void sum();

  [[nodiscard]] Job finish(const Form& output);

 private:
  void add(const std::string& operation, Values keys = {});
  void window(bool is_pad);
  void pick_channels();
  void tensor_operand(const std::string& operation);
  [[nodiscard]] std::vector<double> channel_values(double low, double high);
  [[nodiscard]] bool takes_tool_bits();

  Random& kind_;
  Random& size_;
  Job job_;
  Extents extents_;
  Extents mins_{};
  DType dtype_;
  bool allows_tool_bits_ = false;
  bool has_tool_bits_ = false;
};

/// Any dtype that can hold this many channels.
[[nodiscard]] DType random_dtype(std::int64_t channels, Random& random);

/// Two to six steps of any kind on a small array. If it `survives_f32`, no step depends on its input's dtype or on what
/// the output held, so that the steps can also run one by one through arrays of f32.
[[nodiscard]] Job random_job(Random& random, bool survives_f32);

}  // namespace kerncat::test
