// Which files of a folder a run takes, and where their results go.
#pragma once

#include <filesystem>
#include <vector>

#include "run.hpp"

namespace kerncat::cli {

using Paths = std::vector<std::filesystem::path>;

/// The PNG and JPEG files of the input folder, relative to it and in natural order. Notes what else it holds, and
/// throws if there are none.
[[nodiscard]] Paths list_images(const RunOptions& options);

/// The path in the output folder for each name. Throws if two would be the same, or one would replace an input.
[[nodiscard]] Paths targets_for(const Paths& names, const RunOptions& options);

}  // namespace kerncat::cli
