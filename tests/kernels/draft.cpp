#include "kernels/draft.hpp"

#include <algorithm>
#include <array>

namespace kerncat::test {
namespace {

constexpr std::array size_axes{Axis::x, Axis::y, Axis::z};

std::int64_t scaled(std::int64_t length, double scale) {
  return std::max<std::int64_t>(std::llround(static_cast<double>(length) * scale), 1);
}

void add_shuffle(Draft& draft, Random& random) {
  const auto [batch, channels, depth, height, width] = draft.extents().values;
  const std::int64_t block = random.pick({2, 2, 3});
  if (channels % (block * block * (draft.dtype() == DType::u32 ? 4 : 1)) == 0) {
    draft.shuffle("depth_to_space", block);
  } else if (width % block == 0 && height % block == 0) {
    draft.shuffle("space_to_depth", block);
  } else {
    draft.rearrange();
  }
}

void add_any_step(Draft& draft, Random& random, bool may_shuffle) {
  const auto scale = [&] { return random.pick({1.0, random.real(0.15, 1), random.real(0.5, 2)}); };
  switch (random.between(0, 11)) {
    case 0: return draft.blur(random.pick({"blur", "box", "blur_pass"}), random.one_in(4) ? 40 : 6);
    case 1: return draft.resize(random.pick({"resize", "resize_bilinear"}), {scale(), scale()});
    case 2: return draft.resize("resize", {scale(), scale(), draft.extents()[Axis::z] > 1 ? scale() : 1});
    case 3: return may_shuffle ? add_shuffle(draft, random) : draft.rearrange();
    case 4:
    case 5: return draft.post_op();
    case 6: return random.one_in(2) ? draft.activation() : draft.normalize();
    case 7: return draft.convert();
    default: return draft.rearrange();
  }
}

}  // namespace

DType random_dtype(std::int64_t channels, Random& random) {
  const DType dtype = random.pick(all_dtypes);
  return dtype == DType::u32 && channels % 4 != 0 ? DType::u8 : dtype;
}

Draft::Draft(const Form& form, const Extents& extents, Random& kind, Random& size)
    : kind_(kind), size_(size), extents_(extents), dtype_(form.dtype) {
  View& input = job_.inputs.emplace_back(view_of(form, extents, size_));
  input.straight_alpha = (extents[Axis::c] == 2 || extents[Axis::c] == 4) && kind_.one_in(2);
  for (const Axis axis : size_axes) {
    if (size_.one_in(2)) input.dims[axis].min = mins_[axis] = size_.between(-1000, 1000);
  }
}

void Draft::add(const std::string& operation, Values keys) { job_.steps.then(Step{operation, std::move(keys)}); }

bool Draft::takes_tool_bits() {
  has_tool_bits_ = allows_tool_bits_ && reference::channel_dtype(dtype_) == DType::u8 && kind_.one_in(3);
  return has_tool_bits_;
}

std::vector<double> Draft::channel_values(double low, double high) {
  std::vector<double> values(kind_.one_in(3) ? 1 : extents_[Axis::c]);
  std::ranges::generate(values, [&] { return kind_.decimal(low, high); });
  return values;
}

void Draft::blur(const std::string& operation, std::int64_t max_radius) {
  const std::int64_t radius = kind_.between(kind_.one_in(16) ? 0 : 1, kind_.one_in(3) ? max_radius : 4);
  Values keys{{"radius", radius}};
  if (operation == "blur_pass") {
    keys["axis"] = kind_.pick({"x", "y"});
    std::vector<double> taps(2 * radius + 1);
    std::ranges::generate(taps, [&] { return size_.decimal(-1, 3) / static_cast<double>(taps.size()); });
    if (kind_.one_in(2)) keys["taps"] = taps;
  } else {
    keys["axis"] = kind_.pick({"xy", "xy", "xy", "x", "y"});
    keys["border"] = kind_.pick({"reflect101", "reflect", "replicate", "wrap", "constant"});
    if (kind_.one_in(2)) keys["fill"] = kind_.decimal(0, 3);
    if (operation == "blur") keys["sigma"] = size_.decimal(0.3, 1) * static_cast<double>(radius);
    if (operation == "blur" && takes_tool_bits()) keys = {{"radius", radius}, {"like", "opencv"}};
  }
  add(operation, keys);
}

void Draft::resize(const std::string& operation, const std::vector<double>& scales) {
  std::vector<double> size;
  for (const double scale : scales) {
    const Axis axis = size_axes.at(size.size());
    const std::int64_t length = scaled(extents_[axis], scale);
    if (length != extents_[axis]) mins_[axis] = 0;
    size.push_back(static_cast<double>(extents_[axis] = length));
  }
  Values keys{{"size", size}};
  if (operation == "resize_bilinear") return add(operation, keys);
  if (scales.size() < 3 && takes_tool_bits()) {
    const bool is_pillow = kind_.one_in(2);
    keys["like"] = is_pillow ? "pillow" : "opencv";
    keys["filter"] = is_pillow ? kind_.pick({"linear", "cubic", "lanczos", "box"}) : "linear";
  } else if (kind_.one_in(3)) {
    const bool is_torch = !kind_.one_in(4);
    keys["like"] = is_torch ? "torch" : "onednn";
    keys["filter"] = is_torch ? kind_.pick({"linear", "cubic"}) : "linear";
  } else {
    keys["filter"] = kind_.pick({"nearest", "linear", "cubic", "lanczos", "area", "box", "hamming"});
  }
  add(operation, keys);
}

void Draft::shuffle(const std::string& operation, std::int64_t block) {
  const bool widens = operation == "depth_to_space";
  extents_[Axis::c] = widens ? extents_[Axis::c] / (block * block) : extents_[Axis::c] * block * block;
  for (const Axis axis : {Axis::x, Axis::y}) {
    extents_[axis] = widens ? extents_[axis] * block : extents_[axis] / block;
    if (block > 1) mins_[axis] = 0;
  }
  add(operation, {{"block", block}, {"order", kind_.pick({"dcr", "crd"})}});
}

void Draft::window(bool is_pad) {
  const bool has_fill = is_pad || kind_.one_in(2);
  const bool is_centred = kind_.one_in(4);
  Values keys;
  if (has_fill) keys["fill"] = kind_.one_in(2) ? channel_values(0, 100) : std::vector{7.0};
  std::vector<double> size;
  for (const Axis axis : size_axes) {
    if (axis == Axis::z && extents_[axis] == 1) break;
    const std::int64_t length = extents_[axis];
    const std::int64_t margin = has_fill ? (axis == Axis::z ? 1 : 5) : 0;
    const std::int64_t start = size_.between(-margin, is_pad ? 0 : length / 4);
    const std::int64_t end = size_.between(is_pad ? length : length - length / 4, length + margin);
    const std::string key(1, "xyz"[size.size()]);
    if (!is_centred) keys[key] = is_pad ? -start : start + mins_[axis];
    if (end - start != length || (start != 0 && !is_centred)) mins_[axis] = 0;
    size.push_back(static_cast<double>(extents_[axis] = end - start));
  }
  keys["size"] = size;
  add(is_pad ? "pad" : "crop", keys);
}

void Draft::pick_channels() {
  const std::string order = dtype_ == DType::u32 ? "bgra" : kind_.pick({"rgb", "bgr", "rgba", "bgra"});
  extents_[Axis::c] = std::ssize(order);
  add("convert", {{"channels", order}, {"dtype", std::string(name_of(dtype_))}});
}

void Draft::rearrange() {
  const std::int64_t choice = kind_.between(0, extents_[Axis::c] <= 4 ? 3 : 2);
  if (choice < 2) window(choice == 0);
  if (choice == 2) add("flip", {{"axis", kind_.pick({"x", "y", "xy", "z"})}});
  if (choice == 3) pick_channels();
}

void Draft::tensor_operand(const std::string& operation) {
  Extents extents = extents_;
  const bool broadcasts = kind_.one_in(2);
  for (const Axis axis : all_axes) extents[axis] = broadcasts && kind_.one_in(2) ? 1 : extents[axis];
  const DType dtype = kind_.one_in(2) ? DType::f32 : random_dtype(extents[Axis::c], kind_);
  Form form = random_form(dtype == DType::u16 || dtype == DType::s32 ? DType::f16 : dtype, kind_, true);
  if (kind_.one_in(2)) form.layout = job_.inputs.front().layout;
  add(operation, {{"input", std::int64_t{std::ssize(job_.inputs)}}});
  job_.inputs.push_back(view_of(form, extents, size_));
}

void Draft::post_op() {
  switch (kind_.between(0, 5)) {
    case 0: return add(kind_.pick({"relu", "leaky_relu", "abs", "hard_swish"}));
    case 1: return add("linear", {{"alpha", kind_.decimal(0.5, 1.5)}, {"beta", kind_.decimal(-2, 2)}});
    case 2: return add("mul", {{"value", channel_values(0.5, 1.5)}});
    case 3: {
      const std::string operation = kind_.pick({"add", "sub", "max"});
      return add(operation, {{"value", channel_values(-3, 3)}});
    }
    default: return tensor_operand(kind_.pick({"add", "sub", "max"}));
  }
}

void Draft::activation() {
  add(kind_.pick({"elu", "bounded_relu", "logistic", "tanh", "gelu", "gelu_tanh", "swish", "mish", "softplus",
                  "hard_sigmoid", "round"}));
}

void Draft::normalize() {
  add("normalize", {{"mean", channel_values(0.3, 0.6)}, {"std", channel_values(0.2, 0.3)}});
  dtype_ = DType::f32;
}

void Draft::convert() {
  const DType from = std::exchange(dtype_, random_dtype(extents_[Axis::c], kind_));
  Values keys{{"dtype", std::string(name_of(dtype_))}};
  if (kind_.one_in(2)) keys["layout"] = kind_.pick(layout_names);
  if (kind_.one_in(3)) keys["scale"] = kind_.decimal(0.5, 20);
  if (from == DType::u16) keys["scale"] = 1.0 / 257;
  add("convert", keys);
}

void Draft::sum() { add("sum", {{"scale", kind_.decimal(-0.5, 0.5)}, {"zero_point", kind_.decimal(0, 9)}}); }

Job Draft::finish(const Form& output) {
  job_.output = view_of(output, extents_, size_);
  return job_;
}

Job random_job(Random& random, bool survives_f32) {
  const Extents extents{{random.pick({1, 1, 2}), random.pick({1, 2, 3, 3, 4, 4, 9, 16}), random.pick({1, 1, 1, 3}),
                         random.pick({1, 6, 12, 17}), random.pick({1, 6, 18, 23, 48})}};
  Draft draft(random_form(random_dtype(extents[Axis::c], random), random, true), extents, random, random);
  for (std::int64_t count = random.between(2, 6); count > 0; --count) {
    add_any_step(draft, random, !survives_f32 || draft.dtype() != DType::u32);
  }
  if (!survives_f32 && random.one_in(6)) draft.sum();
  const DType dtype = random.one_in(2) ? draft.dtype() : random_dtype(draft.extents()[Axis::c], random);
  return draft.finish(random_form(dtype, random, false));
}

}  // namespace kerncat::test
