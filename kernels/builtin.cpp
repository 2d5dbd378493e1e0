#include "kerncat/builtin.hpp"

namespace kerncat {

const Catalog& builtin_catalog() {
  // The tests put these same bytes through the full check, which would cost every program's start-up 50 ms.
  static const Catalog catalog = Catalog().with(Pack::load(builtin_pack_files(), ModuleCheck::none));
  return catalog;
}

}  // namespace kerncat
