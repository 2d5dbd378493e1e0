#pragma once

#include <utility>

#include "kerncat/server.hpp"
#include "support/test_device.hpp"

namespace kerncat::test {

/// Options for the device that environment.hpp describes. Under validation, any message fails the running test case.
[[nodiscard]] inline ServerOptions server_options(Catalog catalog = builtin_catalog()) {
  static const bool software =
      Server({.device = device_name(), .catalog = Catalog(), .cache_folder = {}}).profile().type == "software";
  ServerOptions options{.device = device_name(), .catalog = std::move(catalog), .cache_folder = {}};
  options.narrow_profile = narrow_as_asked;
  if (wants_validation(software)) options.on_validation_message = fail_on_message;
  return options;
}

/// One server with the built-in catalog, for a whole test program.
[[nodiscard]] inline Server& shared_server() {
  // Never destroyed: at exit the driver's and the layer's own static objects may be gone first.
  static auto* const server = new Server(server_options());
  return *server;
}

}  // namespace kerncat::test
