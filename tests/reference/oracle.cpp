#include "reference/oracle.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <random>
#include <stdexcept>

#include "reference/field.hpp"

namespace kerncat::reference {
namespace {

constexpr std::int64_t reported_elements = 4;

// IEC 61966-2-1, with light and codes both from 0 to 255. A fourth channel is alpha, which is linear.
double light_of(double code) {
  const double unit = std::clamp(code / 255, 0.0, 1.0);
  return 255 * (unit <= 0.04045 ? unit / 12.92 : std::pow((unit + 0.055) / 1.055, 2.4));
}

double code_of(double light) {
  const double unit = std::clamp(light / 255, 0.0, 1.0);
  return 255 * (unit <= 0.0031308 ? unit * 12.92 : 1.055 * std::pow(unit, 1 / 2.4) - 0.055);
}

bool is_encoded(const Array& array, const Extents& index) { return array.is_srgb && index[Axis::c] < 3; }

/// The device decodes, to within half a code.
Estimate decoded(double code) { return {light_of(code), light_of(code - 0.5), light_of(code + 0.5)}; }

Estimate encoded(const Estimate& light) {
  Estimate code{.value = code_of(light.value), .may_be_nan = light.may_be_nan};
  if (!light.has_numbers()) return code;
  code.allow(code_of(light.low));
  code.allow(code_of(light.high));
  return code.widened(tolerance, 0);
}

Field field_of(const Array& array) {
  const View& view = array.view;
  Field field{.extents = channel_extents(view),
              .dtype = array.is_srgb ? DType::f32 : view.dtype,
              .full_scale = view.white(),
              .straight_alpha = view.straight_alpha};
  for (const Axis axis : all_axes) field.mins[axis] = view.dims[axis].min;
  field.at = [array, dtype = channel_dtype(view.dtype)](const Extents& index) {
    const std::uint32_t bits = load(array, index);
    if (is_encoded(array, index)) return decoded(bits);
    Estimate element = Estimate::in_f32(decode(bits, dtype));
    element.original = {dtype, bits};
    return element;
  };
  return field;
}

Oracle::Bits bits_of(const Array& array) {
  return [&array](const Extents& index) { return load(array, index); };
}

std::string allowed_by(const Estimate& expected) {
  if (expected.original) return fmt::format("the input's bits {:#x}", expected.original->bits);
  if (!expected.has_numbers()) return "NaN";
  return fmt::format("[{:.9g}, {:.9g}]{}", expected.low, expected.high, expected.may_be_nan ? " or NaN" : "");
}

}  // namespace

Oracle::Oracle(const Pipeline& pipeline, const std::vector<Array>& inputs, const std::optional<Array>& held) {
  std::vector<Field> fields(inputs.size());
  std::ranges::transform(inputs, fields.begin(), field_of);
  const std::optional<Field> before = held ? std::optional(field_of(*held)) : std::nullopt;
  Field field = fields.at(0);
  for (const Step& step : pipeline.steps()) {
    Keys keys(step);
    std::optional<Field> next = step.operation == "yuv" ? decoded_yuv(fields, keys) : apply_filter(field, keys);
    if (!next) next = apply_move(field, keys);
    if (!next) next = apply_elementwise(field, keys, fields, before);
    if (!next) keys.unsupported("any keys");
    keys.require_all_read();
    field = std::move(*next);
    // Each step keeps a copy of the one before, which must not be a copy of all before that.
    field.at = [shared = std::make_shared<ByIndex<Estimate>>(std::move(field.at))](const Extents& index) {
      return (*shared)(index);
    };
  }
  extents_ = field.extents;
  dtype_ = field.dtype;
  at_ = std::move(field.at);
}

Verdict Oracle::check(const Array& output) const {
  return check_each(output, bits_of(output), count_of(extents_),
                    [&](std::int64_t number) { return index_of(number, extents_); });
}

Verdict Oracle::check_sample(const Array& output, std::int64_t samples, std::uint64_t seed) const {
  return check_sample(output, bits_of(output), samples, seed);
}

Verdict Oracle::check_sample(const Array& output, const Bits& bits_at, std::int64_t samples, std::uint64_t seed) const {
  std::mt19937_64 random(seed);
  return check_each(output, bits_at, samples, [&](std::int64_t number) {
    Extents index;
    for (const Axis axis : all_axes) {
      const auto length = static_cast<std::uint64_t>(extents_[axis]);
      const bool on_edge = number % 4 == 0 && random() % 4 != 0;
      index[axis] = static_cast<std::int64_t>(on_edge ? random() % 2 * (length - 1) : random() % length);
    }
    return index;
  });
}

Verdict Oracle::check_each(const Array& output, const Bits& bits_at, std::int64_t count,
                           const std::function<Extents(std::int64_t)>& index_at) const {
  if (channel_extents(output.view) != extents_) {
    throw std::invalid_argument(fmt::format("the output is {}, but the reference has the extents (n, c, z, y, x) = {}",
                                            output.view.text(), extents_.values));
  }
  const DType dtype = channel_dtype(output.view.dtype);
  Verdict verdict{.checked = count};
  for (std::int64_t number = 0; number < count; ++number) {
    const Extents index = index_at(number);
    const Estimate unstored = is_encoded(output, index) ? encoded(at_(index)) : at_(index);
    const Estimate expected = unstored.rounded(dtype);
    const std::uint32_t bits = bits_at(index);
    const double got = decode(bits, dtype);
    if (unstored.low == -HUGE_VAL && unstored.high == HUGE_VAL) {
      ++verdict.unbounded;
    } else if (std::isfinite(got - expected.value)) {
      verdict.largest_error = std::max(verdict.largest_error, std::abs(got - expected.value));
    }
    if (expected.original ? bits == expected.original->bits : expected.allows(got)) continue;
    if (++verdict.wrong > reported_elements) continue;
    verdict.first_wrong +=
        fmt::format("(n, c, z, y, x) = {}: got {:.9g} ({:#x}), but the true value {:.9g} allows {}\n", index.values,
                    got, bits, unstored.value, allowed_by(expected));
  }
  return verdict;
}

}  // namespace kerncat::reference
