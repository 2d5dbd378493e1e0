#pragma once

#include "kerncat/server.hpp"
#include "terminal.hpp"

namespace kerncat::cli {

/// Starts a server, and says so if it has no GPU.
[[nodiscard]] inline Server open_device(const std::string& name, const Catalog& catalog) {
  Server server({.device = name, .catalog = catalog});
  if (server.profile().type == "software") note("note: running in software, on " + server.profile().name);
  return server;
}

}  // namespace kerncat::cli
