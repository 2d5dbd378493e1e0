#include "bench.hpp"
#include "command_line.hpp"
#include "folder.hpp"
#include "kerncat/builtin.hpp"
#include "run.hpp"
#include "step_help.hpp"
#include "tune.hpp"

namespace kerncat::cli {
namespace {

void add_device(CLI::App& command, std::string& device) {
  command.add_option("--device", device, "Part of a device's name; by default the best GPU")->type_name("NAME");
}

CLI::App* add_run(CLI::App& app, RunOptions& options) {
  CLI::App& command = *app.add_subcommand("run", "Take an image, an array or a folder of images through steps");
  command.add_option("INPUT", options.input, "A PNG, JPEG or .npy file, or a folder of images")
      ->type_name("")
      ->required();
  command.add_option("OUTPUT", options.output, "A .png, .jpg or .npy file; for a folder, a folder or one .npy batch")
      ->type_name("")
      ->required();
  add_repeatable(command, "--layout", "LAYOUT", options.layouts,
                 "The axes of a .npy input, such as nhwc; repeat it for operands that differ");
  add_repeatable(command, "--operand", "FILE", options.operands, "A further input, which a step names as add:input=1");
  command.add_option("--onto", options.onto, "What the output holds beforehand, for a sum step")->type_name("FILE");
  command.add_option("--quality", options.quality, "Of a JPEG output, from 1 to 100")
      ->check(CLI::Range(1, 100).description(""))
      ->capture_default_str();
  command.add_flag("--recursive", options.recursive, "Also take the images in a folder's subfolders");
  command.add_option("--format", options.format, "Of the files written to a folder; by default each input's")
      ->transform(CLI::IsMember({"png", "jpg", "jpeg", "npy"}, CLI::ignore_case));
  command.add_flag("--explain", options.explain, "Write a line for each dispatch to standard error");
  add_device(command, options.device);
  add_work(command, options.work);
  return &command;
}

CLI::App* add_bench(CLI::App& app, BenchOptions& options) {
  CLI::App& command = *app.add_subcommand("bench", "Time steps on random data");
  add_views(command, options.inputs, options.output)->required();
  CLI::Option* sweep = command.add_flag("--sweep", options.sweep,
                                        "Time and check every descriptor that matches, with each of its tiles");
  command.add_flag("--host", options.host, "Also time uploading, running and downloading")->excludes(sweep);
  command.add_option("--fps", options.fps, "Launch only this many times a second, so that the device's clock falls")
      ->check(CLI::Range(1.0, 1000.0).description(""))
      ->excludes(sweep);
  command.add_flag("--json", options.json, "Print JSON");
  add_device(command, options.device);
  add_work(command, options.work);
  return &command;
}

CLI::App* add_tune(CLI::App& app, TuneCommand& options) {
  CLI::App& command =
      *app.add_subcommand("tune", "Find the fastest kernels for some steps on this device, and keep them");
  add_views(command, options.inputs, options.output)->required();
  command.add_flag("--dry-run", options.dry_run, "Measure, but store nothing");
  command.add_flag("--json", options.json, "Print JSON");
  add_device(command, options.device);
  add_work(command, options.work);
  return &command;
}

int main(int argc, char** argv) {
  CLI::App app("Runs image and tensor kernels on a Vulkan device.", "kerncat");
  RunOptions run_options;
  BenchOptions bench_options;
  TuneCommand tune_options;
  std::string step;
  Words packs;
  CLI::App* run_command = add_run(app, run_options);
  CLI::App* bench_command = add_bench(app, bench_options);
  CLI::App* tune_command = add_tune(app, tune_options);
  CLI::App* steps_command = app.add_subcommand("steps", "List the steps, or describe one");
  steps_command->add_option("NAME", step, "The step to describe")->type_name("");
  for (CLI::App* command : {run_command, bench_command, tune_command, steps_command}) add_packs(*command, packs);
  app.footer([] {
    return "Steps:\n" + list_steps(builtin_catalog()) +
           "\nExample:\n  kerncat run photo.jpg small.png resize:size=640x360:filter=lanczos blur:sigma=1.5";
  });

  return run_program(app, argc, argv, [&] {
    const Catalog catalog = catalog_with(packs);
    if (*bench_command) return bench(catalog, bench_options);
    if (*tune_command) return tune(catalog, tune_options);
    if (*run_command && std::filesystem::is_directory(run_options.input)) return run_folder(catalog, run_options);
    if (*run_command) {
      run_file(catalog, run_options);
    } else {
      print(step.empty() ? list_steps(catalog) : describe(operation_named(catalog, step)));
    }
    return Exit::done;
  });
}

}  // namespace
}  // namespace kerncat::cli

int main(int argc, char** argv) { return kerncat::cli::main(argc, argv); }
