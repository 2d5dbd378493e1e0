#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kerncat/catalog.hpp"
#include "kerncat/program.hpp"
#include "kernel.hpp"

namespace kerncat {

/// Folds steps into kernels. Each step joins the open kernel if it can, and else closes it and starts the next.
class Fusion {
 public:
  explicit Fusion(std::span<const View> inputs);

  void add(const Operation& operation, const Arguments& arguments);

  /// The kernels, and the array that they make, which `output` replaces if it is given.
  struct Result {
    std::vector<Kernel> kernels;
    View output;
  };
  [[nodiscard]] Result finish(const std::optional<View>& output) &&;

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

/// A key's list as one value, or one for each of the value's channels. Throws for any other length.
[[nodiscard]] std::vector<double> channel_values(const Fusion& fusion, const Arguments& arguments,
                                                 std::string_view key);

[[nodiscard]] Fusion::Result fuse(const Catalog& catalog, const Pipeline& pipeline, const Signature& signature);

}  // namespace kerncat
