#include "fusion.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "foreign.hpp"
#include "kerncat/internal/fail.hpp"

namespace kerncat {
namespace {

constexpr std::array spatial{Axis::z, Axis::y, Axis::x};

/// Whether every value of `narrow` is one of `wide`, as far as f32 arithmetic can tell.
bool holds(DType wide, DType narrow) {
  const bool is_byte = narrow == DType::u8 || narrow == DType::s8;
  return wide == narrow || wide == DType::f32 || (is_byte && is_floating(wide)) ||
         (wide == DType::s32 && !is_floating(narrow)) || (wide == DType::u16 && narrow == DType::u8);
}

/// Whether `dtype` holds a number with no rounding. Tiny f16 values are left out.
bool holds(DType dtype, double value) {
  const auto is_whole = [&](double low, double high) { return value == std::clamp(std::trunc(value), low, high); };
  const auto has_digits = [&](int digits) {
    int exponent = 0;
    const double scaled = std::ldexp(std::frexp(value, &exponent), digits);
    return scaled == std::trunc(scaled);
  };
  switch (dtype) {
    case DType::s8: return is_whole(-128, 127);
    case DType::u16: return is_whole(0, 65535);
    case DType::s32: return is_whole(-0x1p31, 0x1p31 - 1);
    case DType::f16: return value == 0 || (has_digits(11) && std::abs(value) >= 0x1p-14 && std::abs(value) < 0x1p16);
    case DType::bf16: return has_digits(8);
    case DType::f32: return true;
    default: return is_whole(0, 255);
  }
}

}  // namespace

Fusion::Fusion(std::span<const View> inputs, int first)
    : inputs_(inputs),
      first_input_(first),
      dtype_(inputs.front().unpacked().dtype),
      exact_(dtype_),
      layout_(inputs.front().layout),
      packed_(inputs.front().dtype == DType::u32),
      straight_alpha_(inputs.front().straight_alpha),
      white_(inputs.front().white()) {
  const View source = inputs.front().unpacked();
  open_.source = input(0);
  open_.result = View::with_extents(dtype_, source.layout, source.extents());
  for (const Axis axis : all_axes) mins_[axis] = inputs.front().dims[axis].min;
}

void Fusion::add(const Operation& operation, const Arguments& arguments) {
  step_ = operation.name;
  step_is_noted_ = false;
  if (!add_filter_step(*this, arguments) && !add_geometry_step(*this, arguments) && !add_value_step(*this, arguments) &&
      !add_yuv_step(*this, arguments)) {
    add_foreign_step(*this, operation, arguments);
  }
  note_step();
}

View Fusion::value() const {
  View view = View::with_extents(dtype_, layout_, open_.result.extents());
  view.straight_alpha = straight_alpha_;
  view.full_scale = white_ == full_scale_of(dtype_) ? 0 : white_;
  return view;
}

void Fusion::set_dtype(DType dtype) {
  packed_ = dtype == DType::u32;
  dtype_ = packed_ ? DType::u8 : dtype;
}

void Fusion::set_layout(Layout layout) { layout_ = layout; }

Operand Fusion::input(std::int64_t index) const {
  if (index >= std::ssize(inputs_)) {
    refuse("{} needs input {}, but the pipeline has only {}, counting from 0", step_, index, inputs_.size());
  }
  return {.view = inputs_[index], .buffer = first_input_buffer + first_input_ + static_cast<int>(index)};
}

void Fusion::note_step() {
  if (!step_is_noted_ && !step_.empty()) open_.steps.push_back(step_);
  step_is_noted_ = true;
}

void Fusion::close(std::string reason) {
  const DType dtype = open_.is<Foreign>() && open_.chain.empty() ? std::get<Foreign>(open_.core).output_dtype : exact_;
  open_.result = View::with_extents(dtype, layout_, open_.result.extents());
  closed_.push_back(std::move(open_));
  open_ = kernel_after(closed_.back(), std::move(reason));
  exact_ = dtype;
  step_is_noted_ = false;
}

void Fusion::decode(Operand luma, Decoding decoding) {
  Resize whole{.is_window = true};
  for (const Axis axis : spatial) whole.tables[axis] = AxisTable::identity(luma.view.extent(axis), Arithmetic::real);
  Extents extents = luma.view.extents();
  extents[Axis::c] = 3;
  open_ = {.source = std::move(luma),
           .decoding = std::move(decoding),
           .core = std::move(whole),
           .result = View::with_extents(dtype_, layout_, extents)};
  exact_ = DType::f32;
  white_ = full_scale_of(dtype_);
}

void Fusion::begin(Core core, const Extents& extents, bool weights_by_alpha) {
  auto* resize = std::get_if<Resize>(&core);
  const bool makes_bytes = resize != nullptr && rounds_to_bytes(resize->arithmetic);
  const bool picks_channels = resize != nullptr && !weights_by_alpha;
  const bool folds = picks_channels && open_.can_fold(*resize);
  if (makes_bytes && !folds) materialize();
  if (folds) {
    *resize = open_.folded(std::move(*resize));
  } else if (!open_.is_view() || (!open_.channels.empty() && !picks_channels)) {
    close(fmt::format("{} needs the result before it in memory", step_));
  }
  for (const Axis axis : all_axes) {
    if (extents[axis] != open_.result.extent(axis)) mins_[axis] = 0;
  }
  open_.core = std::move(core);
  open_.premultiplies = open_.restores = weights_by_alpha;
  open_.result = View::with_extents(dtype_, open_.result.layout, extents);
  if (!open_.only_moves()) exact_ = makes_bytes ? DType::u8 : DType::f32;
  note_step();
}

void Fusion::append(PostOp op) {
  if (!open_.chain.has_room_for(op)) {
    close(fmt::format("a kernel takes {} post-ops, {} of them with tensors", PostOpChain::max_length,
                      PostOpChain::max_tensors));
  }
  const auto is_exact = [&](double value) { return holds(exact_, value); };
  const bool keeps_dtype = op.code >= PostOpCode::pad && std::ranges::all_of(op.values, is_exact);
  if (!keeps_dtype) exact_ = op.code == PostOpCode::quantize ? op.dtype : DType::f32;
  open_.chain.append(std::move(op));
  note_step();
}

void Fusion::round() {
  if (!holds(dtype_, exact_)) append({.code = PostOpCode::quantize, .dtype = dtype_});
}

void Fusion::materialize() {
  if (open_.is_view() && open_.source.view.unpacked().dtype == dtype_) return;
  exact_ = dtype_;
  close(fmt::format("{} reads its input as {}", step_, name_of(dtype_)));
}

void Fusion::rearrange_unless(bool is_able) {
  if (!is_able) close(fmt::format("the kernel before {} cannot rearrange its result that way", step_));
  note_step();
}

void Fusion::slice(const Extents& start, const Extents& count, std::vector<double> fill) {
  PostOp pad{.code = PostOpCode::pad, .values = std::move(fill)};
  bool leaves_value = false;
  for (const Axis axis : spatial) {
    pad.window.low[axis] = -start[axis];
    pad.window.high[axis] = open_.result.extent(axis) - start[axis];
    leaves_value = leaves_value || start[axis] < 0 || count[axis] > pad.window.high[axis];
  }
  if (start == Extents{} && count == open_.result.extents()) return;
  rearrange_unless(open_.can_slice() && (!leaves_value || open_.chain.has_room_for(pad)));
  // A resize whose result is read as it lies need not compute what is cut off.
  const bool cuts_earlier = !closed_.empty() && closed_.back().is<Resize>() && closed_.back().can_slice() &&
                            open_.copies_all() && open_.source.view == closed_.back().result;
  for (const Axis axis : spatial) {
    if (start[axis] != 0 || count[axis] != open_.result.extent(axis)) mins_[axis] = 0;
    if (cuts_earlier) {
      closed_.back().slice(axis, start[axis], count[axis]);
      open_.source.view = closed_.back().result;
      open_.chain.shift(axis, start[axis]);
      open_.set_extent(axis, count[axis]);
    } else {
      open_.slice(axis, start[axis], count[axis]);
    }
  }
  if (leaves_value) append(std::move(pad));
}

void Fusion::flip(Axis axis) {
  if (open_.result.extent(axis) == 1) return;
  rearrange_unless(open_.can_flip());
  open_.flip(axis);
}

void Fusion::pick_channels(const std::vector<int>& picks) {
  rearrange_unless(open_.can_pick_channels());
  open_.pick_channels(picks);
}

void Fusion::rescale(DType dtype, double white) {
  if (white != white_) append({.code = PostOpCode::mul, .values = {white / white_}});
  set_dtype(dtype);
  white_ = white;
}

View Fusion::outcome() const {
  View made = value();
  if (packed_) {
    Extents extents = made.extents();
    if (extents[Axis::c] % 4 != 0) refuse("packed RGBA8 takes four channels to an element, got {}", extents[Axis::c]);
    extents[Axis::c] /= 4;
    made = {.dtype = DType::u32, .straight_alpha = made.straight_alpha, .full_scale = made.full_scale};
    const View shape = View::with_extents(DType::u32, layout_.blocked_by(1), extents);
    made.layout = shape.layout;
    made.dims = shape.dims;
  }
  for (const Axis axis : all_axes) made.dims[axis].min = made.layout.has(axis) ? mins_[axis] : 0;
  return made;
}

Fusion Fusion::gathering(std::span<Fusion> images) {
  for (Fusion& image : images) {
    image.close("the next step takes the images together, once they lie in one array");
    image.is_gathered_ = true;
  }
  Fusion all = images.front();
  if (std::ranges::count(images, all.exact_, &Fusion::exact_) != std::ssize(images)) all.exact_ = DType::f32;
  all.straight_alpha_ = std::ranges::all_of(images, &Fusion::straight_alpha_);
  all.layout_ = all.layout_.with(Axis::n);
  Extents extents = all.open_.result.extents();
  extents[Axis::n] = std::ssize(images);
  all.open_.source.view = all.open_.result = View::with_extents(all.exact_, all.layout_, extents);
  all.closed_.clear();
  all.letterboxes_.clear();
  all.is_gathered_ = false;
  return all;
}

std::vector<Kernel> Fusion::finish() && {
  if (!is_gathered_) closed_.push_back(std::move(open_));
  return std::move(closed_);
}

std::vector<double> channel_values(const Fusion& fusion, const Arguments& arguments, std::string_view key) {
  const std::vector<double>& values = arguments.list(key);
  const std::int64_t channels = fusion.value().extent(Axis::c);
  if (values.size() != 1 && std::ssize(values) != channels) {
    refuse("{}: {} takes one value, or one for each of the {} channels, got {}", arguments.operation(), key, channels,
           values.size());
  }
  return values;
}

}  // namespace kerncat
