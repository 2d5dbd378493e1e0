#pragma once

#include <span>

#include "kerncat/catalog.hpp"

namespace kerncat {

/// The files of the built-in pack, as they are embedded in the library.
[[nodiscard]] std::span<const PackFile> builtin_pack_files();

/// A catalog that holds the built-in pack alone.
[[nodiscard]] const Catalog& builtin_catalog();

}  // namespace kerncat
