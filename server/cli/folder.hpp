#pragma once

#include "run.hpp"
#include "terminal.hpp"

namespace kerncat::cli {

/// `kerncat run` on a folder, into a folder or one .npy batch. Fails if any file does, once the others are done.
[[nodiscard]] Exit run_folder(const Catalog& catalog, const RunOptions& options);

}  // namespace kerncat::cli
