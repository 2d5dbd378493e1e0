#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "kerncat/query.hpp"

namespace kerncat {

/// The numbers are those of shaders/include/kerncat/post_ops.glsl.
enum class PostOpCode : std::uint8_t {
  relu,
  leaky_relu,
  elu,
  clip,
  logistic,
  tanh,
  gelu,
  gelu_tanh,
  swish,
  mish,
  softplus,
  hard_sigmoid,
  hard_swish,
  linear,
  pow,
  abs,
  square,
  sqrt,
  exp,
  log,
  round,
  round_half_up,
  quantize = 24,
  add = 32,
  sub,
  mul,
  div,
  min,
  max,
  eq,
  ne,
  lt,
  le,
  gt,
  ge,
  sum,
  pad,
  set_alpha,  ///< Replaces the fourth channel.
};

/// A box of indices, from `low` up to but not including `high`.
struct Window {
  Extents low{};
  Extents high{};
};

struct PostOp {
  PostOpCode code = PostOpCode::linear;
  double a = 0;
  double b = 0;

  /// The second operand: one value, one for each channel, or a tensor with the result's extents.
  std::vector<double> values;
  std::optional<Operand> tensor;

  DType dtype = DType::f32;  ///< What `quantize` rounds to.
  Window window;             ///< What `pad` leaves alone.
};

/// The elementwise operations between one kernel's core and its store.
class PostOpChain {
 public:
  static constexpr std::size_t max_length = 32;
  static constexpr std::int64_t max_tensors = 3;

  [[nodiscard]] bool empty() const { return ops_.empty(); }
  [[nodiscard]] bool only_pads() const;
  [[nodiscard]] std::int64_t tensor_count() const;
  [[nodiscard]] bool has_room_for(const PostOp& op) const;

  [[nodiscard]] bool pads() const;
  [[nodiscard]] bool sets_alpha() const;
  [[nodiscard]] bool has_channel_values() const;

  void append(PostOp op) { ops_.push_back(std::move(op)); }

  /// Drops a final rounding to `dtype`, which a store of that dtype repeats.
  void leave_rounding_to_store(DType dtype);

  /// Follow the result as it is cut from `start`, flipped, or given other channels. The chain must have no tensors.
  void shift(Axis axis, std::int64_t start);
  void flip(Axis axis, std::int64_t extent);
  void pick_channels(const std::vector<int>& picks);

  [[nodiscard]] std::vector<Operand*> tensors();

  /// What a kernel is specialized for: each operation, and where its second operand is.
  [[nodiscard]] std::vector<std::int64_t> codes() const;

  /// Appends the operations' numbers as post_ops.glsl reads them, and returns where they start.
  std::int32_t append_to(Bytes& bytes) const;

  /// Gives a query whose output is `dst` the chain's table, tensors and facts.
  void attach(Query& query, const View& dst) const;

 private:
  std::vector<PostOp> ops_;
};

}  // namespace kerncat
