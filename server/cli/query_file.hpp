#pragma once

#include <filesystem>

#include "kerncat/program.hpp"

namespace kerncat::cli {

struct QueryFile {
  Pipeline pipeline;
  Signature signature;
};

/// Reads the format that docs/cli.md describes. Errors name the file and the JSON path.
[[nodiscard]] QueryFile load_query(const std::filesystem::path& path);
[[nodiscard]] QueryFile parse_query(std::string_view json, std::string origin);

/// Reads one profile, or a list of them as `catalog-inspect devices --json` prints it.
[[nodiscard]] std::vector<DeviceProfile> load_profiles(const std::filesystem::path& path);

}  // namespace kerncat::cli
