#include "kerncat/queries.hpp"

#include "fuse.hpp"
#include "kerncat/internal/fail.hpp"

namespace kerncat {
namespace {

Query only_query(const Pipeline& pipeline, const View& src, const std::optional<View>& dst,
                 const Catalog& catalog = builtin_catalog()) {
  Fused fused = fuse(catalog, pipeline, {.inputs = {src}, .output = dst});
  Kernel& kernel = fused.kernels.front();
  const auto* resize = std::get_if<Resize>(&kernel.core);
  if (fused.kernels.size() > 1 || (resize != nullptr && resize->vertical_first)) {
    refuse("{} on {} takes more than one kernel, so it is no single query: plan it as a pipeline",
           pipeline.steps().front().text(), src.text());
  }
  // With one input, a tensor that is not in it is what `sum` reads.
  for (Operand* tensor : kernel.chain.tensors()) {
    if (tensor->buffer == output_buffer) tensor->view = fused.output;
  }
  return query_of(kernel, kernel.source, {.view = fused.output, .buffer = output_buffer});
}

}  // namespace

Query query_for(const Step& step, const View& src, const std::optional<View>& dst, const Catalog& catalog) {
  return only_query(Pipeline().then(step), src, dst, catalog);
}

Query blur_pass(const View& src, const BlurPassOptions& options, const std::optional<View>& dst) {
  return only_query(Pipeline().blur_pass(options), src, dst);
}

Query blur_pass(const View& src, const View& taps, Axis axis, const std::optional<View>& dst) {
  taps.validate("taps");
  const std::int64_t count = taps.extent(Axis::x);
  if (taps.dtype != DType::f32 || taps.layout != Layout::w || !taps.is_dense() || count % 2 == 0) {
    refuse("blur_pass: taps must be an odd number of f32 with no gaps, such as f32:w:7, got {} with a stride of {}",
           taps.text(), taps.stride(Axis::x));
  }
  Query query = blur_pass(src, {.radius = count / 2, .axis = axis}, dst);
  query.inputs.back() = {.name = "taps", .view = taps, .buffer = first_input_buffer + 1};
  // The host never sees these taps, so a kernel may assume nothing of them.
  query.facts["symmetric"] = std::int64_t{0};
  query.facts["in_range"] = std::int64_t{0};
  return query;
}

Query blur(const View& src, const BlurOptions& options, const std::optional<View>& dst) {
  return only_query(Pipeline().blur(options), src, dst);
}

Query box(const View& src, const BoxOptions& options, const std::optional<View>& dst) {
  return only_query(Pipeline().box(options), src, dst);
}

Query resize_bilinear(const View& src, const Size& size, const std::optional<View>& dst) {
  return only_query(Pipeline().resize_bilinear(size), src, dst);
}

Query resize(const View& src, const Size& size, const ResizeOptions& options, const std::optional<View>& dst) {
  return only_query(Pipeline().resize(size, options), src, dst);
}

Query depth_to_space(const View& src, std::int64_t block, DepthOrder order, const std::optional<View>& dst) {
  return only_query(Pipeline().depth_to_space(block, order), src, dst);
}

Query space_to_depth(const View& src, std::int64_t block, DepthOrder order, const std::optional<View>& dst) {
  return only_query(Pipeline().space_to_depth(block, order), src, dst);
}

}  // namespace kerncat
