#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "kerncat/profile.hpp"
#include "kerncat/tuning_record.hpp"

namespace kerncat::tuning {

/// The stored records of one device and driver. Each shape class has a file that is only ever replaced whole, so
/// processes need no lock: none sees half of a record, and none loses another's for a different class.
class RecordFolder {
 public:
  /// With an empty `cache_folder`, it holds nothing and keeps nothing.
  RecordFolder(const std::filesystem::path& cache_folder, const DeviceProfile& profile);

  /// Those that can be read. It does not throw for the others.
  [[nodiscard]] std::vector<TuningRecord> load() const;

  /// These throw `io`.
  void make() const;
  void store(const TuningRecord& record) const;
  void remove(const std::string& shape_class) const;

 private:
  [[nodiscard]] std::filesystem::path file_for(const std::string& shape_class) const;

  std::filesystem::path folder_;
};

}  // namespace kerncat::tuning
