// The commands of catalog-inspect that show things. Only `show_devices` needs a Vulkan driver.
#pragma once

#include "arguments.hpp"
#include "terminal.hpp"

namespace kerncat::cli {

struct ListOptions {
  std::string operation, dtype;  ///< Filters; empty for any.
};

struct MatchOptions {
  Words inputs;
  std::string output;
  Work work;
  std::string query;    ///< A query file, instead of inputs and steps. `work` overrides its demands.
  std::string profile;  ///< A file with a device's profile; without it, a typical GPU's.
  std::string device;   ///< Part of a name in that file, if it has several; by default the first.
};

void list_descriptors(const Catalog& catalog, const ListOptions& options, bool json);

/// `name` is a descriptor's id or an operation's name.
void show_entry(const Catalog& catalog, const std::string& name, bool json);

/// Fails if some stage has no descriptor.
[[nodiscard]] Exit show_match(const Catalog& packs, const MatchOptions& options, bool json);

void show_devices(bool json);

}  // namespace kerncat::cli
