// What both programs' `main` do with CLI11. It is slow to compile, so nothing else includes it.
#pragma once

#include <CLI/CLI.hpp>
#include <new>

#include "arguments.hpp"
#include "kerncat/error.hpp"
#include "terminal.hpp"

namespace kerncat::cli {

/// An option that takes one word each time it is given, and so leaves the steps after it alone.
inline CLI::Option* add_repeatable(CLI::App& command, const char* name, const char* word, Words& into,
                                   const char* help) {
  return command.add_option(name, into, help)->type_name(word)->allow_extra_args(false);
}

inline void add_packs(CLI::App& command, Words& packs) {
  add_repeatable(command, "--pack", "DIR", packs, "Also load the pack in this folder");
}

/// Returns the option for the inputs.
inline CLI::Option* add_views(CLI::App& command, Words& inputs, std::string& output) {
  CLI::Option* option = add_repeatable(command, "--input", "VIEW", inputs,
                                       "An input, such as u8:hwc:1080x1920x3 or image:rgba8:1080x1920");
  command.add_option("--output", output, "The output, if it is not the array that the steps describe")
      ->type_name("VIEW")
      ->needs(option);
  return option;
}

inline void add_work(CLI::App& command, Work& work) {
  command.add_option("STEP", work.steps, "NAME:KEY=VALUE:KEY=VALUE; see `kerncat steps`")->type_name("");
  command.add_option("--pin", work.pin, "Use this descriptor for its operation")->type_name("ID");
  command.add_option("--threadgroup", work.threadgroup, "Demand this threadgroup")->type_name("XxYxZ");
  add_repeatable(command, "--tile", "NAME=VALUE", work.tile, "Demand a value for one of a descriptor's tunable names");
}

/// Parses the command line, calls `perform`, and turns every failure into a message and an exit status.
inline int run_program(CLI::App& app, int argc, char** argv, const std::function<Exit()>& perform) {
  const auto complain = [&](Exit status, const std::string& message) {
    note(app.get_name() + ": " + message);
    return status;
  };
  Exit status{};
  try {
    app.set_version_flag("--version", app.get_name() + " " KERNCAT_VERSION);
    app.require_subcommand(0, 1);
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A subcommand");
    status = perform();
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    status = complain(Exit::bad_usage, std::string(error.what()) + "\nRun with --help for the usage.");
  } catch (const Error& error) {
    status = complain(error.code() == ErrorCode::invalid_argument ? Exit::bad_usage : Exit::failed, error.what());
  } catch (const std::bad_alloc&) {
    status = complain(Exit::failed, "out of host memory");
  } catch (const std::exception& error) {
    status = complain(Exit::failed, error.what());
  }
  return static_cast<int>(status);
}

}  // namespace kerncat::cli
