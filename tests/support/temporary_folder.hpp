#pragma once

#include <filesystem>
#include <random>
#include <string>

namespace kerncat::test {

/// A new folder, which goes with all that it holds.
struct TemporaryFolder {
  TemporaryFolder() { std::filesystem::create_directory(path); }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path); }

  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("kerncat é " + std::to_string(std::random_device()()));
};

}  // namespace kerncat::test
