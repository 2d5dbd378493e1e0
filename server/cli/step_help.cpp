#include "step_help.hpp"

#include <fmt/format.h>

#include "terminal.hpp"

namespace kerncat::cli {

std::string list_steps(const Catalog& catalog) {
  Table table("<<");
  for (const auto& operation : catalog.operations()) {
    const bool newest = catalog.find_operation(operation->name) == operation.get();
    if (operation->is_step && newest) table.add({operation->name, operation->summary});
  }
  return table.text("  ");
}

std::string describe(const Operation& operation) {
  Table keys("<<");
  for (const Parameter& parameter : operation.parameters) {
    if (parameter.derived) continue;
    std::string takes = parameter.accepts();
    if (parameter.required) takes += "; required";
    if (parameter.default_value) takes += fmt::format("; {} by default", text_of(*parameter.default_value));
    if (parameter.help.empty()) {
      keys.add({parameter.name, takes});
    } else {
      keys.add({parameter.name, parameter.help});
      keys.add({"", fmt::format("({})", takes)});
    }
  }
  return fmt::format("{}: {}\n{}", operation.id(), operation.summary, keys.text("  "));
}

}  // namespace kerncat::cli
