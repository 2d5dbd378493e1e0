#pragma once

#include "arguments.hpp"
#include "files/format.hpp"

namespace kerncat::cli {

struct RunOptions {
  std::string input, output;
  Words operands;
  std::string onto;
  Words layouts;  ///< For the .npy files among the input and the operands, in order. The last serves for the rest.
  Work work;
  std::string device;
  int quality = files::default_jpeg_quality;
  bool explain = false;
};

/// `kerncat run`: takes one file through the steps into another.
void run(const Catalog& catalog, const RunOptions& options);

}  // namespace kerncat::cli
