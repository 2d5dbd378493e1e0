// Replays a folder of cases that generate.py wrote.

#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "differences.hpp"
#include "files/format.hpp"
#include "kerncat/error.hpp"

namespace kerncat::conformance {
namespace {

void replay(const nlohmann::json& entry, const std::filesystem::path& folder, Differences& differences) {
  const auto text = [&](const char* key) { return entry.at(key).get<std::string>(); };
  const auto load = [&](const char* file, const char* layout) {
    return files::load(folder / text(file), Layout::parse(text(layout))).image.tensor;
  };
  const HostTensor input = load("input", "layout");
  const HostTensor expected = load("expected", "output_layout");
  const std::string steps = fmt::to_string(fmt::join(entry.at("steps").get<std::vector<std::string>>(), " "));
  const std::string what =
      fmt::format("{} {} ({}): {} on {}", text("tool"), text("name"), text("input"), steps, input.view.text());
  try {
    const HostTensor got = run(steps, input);
    CHECK_MESSAGE(got.view.text() == expected.view.text(), what);
    const Bound bound{entry.at("absolute").get<double>(), entry.at("relative").get<double>()};
    differences.add(text("tool"), text("kind"), check_close(what, numbers_of(got), numbers_of(expected), bound));
  } catch (const Error& error) {
    FAIL_CHECK(what, ": ", std::string(error.what()));
  }
}

TEST_CASE("every case gives its tool's result") {
  const char* variable = std::getenv("KERNCAT_CASES");
  REQUIRE_MESSAGE(variable != nullptr, "set KERNCAT_CASES to a folder that generate.py wrote");
  const std::filesystem::path folder = variable;
  std::ifstream file(folder / "cases.json");
  REQUIRE_MESSAGE(file.is_open(), "there is no cases.json in ", folder.string());
  const nlohmann::json index = nlohmann::json::parse(file);
  REQUIRE(index.at("format").get<int>() == 1);
  REQUIRE_FALSE(index.at("cases").empty());

  Differences differences;
  for (const nlohmann::json& entry : index.at("cases")) replay(entry, folder, differences);
  differences.print();
}

}  // namespace
}  // namespace kerncat::conformance
