#include <fmt/format.h>

#include <bit>
#include <iterator>

#include "kerncat/image.hpp"
#include "kerncat/match.hpp"

namespace kerncat {
namespace {

std::uint64_t power_of_two_from(std::int64_t count) { return std::bit_ceil(static_cast<std::uint64_t>(count)); }

}  // namespace

std::string shape_class(const Query& query) {
  std::string text = query.operation;
  const auto out = std::back_inserter(text);
  for (const auto& [name, value] : query.parameters) fmt::format_to(out, " {}={}", name, text_of(value));
  for (const Reduction& reduction : query.reductions) {
    fmt::format_to(out, " {}={}", reduction.name, fmt::join(reduction.extents, "x"));
  }
  for (const std::string& work : query.fused) fmt::format_to(out, " +{}", work);
  for (const auto* operands : {&query.inputs, &query.outputs}) {
    for (const Operand& operand : *operands) {
      if (operand.data) continue;
      const View& view = operand.view;
      view.validate(operand.name);
      const std::int64_t rows = view.extent(Axis::y) * view.extent(Axis::z) * view.extent(Axis::n);
      fmt::format_to(out, "; {} {} channels={} lanes={} alignment={} width<={} rows<={}", operand.name,
                     view.is_image() ? view.image_format->name : name_of(view.dtype), view.extent(Axis::c),
                     view.lanes(), view.row_alignment(), power_of_two_from(view.extent(Axis::x)),
                     power_of_two_from(rows));
    }
  }
  return text;
}

}  // namespace kerncat
