#pragma once

#include <filesystem>

namespace kerncat {

/// Where compiled pipelines and tuning records are kept: `kerncat` in `$XDG_CACHE_HOME`, or else in `%LOCALAPPDATA%`
/// or `~/.cache`. Empty if the environment names none of them. The folder need not exist.
[[nodiscard]] std::filesystem::path default_cache_folder();

}  // namespace kerncat
