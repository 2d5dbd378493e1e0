#pragma once

// Any number of threads may read these types together, or one may change them.

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kerncat/server.hpp"

namespace kerncat {

/// A kernel gets a record only if it takes this much less time than the one that rank would choose, as a share of that.
inline constexpr double least_tuning_lead = 0.02;

struct TuneOptions {
  /// Only measures: the server and the stored records stay as they are.
  bool dry_run = false;

  /// For tests: gives the microseconds of a program, in place of the device's clock.
  std::function<double(const Program&)> timer;
};

/// One kernel that was tried for a stage.
struct Candidate {
  std::string descriptor;
  Values tile;
  bool is_estimate = false;  ///< It is what rank chooses.
  bool is_finalist = false;  ///< It was timed by turns with the estimate. The others were timed only briefly.
  double microseconds = 0;   ///< For all of the steps.
  std::string fault;         ///< If it did not compile or gave another result, how. It then cannot win.
};

struct TunedStage {
  std::string shape_class;
  std::vector<Candidate> candidates;   ///< The finalists, the others, then the faulty; each fastest first.
  std::optional<TuningRecord> record;  ///< Empty if none leads the estimate by enough.
};

/// Times every descriptor and tile that matches each stage of the steps, on random operands, and checks each one's
/// output against the estimate's. The outcome replaces the record of that stage's shape class, in the server and in its
/// cache folder. `signature.demands` narrows what is tried.
///
/// It takes from a second to minutes, and other work on the device meanwhile spoils the times.
std::vector<TunedStage> tune(Server& server, const Pipeline& pipeline, const Signature& signature,
                             const TuneOptions& options = {});

/// The catalog, with the records that are stored for a device beside those that it has. A server does this for
/// itself. A file that is damaged, or of another format, is passed over.
[[nodiscard]] Catalog with_stored_records(const Catalog& catalog, const DeviceProfile& profile,
                                          const std::filesystem::path& cache_folder = default_cache_folder());

}  // namespace kerncat
