// The tuner, with made-up times. The pack's test/rows ranks last, and its tiles with bias=1 give wrong results.
#include "kerncat/tune.hpp"

#include <doctest/doctest.h>

#include <filesystem>
#include <random>

#include "support/test_device.hpp"
#include "tuning/parallel.hpp"
#include "tuning/record_folder.hpp"

namespace kerncat {
namespace {

namespace fs = std::filesystem;

struct Tuning {
  Tuning() = default;
  Tuning(const Tuning&) = delete;
  Tuning& operator=(const Tuning&) = delete;
  ~Tuning() {
    std::error_code ignored;
    fs::remove_all(cache, ignored);
  }

  [[nodiscard]] Server new_server() const {
    return Server({.device = test::device_name(), .catalog = catalog, .cache_folder = cache});
  }

  /// `time_of` takes the rows and the bias of test/rows, or 0 rows for the estimate.
  TunedStage tuned(const std::function<double(int rows, int bias)>& time_of, bool dry_run = false) {
    const auto timer = [&](const Program& program) {
      const Plan& plan = program.stages.at(0).resolution.plan.value();
      if (plan.descriptor->id != "test/rows") return time_of(0, 0);
      return time_of(static_cast<int>(plan.threadgroup[1]), static_cast<int>(plan.constants.back().bits));
    };
    return tune(server, steps, {.inputs = {image}, .demands = {"test/rows"}}, {dry_run, timer}).at(0);
  }

  [[nodiscard]] Resolution choice_of(const Server& chooser) const {
    return plan(chooser.catalog(), steps, {.inputs = {image}}, chooser.profile()).stages.at(0).resolution;
  }

  fs::path cache = fs::temp_directory_path() / ("kerncat tuning é " + std::to_string(std::random_device()()));
  Catalog catalog = builtin_catalog().with(Pack::load(KERNCAT_TEST_PACK));
  Server server = new_server();
  Pipeline steps = Pipeline().then("blur_pass:radius=2");
  View image = View::parse("f32:hw:8x32");
};

TEST_CASE_FIXTURE(Tuning, "the fastest kernel that is right gets a record, for as long as it leads by 2%") {
  const auto leading_by = [](double lead) {
    return [lead](int rows, int bias) { return bias != 0 ? 1 : rows == 4 ? 100 - lead : rows == 0 ? 100 : 150; };
  };
  CHECK(tuned(leading_by(2), true).record);
  CHECK(choice_of(server).basis == Basis::estimated);
  CHECK_FALSE(fs::exists(cache / "tuning"));

  const TunedStage stage = tuned(leading_by(2));
  REQUIRE(stage.candidates.size() == 7);
  CHECK(stage.candidates[1].is_estimate);
  CHECK(stage.candidates[4].fault.starts_with("its output differs"));
  const std::string measured = "test/rows matches (measured: bias=0, rows=4, 98.0 µs against the estimate's 100.0)\n";
  CHECK(choice_of(server).explanation() == measured);
  Server later = new_server();
  CHECK(choice_of(later).explanation() == measured);
  later.set_catalog(catalog);
  CHECK(later.prepare(steps, {.inputs = {image}}).program().explanation().find("; measured") != std::string::npos);

  CHECK_FALSE(tuned(leading_by(1.9)).record);
  CHECK(choice_of(server).basis == Basis::estimated);
  CHECK(with_stored_records(catalog, server.profile(), cache).records().empty());
}

TEST_CASE_FIXTURE(Tuning, "neither luck, noise nor a clock that drifts wins a record") {
  int calls = 0;
  CHECK_FALSE(tuned([&](int rows, int bias) { return rows == 4 && bias == 0 && ++calls <= 9 ? 50 : 100; }).record);
  CHECK(calls > 9);
  // Ahead in two rounds of three, and so in the median.
  CHECK_FALSE(tuned([&](int rows, int bias) {
                return rows != 4 || bias != 0 ? 100 : ++calls % 3 == 0 ? 110 : 90;
              }).record);
  double clock = 100;
  CHECK_FALSE(tuned([&](int, int) { return clock *= 0.996; }).record);
}

TEST_CASE_FIXTURE(Tuning, "stored records stand many writers, and damage to others") {
  const tuning::RecordFolder folder(cache, server.profile());
  const auto record_of = [](std::size_t i) {
    return TuningRecord{.shape_class = std::to_string(i % 8), .microseconds = 1, .estimate_microseconds = 2};
  };
  folder.store(record_of(0));
  std::atomic<int> misses = 0;
  tuning::in_parallel(64, [&](std::size_t i) {
    tuning::RecordFolder(cache, server.profile()).store(record_of(i));
    misses += std::ranges::count(folder.load(), record_of(i)) == 1 ? 0 : 1;
  });
  CHECK(misses == 0);

  const fs::path place = fs::directory_iterator(cache / "tuning")->path();
  const std::vector<fs::path> stored{fs::directory_iterator(place), fs::directory_iterator()};
  REQUIRE(stored.size() == 8);
  fs::resize_file(stored[0], 40);
  fs::resize_file(stored[1], 1 << 20);
  fs::copy_file(stored[2], place / "copy.json");
  fs::create_directory(place / "folder.json");
  CHECK(new_server().catalog().records().size() == 6);

  DeviceProfile upgraded = server.profile();
  upgraded.driver += ".1";
  CHECK(with_stored_records(catalog, upgraded, cache).records().empty());
}

}  // namespace
}  // namespace kerncat
