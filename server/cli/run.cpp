#include "run.hpp"

#include <algorithm>

#include "device.hpp"
#include "kerncat/internal/disk.hpp"
#include "kerncat/internal/fail.hpp"

namespace kerncat::cli {
namespace {

using files::Format;

std::vector<files::Image> load_inputs(const RunOptions& options) {
  Words paths{options.input};
  paths.insert(paths.end(), options.operands.begin(), options.operands.end());
  const Words& layouts = options.layouts;
  std::vector<files::Image> images;
  std::size_t arrays = 0;
  for (const std::string& path : paths) {
    std::optional<Layout> layout;
    if (!layouts.empty()) layout = Layout::parse(layouts[std::min(arrays, layouts.size() - 1)]);
    files::Loaded loaded = files::load(path, layout);
    if (loaded.format == Format::npy) ++arrays;
    images.push_back(std::move(loaded.image));
  }
  if (layouts.size() > arrays) {
    refuse("--layout describes a .npy input, and there is none for '{}'; the step convert:layout=... sets the output's",
           layouts[arrays]);
  }
  return images;
}

/// What the output holds before the steps, as an array that stands in for `output`.
HostTensor load_onto(const std::string& path, const View& output) {
  HostTensor held = files::load(path, output.layout).image.tensor;
  const View& view = held.view;
  if (view.dtype != output.dtype || view.extents() != output.extents() ||
      view.layout.block() != output.layout.block()) {
    refuse("--onto must hold {}, as the output does, but {} holds {}", output.text(), path, view.text());
  }
  held.view.layout = output.layout;
  held.view.full_scale = output.full_scale;
  held.view.straight_alpha = output.straight_alpha;
  return held;
}

}  // namespace

void check_keeps(const std::filesystem::path& input, const std::filesystem::path& output) {
  std::error_code missing;
  if (!equivalent(input, output, missing)) return;
  refuse("{} would replace the input {}: write to another file", output.string(), input.string());
}

View store_as(Format format, const View& result, Pipeline& pipeline, Signature& signature) {
  if (files::is_stored_as_is(format, result)) return result;
  const View stored = files::stored_view(format, result);
  pipeline.then(Step{"convert",
                     {{"dtype", std::string(name_of(stored.dtype))},
                      {"layout", stored.layout.name()},
                      {"scale", stored.white() / result.white()}}});
  signature.output = stored;
  return stored;
}

void run_file(const Catalog& catalog, const RunOptions& options) {
  if (options.recursive || !options.format.empty()) {
    refuse("--recursive and --format are for a folder, and {} is not one", options.input);
  }
  const Format format = files::format_named_by(options.output);
  files::check_destination(options.output);
  check_keeps(options.input, options.output);
  for (const std::string& operand : options.operands) check_keeps(operand, options.output);
  Pipeline pipeline = options.work.pipeline();
  std::vector<files::Image> images = load_inputs(options);
  Signature signature;
  for (const files::Image& image : images) signature.inputs.push_back(image.tensor.view);

  // The result's shape is the same on any device, so every mistake is reported before a driver starts.
  const Program outline = plan(catalog, pipeline, signature, DeviceProfile::typical());
  signature.demands = options.work.demands();
  const View result = store_as(format, outline.output, pipeline, signature);
  if (outline.reads_output && result.white() != outline.output.white()) {
    refuse("sum reads an image file in other units than the steps use: write a .npy file");
  }
  std::optional<HostTensor> onto;
  if (outline.reads_output && options.onto.empty()) refuse("sum reads what the output holds: give that with --onto");
  if (!options.onto.empty()) {
    if (!outline.reads_output) refuse("--onto gives what a sum step reads, and there is none");
    onto = load_onto(options.onto, result);
    signature.output = onto->view;
  }

  Server server = open_device(options.device, catalog);
  const Prepared prepared = server.prepare(pipeline, signature);
  check_pin(prepared.program(), signature.demands);
  if (options.explain) note(prepared.program().explanation());
  std::vector<Tensor> inputs;
  for (files::Image& image : images) inputs.push_back(server.upload(std::exchange(image.tensor, {})));
  const Tensor output = onto ? server.upload(*onto) : server.allocate(prepared.program().output);
  server.launch(prepared, inputs, output);
  files::save(options.output, {server.download(output), std::move(images.front().icc_profile)}, options.quality);
}

}  // namespace kerncat::cli
