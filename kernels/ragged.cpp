// Many images' kernels as one query, which shaders/include/kerncat/ragged.glsl takes apart again.
#include "ragged.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "kerncat/internal/specialization.hpp"
#include "resampling_table.hpp"
#include "tables.hpp"

namespace kerncat {
namespace {

/// Images past these run alone, so that one image can stand for the rest when a descriptor checks its limits.
constexpr std::int64_t max_length = std::int64_t{1} << 20;
constexpr std::int64_t max_stride = std::int64_t{1} << 30;

/// Longer windows are left to the general kernel, and would take the other images there with them.
constexpr std::int64_t max_short_window = 64;

/// `Image` in ragged.glsl.
struct Image {
  std::array<ViewField, 3> planes;
  std::int32_t n, post_ops, x_table, y_table;
  std::int32_t x_taps, x_pitch, y_taps, y_pitch;
};

static_assert(sizeof(Image) == 224);

/// What a ragged dispatch is specialized for.
struct Traits {
  DType dtype;
  std::int64_t channels;
  std::vector<int> picks;
  std::int64_t lanes;
  int block;
  int alignment;
  bool has_chroma_pairs;
  bool weights_by_alpha;
  Arithmetic arithmetic;
  bool vertical_first;
  bool has_long_windows;
  std::vector<std::int64_t> post_ops;
  View result;
  int vulkan_image;  ///< The input, if it is one. A dispatch binds one, and reads any number of views of it.

