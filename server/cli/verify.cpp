#include "verify.hpp"

#include "device.hpp"
#include "json_output.hpp"
#include "kerncat/internal/disk.hpp"
#include "proving.hpp"

namespace kerncat::cli {
namespace {

constexpr std::size_t max_module_size = std::size_t{16} << 20;

void print_report(const std::string& pack, const Report& report, bool ran) {
  for (const auto& [file, path, cause, remedy] : report.problems) {
    print(fmt::format("{}: {}{}{}\n  remedy: {}", file, path, path.empty() ? "" : ": ", cause, remedy));
  }
  for (const std::string& id : report.not_run) print(fmt::format("note: nothing ran {}; give it a test", id));
  const auto counted = [](std::size_t count, const char* noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
  };
  const std::string runs =
      fmt::format(" after {} and {}", counted(report.tests, "test"), counted(report.comparisons, "comparison"));
  print(fmt::format("{}: {}{}", pack, counted(report.problems.size(), "problem"), ran ? runs : ""));
}

void print_report_json(const Report& report) {
  Json problems = Json::array();
  for (const auto& [file, path, cause, remedy] : report.problems) {
    problems.push_back({{"file", file}, {"path", path}, {"cause", cause}, {"remedy", remedy}});
  }
  print_json({{"problems", problems},
              {"tests", report.tests},
              {"comparisons", report.comparisons},
              {"not_run", report.not_run}});
}

}  // namespace

Exit draft(const Catalog& catalog, const DraftOptions& options) {
  const std::filesystem::path path = options.module;
  print(
      draft_manifest(catalog, path.filename().string(), files::read_bytes(path, max_module_size), options.entry_point));
  return Exit::done;
}

Exit verify(const Words& packs, const VerifyOptions& options, bool json) {
  const Catalog base = options.alone ? Catalog() : catalog_with(packs, options.pack);
  Report report{.problems = base.problems_with(options.pack)};
  const bool runs = options.run && report.problems.empty();
  if (runs) {
    const Pack pack = Pack::load(options.pack);
    Server server = open_device(options.device, base.with(pack));
    report = prove(server, pack, base);
  }
  json ? print_report_json(report) : print_report(options.pack, report, runs);
  return report.problems.empty() ? Exit::done : Exit::failed;
}

}  // namespace kerncat::cli
