#include "post_ops.hpp"

#include <algorithm>
#include <array>

#include "kerncat/internal/fail.hpp"
#include "tables.hpp"

namespace kerncat {
namespace {

/// `PostOp` in post_ops.glsl.
struct Record {
  float a, b, scalar;
  std::int32_t channel_values;
  std::array<std::int32_t, 4> low, count;
};

Record record_of(const PostOp& op, std::size_t channel_values) {
  Record record{.a = static_cast<float>(op.a),
                .b = static_cast<float>(op.b),
                .scalar = op.values.empty() ? 0 : static_cast<float>(op.values.front()),
                .channel_values = static_cast<std::int32_t>(channel_values)};
  const auto clamped = [](std::int64_t i) {
    return static_cast<std::int32_t>(std::clamp<std::int64_t>(i, 0, max_extent));
  };
  for (std::size_t i = 0; const Axis axis : {Axis::x, Axis::y, Axis::z}) {
    record.low.at(i) = clamped(op.window.low[axis]);
    record.count.at(i++) = clamped(op.window.high[axis]) - clamped(op.window.low[axis]);
  }
  return record;
}

std::int64_t code_of(const PostOp& op) {
  const int source = op.tensor ? 2 : op.values.size() > 1 ? 1 : 0;
  return static_cast<int>(op.code) + (op.code == PostOpCode::quantize ? static_cast<int>(op.dtype) : 0) + (source << 6);
}

/// `TENSOR_n` in post_ops.glsl.
std::int64_t traits_of(const View& tensor, const View& dst) {
  const bool rows_alike = tensor.lanes() != 0 && tensor.lanes() == dst.lanes() &&
                          tensor.layout.block() == dst.layout.block() &&
                          tensor.element_alignment() == size_of(tensor.dtype);
  const int alignment = rows_alike && tensor.row_alignment() == 16 ? 16 : tensor.element_alignment();
  return static_cast<int>(tensor.dtype) | tensor.layout.block() << 8 | alignment << 16 | (rows_alike ? 1 << 24 : 0);
}

}  // namespace

bool PostOpChain::only_pads() const {
  return std::ranges::all_of(ops_, [](const PostOp& op) { return op.code >= PostOpCode::pad; });
}

std::int64_t PostOpChain::tensor_count() const {
  return std::ranges::count_if(ops_, [](const PostOp& op) { return op.tensor.has_value(); });
}

bool PostOpChain::has_room_for(const PostOp& op) const {
  return ops_.size() < max_length && (!op.tensor || tensor_count() < max_tensors);
}

bool PostOpChain::pads() const { return std::ranges::count(ops_, PostOpCode::pad, &PostOp::code) > 0; }

bool PostOpChain::sets_alpha() const { return std::ranges::count(ops_, PostOpCode::set_alpha, &PostOp::code) > 0; }

bool PostOpChain::has_channel_values() const {
  return std::ranges::any_of(ops_, [](const PostOp& op) { return op.values.size() > 1; });
}

void PostOpChain::leave_rounding_to_store(DType dtype) {
  if (!ops_.empty() && ops_.back().code == PostOpCode::quantize && ops_.back().dtype == dtype) ops_.pop_back();
}

void PostOpChain::shift(Axis axis, std::int64_t start) {
  for (PostOp& op : ops_) {
    op.window.low[axis] -= start;
    op.window.high[axis] -= start;
  }
}

void PostOpChain::flip(Axis axis, std::int64_t extent) {
  for (PostOp& op : ops_) {
    const Window window = op.window;
    op.window.low[axis] = extent - window.high[axis];
    op.window.high[axis] = extent - window.low[axis];
  }
}

void PostOpChain::pick_channels(const std::vector<int>& picks) {
  for (PostOp& op : ops_) {
    if (op.values.size() <= 1) continue;
    std::vector<double> values;
    for (const int pick : picks) values.push_back(op.values.at(pick));
    op.values = std::move(values);
  }
}

std::vector<Operand*> PostOpChain::tensors() {
  std::vector<Operand*> result;
  for (PostOp& op : ops_) {
    if (op.tensor) result.push_back(&*op.tensor);
  }
  return result;
}

std::vector<std::int64_t> PostOpChain::codes() const {
  std::vector<std::int64_t> codes(ops_.size());
  std::ranges::transform(ops_, codes.begin(), code_of);
  return codes;
}

std::int32_t PostOpChain::append_to(Bytes& bytes) const {
  const std::int32_t start = Words(bytes, 0).start();
  Bytes channel_values;
  for (const PostOp& op : ops_) {
    kerncat::append(bytes, record_of(op, ops_.size() * sizeof(Record) + channel_values.size()));
    if (op.values.size() <= 1) continue;
    for (const double value : op.values) kerncat::append(channel_values, static_cast<float>(value));
  }
  bytes.insert(bytes.end(), channel_values.begin(), channel_values.end());
  return start;
}

void PostOpChain::attach(Query& query, const View& dst) const {
  if (ops_.empty()) return;
  std::array<std::int64_t, max_length / 4> codes{};
  int slot = 0;
  for (std::size_t i = 0; i < ops_.size(); ++i) {
    const PostOp& op = ops_[i];
    codes.at(i / 4) |= code_of(op) << i % 4 * 8;
    if (!op.tensor) continue;
    query.facts[fmt::format("post_tensor{}", slot)] = traits_of(op.tensor->view.unpacked(), dst.unpacked());
    query.extras.emplace_back(*op.tensor).name = fmt::format("post_tensor{}", slot++);
  }

  Bytes table;
  append_to(table);
  query.fused.emplace_back("post_ops");
  query.extras.push_back(table_operand("post_ops", DType::s32, std::move(table)));
  query.facts["post_count"] = std::int64_t{std::ssize(ops_)};
  for (std::size_t i = 0; i < codes.size(); ++i) query.facts[fmt::format("post_codes{}", i)] = codes.at(i);
}

}  // namespace kerncat
