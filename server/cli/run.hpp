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
  bool recursive = false;
  std::string format;  ///< The extension of the files written to a folder; empty keeps each input's.
};

/// Throws if both paths lead to one file.
void check_keeps(const std::filesystem::path& input, const std::filesystem::path& output);

/// Makes work whose result would be `result` give it as `format` stores it, and returns that view. The planner fuses
/// the conversion into the last kernel.
View store_as(files::Format format, const View& result, Pipeline& pipeline, Signature& signature);

/// `kerncat run` on one file.
void run_file(const Catalog& catalog, const RunOptions& options);

}  // namespace kerncat::cli
