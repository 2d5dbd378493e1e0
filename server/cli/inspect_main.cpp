#include "command_line.hpp"
#include "inspect.hpp"
#include "kerncat/builtin.hpp"
#include "verify.hpp"

namespace kerncat::cli {
namespace {

CLI::App* add_list(CLI::App& app, ListOptions& options) {
  CLI::App& command = *app.add_subcommand("list", "List the descriptors, best first for each operation");
  command.add_option("--operation", options.operation, "Only those of this operation")->type_name("OP");
  command.add_option("--dtype", options.dtype, "Only those that take this dtype")->type_name("T");
  return &command;
}

CLI::App* add_match(CLI::App& app, MatchOptions& options) {
  CLI::App& command = *app.add_subcommand("match", "Show which descriptors would run some steps, and why no other");
  CLI::Option* inputs = add_views(command, options.inputs, options.output);
  add_work(command, options.work);
  command.add_option("--query", options.query, "A JSON file with the inputs and steps")
      ->type_name("FILE")
      ->excludes(inputs, command.get_option("STEP"));
  command.add_option("--profile", options.profile, "What `devices --json` printed; by default a typical GPU")
      ->type_name("FILE");
  command.add_option("--device", options.device, "Part of a device's name: in the profile, or else on this machine")
      ->type_name("NAME");
  return &command;
}

CLI::App* add_draft(CLI::App& app, DraftOptions& options) {
  CLI::App& command = *app.add_subcommand("draft", "Print a pack.json for a compiled compute shader");
  command.add_option("SHADER", options.module, "A SPIR-V file")->type_name("")->required();
  command.add_option("--entry-point", options.entry_point, "Its entry point")->type_name("NAME")->capture_default_str();
  return &command;
}

CLI::App* add_verify(CLI::App& app, VerifyOptions& options) {
  CLI::App& command = *app.add_subcommand("verify", "Report all that is wrong with a pack");
  command.add_option("PACK", options.pack, "The folder that holds pack.json")->type_name("")->required();
  CLI::Option* run =
      command.add_flag("--run", options.run, "Also run its tests, and compare it with the general kernels");
  command.add_flag("--alone", options.alone, "Check it against no other pack, not even the built-in one")
      ->excludes(run);
  command.add_option("--device", options.device, "Part of a device's name; by default the best GPU")
      ->type_name("NAME")
      ->needs(run);
  return &command;
}

int main(int argc, char** argv) {
  CLI::App app("Shows kerncat's kernels, and which of them a query resolves to.", "catalog-inspect");
  ListOptions list_options;
  MatchOptions match_options;
  DraftOptions draft_options;
  VerifyOptions verify_options;
  std::string name;
  Words packs;
  bool json = false;
  CLI::App* list = add_list(app, list_options);
  CLI::App* show = app.add_subcommand("show", "Show a descriptor or an operation");
  show->add_option("NAME", name, "A descriptor's id, or an operation's name")->type_name("")->required();
  CLI::App* match = add_match(app, match_options);
  CLI::App* devices = app.add_subcommand("devices", "List the devices that kerncat can use, best first");
  CLI::App* draft_command = add_draft(app, draft_options);
  CLI::App* verify_command = add_verify(app, verify_options);
  for (CLI::App* command : {list, show, match, devices, draft_command, verify_command}) {
    add_packs(*command, packs);
    command->add_flag("--json", json, "Print JSON");
  }
  app.footer([] { return "Example:\n  catalog-inspect match --input f32:hw:1080x1920 blur_pass:radius=3:axis=x"; });

  return run_program(app, argc, argv, [&] {
    if (*verify_command) return verify(packs, verify_options, json);
    if (*draft_command) return draft(builtin_catalog(), draft_options);
    const Catalog catalog = catalog_with(packs);
    if (*match) return show_match(catalog, match_options, json);
    if (*list) list_descriptors(catalog, list_options, json);
    if (*show) show_entry(catalog, name, json);
    if (*devices) show_devices(json);
    return Exit::done;
  });
}

}  // namespace
}  // namespace kerncat::cli

int main(int argc, char** argv) { return kerncat::cli::main(argc, argv); }
