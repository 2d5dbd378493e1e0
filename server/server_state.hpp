#pragma once

// What the sources of `Server` have in common.

#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "kerncat/server.hpp"
#include "vulkan/launcher.hpp"
#include "vulkan/recently_used.hpp"

namespace kerncat {

struct Prepared::State {
  Pipeline pipeline;  ///< Empty for a query.
  Program program;
  std::shared_ptr<const vulkan::Executable> executable;
};

/// A catalog, and what `run` has prepared from it. They are replaced together.
struct Edition {
  /// Preparations of batches hold tables for every image, and seldom recur.
  static constexpr std::size_t remembered_runs = 64;
  static constexpr std::size_t remembered_batches = 4;

  explicit Edition(Catalog kernels) : catalog(std::move(kernels)) {}

  Catalog catalog;
  vulkan::RecentlyUsed<std::pair<Pipeline, Signature>, Prepared> runs{remembered_runs};
  vulkan::RecentlyUsed<std::pair<Pipeline, Signature>, Prepared> batches{remembered_batches};
};

struct Server::State {
  [[nodiscard]] std::shared_ptr<Edition> current() {
    const std::scoped_lock lock(mutex);
    return edition;
  }

  vulkan::Launcher launcher;
  std::filesystem::path cache_folder;
  std::shared_ptr<Edition> edition;
  std::mutex mutex;
};

/// Throws `no_match` if a stage has none.
[[nodiscard]] std::vector<Plan> plans_of(const Program& program);

/// Throws unless the tensors have the views that the program was planned for.
[[nodiscard]] vulkan::Arguments arguments_for(const Program& program, std::span<const Tensor> inputs,
                                              const Tensor& output);

}  // namespace kerncat
