#include "kerncat/internal/numpy.hpp"

#include <algorithm>
#include <array>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/integer.hpp"

namespace kerncat::numpy {
namespace {

struct TypeCode {
  std::string_view code;
  DType dtype;
};

constexpr std::array<TypeCode, 7> type_codes{{
    {"u1", DType::u8},
    {"i1", DType::s8},
    {"u2", DType::u16},
    {"i4", DType::s32},
    {"f2", DType::f16},
    {"f4", DType::f32},
    {"u4", DType::u32},
}};

}  // namespace

std::optional<DType> dtype_of(std::string_view code) {
  const auto type = std::ranges::find(type_codes, code, &TypeCode::code);
  return type != type_codes.end() ? std::optional(type->dtype) : std::nullopt;
}

std::string_view code_of(DType dtype) {
  const auto type = std::ranges::find(type_codes, dtype, &TypeCode::dtype);
  if (type == type_codes.end()) {
    refuse("NumPy has no {}: end the steps with convert:dtype=f32, which keeps every value", name_of(dtype));
  }
  return type->code;
}

Layout default_layout(std::span<const std::int64_t> shape, std::string_view option) {
  constexpr std::array by_rank{Layout::w, Layout::hw, Layout::hwc, Layout::nchw, Layout::ncdhw};
  if (shape.empty() || shape.size() > by_rank.size()) {
    refuse("an array has 1 to 5 axes, and one more if its layout is given and blocked; got {}", shape.size());
  }
  const Layout layout = by_rank.at(shape.size() - 1);
  const bool maybe_chw = shape.size() == 3 && shape.front() <= 4 && shape.back() > 4;
  const bool maybe_nhwc = shape.size() == 4 && (shape.back() == 3 || shape.back() == 4);
  if (maybe_chw || maybe_nhwc) {
    refuse("shape {} could be {} or {}, so its layout must be given ({})", fmt::join(shape, "x"),
           maybe_chw ? "chw" : "nhwc", layout.name(), option);
  }
  return layout;
}

View view_of(DType dtype, Layout layout, std::span<const std::int64_t> shape) {
  const auto axes = layout.axes();
  const int block = layout.block();
  const std::size_t rank = axes.size() + (block > 1 ? 1 : 0);
  if (shape.size() != rank || (block > 1 && shape.back() != block)) {
    refuse("layout {} takes {} extents{}, but the shape is {}", layout.name(), rank,
           block > 1 ? fmt::format(" that end in {}", block) : "", fmt::join(shape, "x"));
  }
  Extents extents{{1, 1, 1, 1, 1}};
  for (std::size_t i = 0; i < axes.size(); ++i) extents[axes[i]] = shape[i] * (axes[i] == Axis::c ? block : 1);
  return View::with_extents(dtype, layout, extents);
}

std::vector<std::int64_t> shape_of(const View& view) {
  const int block = view.layout.block();
  std::vector<std::int64_t> shape;
  for (const Axis axis : view.layout.axes()) shape.push_back(ceil_div(view.extent(axis), axis == Axis::c ? block : 1));
  if (block > 1) shape.push_back(block);
  return shape;
}

}  // namespace kerncat::numpy
