#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kerncat/letterbox.hpp"
#include "kernel.hpp"

namespace kerncat {

/// Folds steps into kernels. Each step joins the open kernel if it can, and else closes it and starts the next.
class Fusion {
 public:
  /// `inputs` are the launch's from number `first` on.
  explicit Fusion(std::span<const View> inputs, int first = 0);

  void add(const Operation& operation, const Arguments& arguments);

  /// Whether all so far is one kernel that can be part of a ragged dispatch.
  [[nodiscard]] bool is_one_resampling() const { return closed_.empty() && (open_.is<Copy>() || open_.is<Resize>()); }

  /// Gives the value another dtype and full scale, with the same picture.
  void rescale(DType dtype, double white);

  /// What the steps so far would store.
  [[nodiscard]] View outcome() const;

  /// Ends the images, whose outcomes agree, in the rows of one array in scratch memory, and goes on from that array.
  [[nodiscard]] static Fusion gathering(std::span<Fusion> images);

  /// The array that the open kernel reads.
  [[nodiscard]] const View& source() const { return open_.source.view; }
  [[nodiscard]] const std::vector<Letterbox>& letterboxes() const { return letterboxes_; }

  /// Ends the work, unless `gathering` has, and returns its kernels.
  [[nodiscard]] std::vector<Kernel> finish() &&;

  // What follows is for the steps.

  /// What the steps so far have made, as a dense array that is not packed. A step may change its dtype, layout, alpha
  /// and full scale: they take effect where it is stored.
  [[nodiscard]] View value() const;
  void set_dtype(DType dtype);
  void set_layout(Layout layout);
  void set_alpha(bool straight) { straight_alpha_ = straight; }
  void set_white(double white) { white_ = white; }
  [[nodiscard]] bool is_packed() const { return packed_; }

  /// The coordinate of the value's first element, which is the input's until a step changes that axis.
  [[nodiscard]] std::int64_t min(Axis axis) const { return mins_[axis]; }

  /// One of the pipeline's inputs.
  [[nodiscard]] Operand input(std::int64_t index) const;

  [[nodiscard]] std::int64_t input_count() const { return std::ssize(inputs_); }

  /// Makes the value the RGB of a luma plane and its chroma.
  void decode(Operand luma, Decoding decoding);

  void note(const Letterbox& letterbox) { letterboxes_.push_back(letterbox); }

  /// Starts a core whose result has these extents.
  void begin(Core core, const Extents& extents, bool weights_by_alpha = false);

  void append(PostOp op);

  /// Rounds and saturates the value to its dtype here, rather than only where it is stored.
  void round();

  /// Makes the value lie in memory in its own dtype, for a core that reads its bits.
  void materialize();

  /// Keeps `count` indices from `start` on each spatial axis; `fill` is what lies outside the value.
  void slice(const Extents& start, const Extents& count, std::vector<double> fill);
  void flip(Axis axis);

  /// Makes channel i the value's channel `picks[i]`, for up to four of four.
  void pick_channels(const std::vector<int>& picks);

 private:
  void close(std::string reason);
  void note_step();
  void rearrange_unless(bool is_able);

  std::span<const View> inputs_;
  int first_input_;
  std::vector<Letterbox> letterboxes_;
  bool is_gathered_ = false;
  std::vector<Kernel> closed_;
  Kernel open_;
  std::string step_;
  bool step_is_noted_ = false;

  DType dtype_;
  DType exact_;  ///< A dtype that holds the value as it is now, with no rounding.
  Layout layout_;
  bool packed_;
  bool straight_alpha_;
  double white_;
  Extents mins_;
};

// Each adds one family of built-in steps, and returns false for any other step.
bool add_filter_step(Fusion& fusion, const Arguments& arguments);
bool add_geometry_step(Fusion& fusion, const Arguments& arguments);
bool add_value_step(Fusion& fusion, const Arguments& arguments);
bool add_yuv_step(Fusion& fusion, const Arguments& arguments);

/// How many inputs a `yuv` step takes for each image of a batch.
[[nodiscard]] int yuv_input_count(const Arguments& arguments);

/// A key's list as one value, or one for each of the value's channels. Throws for any other length.
[[nodiscard]] std::vector<double> channel_values(const Fusion& fusion, const Arguments& arguments,
                                                 std::string_view key);

}  // namespace kerncat
