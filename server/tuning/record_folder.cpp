#include "record_folder.hpp"

#include "kerncat/internal/checksum.hpp"
#include "kerncat/internal/disk.hpp"
#include "kerncat/internal/fail.hpp"
#include "kerncat/tune.hpp"

namespace kerncat {
namespace tuning {
namespace {

constexpr std::size_t max_record_bytes = std::size_t{1} << 16;

std::string name_for(const std::string& key) { return fmt::format("{:016x}", checksum(std::as_bytes(std::span(key)))); }

}  // namespace

RecordFolder::RecordFolder(const std::filesystem::path& cache_folder, const DeviceProfile& profile) {
  if (!cache_folder.empty()) folder_ = cache_folder / "tuning" / name_for(profile.name + '\n' + profile.driver);
}

std::vector<TuningRecord> RecordFolder::load() const {
  std::vector<TuningRecord> records;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder_, error), end; !error && entry != end; entry.increment(error)) {
    if (std::error_code gone; entry->path().extension() != ".json" || !entry->is_regular_file(gone)) continue;
    try {
      TuningRecord record = TuningRecord::parse(files::read_text(entry->path(), max_record_bytes));
      // A copy under another name could never be replaced.
      if (entry->path() == file_for(record.shape_class)) records.push_back(std::move(record));
    } catch (const Error&) {
      continue;  // Its class runs on the estimate until it is tuned again.
    }
  }
  return records;
}

void RecordFolder::make() const {
  if (!folder_.empty()) files::make_folder(folder_);
}

void RecordFolder::store(const TuningRecord& record) const {
  if (folder_.empty()) return;
  make();
  const std::string text = record.json() + '\n';
  files::write_bytes(file_for(record.shape_class), {std::as_bytes(std::span(text))});
}

void RecordFolder::remove(const std::string& shape_class) const {
  std::error_code error;
  if (!folder_.empty()) std::filesystem::remove(file_for(shape_class), error);
  if (error) fail(ErrorCode::io, "cannot remove {}: {}", file_for(shape_class).string(), error.message());
}

std::filesystem::path RecordFolder::file_for(const std::string& shape_class) const {
  return folder_ / (name_for(shape_class) + ".json");
}

}  // namespace tuning

Catalog with_stored_records(const Catalog& catalog, const DeviceProfile& profile,
                            const std::filesystem::path& cache_folder) {
  std::vector<TuningRecord> records = tuning::RecordFolder(cache_folder, profile).load();
  records.insert(records.end(), catalog.records().begin(), catalog.records().end());
  return catalog.with_records(records);
}

}  // namespace kerncat
