#include "queries.hpp"

#include <stdexcept>

namespace kerncat::test {

Query smooth(std::string_view image, std::int64_t radius) {
  const View taps = View::dense(DType::f32, Layout::w, {2 * radius + 1});
  const auto table = std::make_shared<const Bytes>(static_cast<std::size_t>(taps.bytes().end));
  return {.operation = "smooth@1",
          .inputs = {{"src", View::parse(image)}, {.name = "taps", .view = taps, .data = table}},
          .outputs = {{"dst", View::parse(image), output_buffer}},
          .reductions = {{"tap", "weighted_sum", {2 * radius + 1}}},
          .parameters = {{"radius", radius}, {"axis", "x"}}};
}

Resolution resolved(std::string_view changes, const Query& query, const DeviceProfile& profile) {
  return resolve(catalog_with(changes, ModuleCheck::none), query, profile);
}

std::string refusal(std::string_view changes, const Query& query, const DeviceProfile& profile) {
  const Catalog catalog = catalog_with(changes, ModuleCheck::none);
  const Resolution found = resolve(catalog, query, profile);
  if (found.explanation() != explain(catalog, query, profile).explanation()) {
    throw std::logic_error("resolve and explain disagree");
  }
  if (found) return "matches";
  const std::string text = found.rejections.at(0).text();
  return text.substr(text.find(": ") + 2);
}

}  // namespace kerncat::test