  bool operator==(const Traits&) const = default;
};

const Resize& resize_of(const Member& member) { return std::get<Resize>(member.kernel->core); }

Traits traits_of(const Kernel& kernel) {
  const View& source = kernel.source.view;
  const auto& resize = std::get<Resize>(kernel.core);
  return {.dtype = source.dtype,
          .channels = source.extent(Axis::c),
          .picks = kernel.channels,
          .lanes = source.lanes(),
          .block = source.layout.block(),
          .alignment = source.element_alignment(),
          .has_chroma_pairs = kernel.decoding && kernel.decoding->has_pairs(),
          .weights_by_alpha = kernel.premultiplies,
          .arithmetic = resize.arithmetic,
          .vertical_first = resize.vertical_first,
          .has_long_windows = std::max(resize.tables[Axis::x].taps, resize.tables[Axis::y].taps) > max_short_window,
          .post_ops = kernel.chain.codes(),
          .result = kernel.result,
          .vulkan_image = source.is_image() ? kernel.source.buffer : no_buffer};
}

std::string_view difference_of(const Traits& a, const Traits& b) {
  if (a.vulkan_image != b.vulkan_image) return "the Vulkan image that they lie in";
  if (a.dtype != b.dtype) return "dtype";
  if (a.channels != b.channels || a.picks != b.picks || a.weights_by_alpha != b.weights_by_alpha)
    return "channels or alpha";
  if (a.lanes != b.lanes || a.block != b.block || a.alignment != b.alignment ||
      a.has_chroma_pairs != b.has_chroma_pairs)
    return "how their rows lie";
  if (a.arithmetic != b.arithmetic) return "arithmetic";
  if (a.vertical_first != b.vertical_first) return "the axis that Pillow takes first";
  if (a.has_long_windows != b.has_long_windows) return "the length of their windows";
  return a.post_ops != b.post_ops ? "post-ops" : "the size of their results";
}

bool can_be_ragged(Kernel& kernel, bool stores_to_output) {
  const auto is_modest = [&](Axis axis) {
    const View& source = kernel.source.view;
    return std::max(source.extent(axis), kernel.result.extent(axis)) <= (axis == Axis::z ? 1 : max_length) &&
           std::abs(source.stride(axis)) * std::min<std::int64_t>(source.extent(axis) - 1, 1) <= max_stride;
  };
  // A post-op reads its tensor at the image's row of the dispatch's output, which suits only `sum`.
  const auto is_output = [&](const Operand* tensor) { return stores_to_output && tensor->buffer == output_buffer; };
  return (kernel.is<Copy>() || kernel.is<Resize>()) && std::ranges::all_of(all_axes, is_modest) &&
         std::ranges::all_of(kernel.chain.tensors(), is_output);
}

/// Makes the core a Resize that reads its rows forwards. One that only moves elements takes weights of 1, and the
/// arithmetic `for_bytes` if they are u8, unless a sum could change their bits.
void make_resize(Kernel& kernel, Arithmetic for_bytes) {
  View& source = kernel.source.view = kernel.source.view.unpacked();
  if (kernel.is<Copy>()) {
    Resize moves{.arithmetic = Arithmetic::copy};
    for (const Axis axis : {Axis::z, Axis::y, Axis::x}) {
      moves.tables[axis] = sliced(AxisTable::identity(source.extent(axis), Arithmetic::copy),
                                  std::exchange(kernel.origin[axis], 0), kernel.result.extent(axis));
    }
    kernel.core = std::move(moves);
  }
  auto& resize = std::get<Resize>(kernel.core);
  resize.is_bilinear = false;
  if (source.stride(Axis::x) < 0 && !kernel.decoding) {
    source = source.flipped(Axis::x);
    resize.tables[Axis::x] = for_flipped_source(std::move(resize.tables[Axis::x]), source.extent(Axis::x));
  }

  const bool has_odd_bits = is_floating(source.dtype) || source.dtype == DType::s32;
  if (resize.arithmetic != Arithmetic::copy || (has_odd_bits && kernel.chain.only_pads())) return;
  resize.arithmetic = source.dtype == DType::u8 ? for_bytes : Arithmetic::real;
  for (const Axis axis : {Axis::y, Axis::x}) {
    for (double& weight : resize.tables[axis].weights) weight *= unit_of(resize.arithmetic);
  }
}

Arithmetic arithmetic_for_bytes(std::span<const Member> members) {
  for (const Member& member : members) {
    const auto* resize = std::get_if<Resize>(&member.kernel->core);
    if (resize != nullptr && rounds_to_bytes(resize->arithmetic)) return resize->arithmetic;
  }
  return Arithmetic::real;
}

/// Every image has the same batch index, 0.
ViewField field_of(const View& given) {
  const View view = given.widened();
  ViewField field{.block = view.layout.block()};
  for (const Axis axis : all_axes) {
    field.strides[axis] = axis == Axis::n ? 0 : view.stride(axis);
    field.extents[axis] = static_cast<std::int32_t>(view.extent(axis));
  }
  return field;
}

std::int64_t fact(const Query& query, const char* name) { return std::get<std::int64_t>(query.facts.at(name)); }

/// An image's weights across, padded to whole steps of a kernel that takes `group_pitch` for the widest.
std::int64_t pitch_in_steps(const Member& member, std::int64_t group_pitch) {
  return std::max(pitch_of(resize_of(member).tables[Axis::x]), std::min<std::int64_t>(group_pitch, 4));
}

void replace_table(Query& query, const std::string& name, Bytes words) {
  *std::ranges::find(query.extras, name, &Operand::name) = table_operand(name, DType::s32, std::move(words));
}

/// The table `images`, with room at its end for the launcher to put each plane's address.
Operand images_operand(const Group& group, const std::vector<Image>& images) {
  auto planes = std::make_shared<std::vector<Operand>>();
  for (std::size_t plane = 0; plane < (group.members.front().kernel->decoding ? 3 : 1); ++plane) {
    for (const Member& member : group.members) {
      const Kernel& kernel = *member.kernel;
      const Operand& source = plane == 0 ? kernel.source : kernel.decoding->chroma.at(plane - 1);
      planes->push_back({"image", source.view.widened(), source.buffer});
    }
  }
  const std::span records = std::as_bytes(std::span(images));
  Bytes words(records.size() + planes->size() * sizeof(std::uint64_t));
  std::ranges::copy(records, words.begin());
  Operand operand = table_operand("images", DType::s32, std::move(words));
  operand.pointees = std::move(planes);
  return operand;
}

}  // namespace

std::vector<Group> grouped(std::span<const Member> members, bool store_to_output) {
  const Arithmetic for_bytes = arithmetic_for_bytes(members);
  std::vector<Group> groups;
  std::vector<Group> alone;
  std::vector<Traits> known;
  for (const Member& member : members) {
    if (!can_be_ragged(*member.kernel, store_to_output)) {
      alone.push_back({.members = {member}, .split = "images of different sizes take these steps one by one"});
      continue;
    }
    make_resize(*member.kernel, for_bytes);
    Traits traits = traits_of(*member.kernel);
    const auto index = static_cast<std::size_t>(std::ranges::find(known, traits) - known.begin());
    if (index == known.size()) {
      known.push_back(std::move(traits));
      groups.push_back({.is_ragged = true,
                        .split = "these images differ from the first in " +
                                 std::string(difference_of(known.front(), known.back()))});
    }
    groups[index].members.emplace_back(member).rows.emplace(resize_of(member).tables[Axis::y]);
  }
  std::ranges::move(alone, std::back_inserter(groups));
  return groups;
}

Query draft_query(const Group& group, const Operand& dst) {
  const auto alignment_of = [](const Member& member) { return member.kernel->source.view.row_alignment(); };
  Kernel& least_aligned = *std::ranges::min_element(group.members, {}, alignment_of)->kernel;
  for (Operand* sum : least_aligned.chain.tensors()) sum->view = dst.view;
  Query query = query_of(least_aligned, least_aligned.source, dst);
  View& source = query.inputs.front().view;
  source.layout = source.layout.with(Axis::n);
  source.dims[Axis::n] = {.extent = dst.view.extent(Axis::n)};
  query.fused.emplace_back("ragged");
  query.facts["image_count"] = std::int64_t{std::ssize(group.members)};
  for (const char* name : {"x_order", "x_step", "x_slack", "y_order", "y_step", "y_slack", "x_span", "linear_step",
                           "one_axis", "starts_even"})
    query.facts.erase(name);

  const auto raise = [&](const char* name, std::int64_t value) {
    query.facts[name] = std::max(fact(query, name), value);
  };
  for (const Member& member : group.members) {
    const Resize& resize = resize_of(member);
    raise("x_taps", resize.tables[Axis::x].taps);
    raise("y_taps", resize.tables[Axis::y].taps);
    if (fact(query, "in_range") != 0) query.facts["in_range"] = std::int64_t{resize.keeps_range()};
    if (resize.arithmetic == Arithmetic::copy) continue;
    raise("x_pitch", pitch_of(resize.tables[Axis::x]));
    raise("y_live", member.rows->live());
  }
  const std::int64_t pitch = fact(query, "x_pitch");
  const auto overhangs = [&](const Member& member) {
    return pitch_in_steps(member, pitch) > member.kernel->source.view.extent(Axis::x);
  };
  query.facts["x_overhangs"] = std::int64_t{std::ranges::any_of(group.members, overhangs)};
  query.reductions.front().extents = {1, fact(query, "y_taps"), fact(query, "x_taps")};
  return query;
}

void add_images(Query& draft, const Group& group, bool streams) {
  const std::int64_t group_pitch = fact(draft, "x_pitch");
  const int live = streams ? static_cast<int>(fact(draft, "y_live")) : 1;
  Bytes across;
  Bytes down;
  Bytes post_ops;
  if (streams) {
    std::int64_t words_across = 0;
    std::int64_t words_down = 0;
    for (const Member& member : group.members) {
      words_across += (pitch_in_steps(member, group_pitch) + 1) * member.kernel->result.extent(Axis::x) + 4;
      words_down += member.rows->word_count(live) + 4;
    }
    across.reserve(4 * words_across);
    down.reserve(4 * words_down);
  }

  std::vector<Image> images;
  for (const Member& member : group.members) {
    const Kernel& kernel = *member.kernel;
    const Arithmetic arithmetic = resize_of(member).arithmetic;
    const AxisTable& x = resize_of(member).tables[Axis::x];
    const AxisTable& y = resize_of(member).tables[Axis::y];
    const auto pitch = [&](const AxisTable& table) { return arithmetic == Arithmetic::copy ? 0 : pitch_of(table); };
    const std::int64_t x_pitch = streams ? pitch_in_steps(member, group_pitch) : pitch(x);
    Image& image = images.emplace_back(
        Image{.planes = {field_of(kernel.source.view)},
              .n = static_cast<std::int32_t>(member.row),
              .post_ops = kernel.chain.append_to(post_ops),
              .x_table = streams ? append_steps(across, x, arithmetic, x_pitch, kernel.source.view.extent(Axis::x))
                                 : append_table(across, x, arithmetic),
              .y_table = streams ? member.rows->append_to(down, live, arithmetic) : append_table(down, y, arithmetic),
              .x_taps = static_cast<std::int32_t>(streams ? x_pitch : x.taps),
              .x_pitch = static_cast<std::int32_t>(x_pitch),
              .y_taps = static_cast<std::int32_t>(y.taps),
              .y_pitch = static_cast<std::int32_t>(pitch(y))});
    for (std::size_t i = 0; kernel.decoding && i < 2; ++i)
      image.planes.at(i + 1) = field_of(kernel.decoding->chroma.at(i).view);
  }

  replace_table(draft, streams ? "x_steps" : "x_table", std::move(across));
  replace_table(draft, streams ? "y_stream" : "y_table", std::move(down));
  if (draft.facts.contains("post_count")) replace_table(draft, "post_ops", std::move(post_ops));
  draft.extras.push_back(images_operand(group, images));
}

}  // namespace kerncat
