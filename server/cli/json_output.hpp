#pragma once

#include <nlohmann/json.hpp>

#include "kerncat/internal/json.hpp"
#include "terminal.hpp"

namespace kerncat::cli {

/// Prints ASCII alone, so that no string can reach the terminal as a control. An `indent` of -1 gives one line.
inline void print_json(const Json& json, int indent = 2) {
  print(json.dump(indent, ' ', true, Json::error_handler_t::replace));
}

}  // namespace kerncat::cli
