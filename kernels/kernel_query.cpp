// The contract between the planner and the built-in descriptors: which operands, tables and facts a query carries.
#include <algorithm>
#include <array>
#include <ranges>

#include "foreign.hpp"
#include "kernel.hpp"
#include "row_stream.hpp"
#include "tables.hpp"

namespace kerncat {
namespace {

constexpr std::array<std::string_view, 4> arithmetic_names{"real", "pillow", "opencv", "copy"};

/// Each `describe` returns whether the core's values stay within the range of the source's dtype.
bool describe(Query& query, const Copy& /*copy*/) {
  query.operation = "copy@1";
  return true;
}

bool describe(Query& query, const Blur& blur) {
  Bytes taps;
  for (const double weight : blur.weights) append(taps, static_cast<float>(weight));
  query.inputs.push_back(table_operand("taps", DType::f32, std::move(taps)));
  const std::int64_t count = std::ssize(blur.weights);
  query.parameters = {{"radius", count / 2}, {"axis", blur.axis}};
  query.facts["symmetric"] = std::int64_t{std::equal(blur.weights.begin(), blur.weights.end(), blur.weights.rbegin())};
  if (blur.is_pass) {
    query.operation = "blur_pass@1";
    query.reductions = {{"blur_tap", "weighted_sum", {count}}};
  } else {
    query.operation = "blur@1";
    query.reductions = {{"blur_tap", "weighted_sum", {blur.axis == "x" ? 1 : count, blur.axis == "y" ? 1 : count}}};
    query.parameters["border"] = blur.border;
    query.facts["fill"] = blur.fill;
  }
  return is_mean(blur.weights) && (blur.border != "constant" || blur.fill == 0);
}

/// 6 or 8 if every four outputs read just that many pixels, two each, at even steps from the first. Else 0.
std::int64_t span_of(const AxisTable& x) {
  if (x.taps != 2 || x.size() % 4 != 0) return 0;
  const std::int64_t span = x.first[3] + 2;
  const auto is_regular = [&](std::int64_t o) { return x.first[o] == o * span / 4; };
  return (span == 6 || span == 8) && std::ranges::all_of(std::views::iota(std::int64_t{0}, x.size()), is_regular) ? span
                                                                                                                  : 0;
}

/// Whether a table interpolates linearly between the centres of all `length` source pixels, at an exact `step`.
bool is_linear(const AxisTable& table, std::int64_t length, double step) {
  const auto is_regular = [&](std::int64_t o) {
    const double position = (static_cast<double>(o) + 0.5) * step - 0.5;
    const double past = std::clamp(position, 0.0, static_cast<double>(length - 1)) - table.first[o];
    return past >= 0 && past <= 1 && table.weights[2 * o] == 1 - past && table.weights[2 * o + 1] == past;
  };
  return table.taps == 2 && static_cast<double>(table.size()) * step == static_cast<double>(length) &&
         std::ranges::all_of(std::views::iota(std::int64_t{0}, table.size()), is_regular);
}

/// The same tables as streams.glsl reads them: in whole steps that stay inside a row, and by source row.
void attach_streams(Query& query, const Resize& resize, const View& source) {
  const std::int64_t width = source.extent(Axis::x);
  const AxisTable& x = resize.tables[Axis::x];
  query.facts["x_overhangs"] = std::int64_t{pitch_of(x) > width};
  query.facts["x_span"] = span_of(x);
  Bytes steps;
  append_steps(steps, x, resize.arithmetic, pitch_of(x), width);
  query.extras.push_back(table_operand("x_steps", DType::s32, std::move(steps)));

  const RowStream stream(resize.tables[Axis::y]);
  query.facts["y_live"] = std::int64_t{stream.live()};
  Bytes turns;
  stream.append_to(turns, stream.live(), resize.arithmetic);
  query.extras.push_back(table_operand("y_stream", DType::s32, std::move(turns)));
  if (query.facts.contains("yuv")) {
    const auto is_even = [](std::int64_t index) { return index % 2 == 0; };
    query.facts["starts_even"] = std::int64_t{stream.starts_even() && std::ranges::all_of(x.first, is_even) &&
                                              is_even(width) && is_even(source.extent(Axis::y))};
  }

  if (resize.tables[Axis::y].taps <= 2) return;
  Bytes bands;
  append_bands(bands, resize.tables[Axis::y], resize.arithmetic);
  query.extras.push_back(table_operand("y_bands", DType::s32, std::move(bands)));
}

bool describe(Query& query, const Resize& resize) {
  const auto& tables = resize.tables;
  attach_table(query, "x", tables[Axis::x], resize.arithmetic);
  attach_table(query, "y", tables[Axis::y], resize.arithmetic);
  const bool is_exact = rounds_to_bytes(resize.arithmetic);
  const View& source = query.inputs.front().view;
  if (resize.arithmetic != Arithmetic::copy) attach_streams(query, resize, source);
  if (tables[Axis::z].first != AxisTable::identity(source.extent(Axis::z), resize.arithmetic).first ||
      tables[Axis::z].taps > 1) {
    attach_table(query, "z", tables[Axis::z], is_exact ? Arithmetic::copy : resize.arithmetic);
  }
  query.facts["one_axis"] = std::int64_t{is_identity(tables[Axis::x], source.extent(Axis::x), resize.arithmetic) ||
                                         is_identity(tables[Axis::y], source.extent(Axis::y), resize.arithmetic)};

  for (const double step : {0.5, 1.5}) {
    const auto has_step = [&](Axis axis) { return is_linear(tables[axis], source.extent(axis), step); };
    if (has_step(Axis::x) && has_step(Axis::y)) query.facts["linear_step"] = step;
  }

  query.operation = resize.is_bilinear ? "resize_bilinear@1" : "resize@1";
  if (!resize.is_bilinear) {
    query.parameters["arithmetic"] = std::string(arithmetic_names.at(static_cast<std::size_t>(resize.arithmetic)));
    query.reductions = {
        {"resize_tap", "weighted_sum", {tables[Axis::z].taps, tables[Axis::y].taps, tables[Axis::x].taps}}};
  }
  if (resize.vertical_first) query.fused.emplace_back("vertical_first");
  return resize.keeps_range();
}

bool describe(Query& query, const Shuffle& shuffle) {
  query.operation = shuffle.operation + "@1";
  query.parameters = {{"block", shuffle.block}, {"order", shuffle.order}};
  query.facts["unit"] = std::int64_t{shuffle.packed ? 4 : 1};
  return true;
}

bool describe(Query& query, const Foreign& foreign) {
  describe_foreign(query, foreign);
  return false;
}

/// Makes a copy's rows as long as they can be, by joining axes that follow on from them in both views.
void join_rows(View& src, View& dst, const PostOpChain& chain) {
  if (src.lanes() == 0 || dst.lanes() == 0 || src.is_image() || dst.is_image()) return;
  const bool are_alike = src.lanes() == dst.lanes() && src.layout.block() == dst.layout.block();
  if (!are_alike && dst.lanes() > 1) return;  // The kernel for that shares its work between rows.
  for (const Axis axis : {Axis::y, Axis::z, Axis::c, Axis::n}) {
    const auto follows_on = [&](const View& view) {
      return view.stride(axis) == view.extent(Axis::x) * view.lanes() * size_of(view.dtype);
    };
    const bool channels_stay = axis == Axis::c && (src.lanes() > 1 || chain.has_channel_values() || chain.sets_alpha());
    if (channels_stay || !follows_on(src) || !follows_on(dst)) continue;
    if (src.extent(axis) > max_extent / src.extent(Axis::x) / src.lanes()) return;
    for (View* view : {&src, &dst}) {
      const Dimension row{.extent = view->extent(Axis::x) * view->extent(axis),
                          .stride = view->lanes() * size_of(view->dtype)};
      view->layout = view->layout.with(Axis::x);
      view->dims[Axis::x] = row;
      view->dims[axis] = {};
      if (axis == Axis::c) view->straight_alpha = false;
    }
  }

  // Rows that did not join become slices, which leaves each pixel's many channels a column with no gaps.
  if (src.lanes() > 4 && dst.lanes() == 1 && src.extent(Axis::z) == 1 && src.extent(Axis::y) > 1) {
    for (View* view : {&src, &dst}) *view = view->transposed(Axis::y, Axis::z);
  }
}

/// Whether a blur along x had better go down the rows of `by_pixel_rows`, since its window is too wide for a tile.
bool goes_by_pixel_rows(const Kernel& kernel, const View& src, const View& dst) {
  constexpr std::int64_t widest_window = 256;
  const auto* blur = std::get_if<Blur>(&kernel.core);
  if (blur == nullptr || blur->axis != "x" || std::ssize(blur->weights) * src.lanes() <= widest_window) return false;
  const PostOpChain& chain = kernel.chain;
  const int block = src.layout.block();
  return src.lanes() >= long_pixel && src.lanes() == dst.lanes() && block == dst.layout.block() &&
         src.extent(Axis::c) % block == 0 && src.extent(Axis::z) == 1 && !chain.pads() && chain.tensor_count() == 0 &&
         !chain.has_channel_values();
}

/// The same elements, with each pixel's lanes as a row and each row as a slice. What went across now goes down.
View by_pixel_rows(const View& view) {
  View turned{.dtype = view.dtype, .layout = Layout::ncdhw, .dims = view.dims, .offset = view.offset};
  turned.dims[Axis::c] = {.extent = view.extent(Axis::c) / view.lanes(), .stride = view.stride(Axis::c)};
  if (turned.extent(Axis::c) == 1) turned.dims[Axis::c] = {};
  turned.dims[Axis::z] = view.dims[Axis::y];
  turned.dims[Axis::y] = view.dims[Axis::x];
  turned.dims[Axis::x] = {.extent = view.lanes(), .stride = size_of(view.dtype)};
  return turned;
}

}  // namespace

Query query_of(const Kernel& kernel, Operand src, Operand dst) {
  const DType from = kernel.source.view.unpacked().dtype;
  const DType to = dst.view.unpacked().dtype;
  PostOpChain chain = kernel.chain;
  chain.leave_rounding_to_store(to);
  if (kernel.is<Copy>() && !chain.pads() && chain.tensor_count() == 0 && kernel.channels.empty()) {
    src.view = src.view.unpacked();
    dst.view = dst.view.unpacked();
    join_rows(src.view, dst.view, chain);
  }

  std::optional<Core> turned_core;
  if (goes_by_pixel_rows(kernel, src.view.unpacked(), dst.view.unpacked())) {
    src.view = by_pixel_rows(src.view.unpacked());
    dst.view = by_pixel_rows(dst.view.unpacked());
    std::get<Blur>(turned_core.emplace(kernel.core)).axis = "y";
  }

  Query query{.inputs = {src}, .outputs = {dst}};
  query.inputs.front().name = "src";
  query.outputs.front().name = "dst";
  if (const auto& decoding = kernel.decoding) {
    query.extras = {decoding->chroma[0], decoding->chroma[1], decoding->colour_matrix};
    query.facts["yuv"] = std::int64_t{(decoding->interpolates ? 2 : 1) + (decoding->has_pairs() ? 4 : 0)};
    query.fused.emplace_back("yuv");
  }
  const Core& core = turned_core ? *turned_core : kernel.core;
  const bool keeps_range = std::visit([&](const auto& each) { return describe(query, each); }, core);
  chain.attach(query, dst.view);

  const bool uses_alpha = kernel.premultiplies || kernel.restores;
  if (uses_alpha) query.fused.emplace_back("alpha");
  query.facts["alpha"] = std::int64_t{(kernel.premultiplies ? 1 : 0) | (kernel.restores ? 2 : 0)};
  query.facts["verbatim"] = std::int64_t{kernel.only_moves() && !uses_alpha && from == to && chain.only_pads()};
  query.facts["in_range"] =
      std::int64_t{keeps_range && !uses_alpha && chain.empty() && from == to && (to == DType::u8 || to == DType::u16)};
  for (const Axis axis : {Axis::z, Axis::y, Axis::x}) {
    if (kernel.origin[axis] != 0) query.facts[std::string("origin_") + letter_of(axis)] = kernel.origin[axis];
  }
  const bool is_whole =
      kernel.origin == Extents{} && kernel.result.element_count() == kernel.source.view.unpacked().element_count();
  if ((kernel.is<Shuffle>() && !is_whole) || (kernel.is<Copy>() && chain.pads())) query.fused.emplace_back("window");

  const View turned = query.inputs.front().view.unpacked().widened().transposed(Axis::x, Axis::y);
  query.facts["column_lanes"] = turned.lanes();
  query.facts["column_alignment"] = std::int64_t{turned.row_alignment()};

  std::int64_t swizzle = 0;
  for (const int channel : kernel.channels | std::views::reverse) swizzle = swizzle << 4 | (8 + channel);
  query.facts["swizzle"] = swizzle;
  if (swizzle != 0) query.fused.emplace_back("swizzle");
  return query;
}

}  // namespace kerncat
