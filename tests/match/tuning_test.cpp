#include <doctest/doctest.h>

#include "queries.hpp"

namespace kerncat::test {
namespace {

constexpr const char* tiled = R"("let": {"rows": 4}, "tunable": {"rows": [2, 8]}, "threadgroup": [16, "rows", 1],
                                 "symbols": {"W": {"max": 30}})";

Catalog two_kernels(std::string_view changes = tiled) {
  return Catalog()
      .with(operations_pack())
      .with(pack_of({descriptor("demo/ranked", R"("priority": 9)"), descriptor("demo/tiled", changes)},
                    ModuleCheck::none));
}

TuningRecord record_in(const Catalog& catalog) {
  return {.device = DeviceProfile().name,
          .catalog_version = catalog.version("smooth@1"),
          .shape_class = shape_class(smooth()),
          .descriptor = "demo/tiled",
          .tile = {{"rows", std::int64_t{8}}},
          .microseconds = 90,
          .estimate_microseconds = 100};
}

/// The first line of the explanation, on which `resolve` and `explain` must agree.
std::string verdict(const Catalog& catalog, const TuningRecord& record, const Query& query = smooth()) {
  const Catalog tuned = catalog.with_records({&record, 1});
  const auto first_line = [](const std::string& text) { return text.substr(0, text.find('\n')); };
  std::string line = first_line(resolve(tuned, query, {}).explanation());
  CHECK(first_line(explain(tuned, query, {}).explanation()) == line);
  return line;
}

TEST_CASE("a tuning record outranks priority, and chooses the tile") {
  const Catalog catalog = two_kernels().with_records(std::array{record_in(two_kernels())});
  CHECK(resolve(catalog, smooth(), {}).plan.value().threadgroup == Size3{16, 8, 1});
  CHECK(explain(catalog, smooth(), {}).explanation() ==
        "demo/tiled matches (measured: rows=8, 90.0 µs against the estimate's 100.0)\n"
        "  demo/ranked: measured time must be the least, got a tuning record for another\n");
  CHECK(resolve(catalog.with_records({}), smooth(), {}).explanation() == "demo/ranked matches (estimated)\n");
}

TEST_CASE("what a query demands outranks a tuning record") {
  const Catalog catalog = two_kernels();
  const auto demanding = [&](Demands demands) {
    Query query = smooth();
    query.demands = std::move(demands);
    return verdict(catalog, record_in(catalog), query);
  };
  CHECK(demanding({"demo/ranked"}) == "demo/ranked matches (pinned)");
  CHECK(demanding({"demo/tiled"}).starts_with("demo/tiled matches (measured: rows=8"));
  CHECK(demanding({.tile = {{"rows", std::int64_t{2}}}}) == "demo/tiled matches (estimated)");
  CHECK(demanding({.threadgroup = Size3{32, 4, 1}}).starts_with("demo/ranked matches (estimated: its tuning record"));
}

TEST_CASE("a tuning record that does not apply leaves the choice to rank") {
  const Catalog catalog = two_kernels();
  const auto changed = [&](auto member, const auto& value) {
    TuningRecord record = record_in(catalog);
    record.*member = value;
    return verdict(catalog, record);
  };
  const std::string estimated = "demo/ranked matches (estimated";
  const std::string outdated = estimated + ": its tuning record is for another version of the catalog)";
  const std::string refused = estimated + ": its tuning record does not apply, as demo/tiled: ";
  CHECK(changed(&TuningRecord::device, "another") == estimated + ")");
  CHECK(changed(&TuningRecord::driver, "newer") == estimated + ")");
  CHECK(changed(&TuningRecord::descriptor, "demo/gone") == outdated);
  CHECK(changed(&TuningRecord::tile, Values{{"rows", std::int64_t{3}}}) ==
        refused + "tile choice rows must be 2 or 8, got 3)");
  CHECK(verdict(catalog, record_in(catalog), smooth("f32:hwc:10x32x3")) == refused + "W must be at most 30, got 32)");
  CHECK(verdict(catalog.with(pack_of({descriptor("more/k")}, ModuleCheck::none, "more")), record_in(catalog)) ==
        outdated);
  CHECK(verdict(two_kernels(std::string(tiled) + R"(, "priority": 1)"), record_in(catalog)) == outdated);
}

TEST_CASE("a catalog's version ignores load order") {
  const Pack a = pack_of({descriptor("a/k")}, ModuleCheck::none, "a");
  const Pack b = pack_of({descriptor("b/k")}, ModuleCheck::none, "b");
  const Catalog empty = Catalog().with(operations_pack());
  CHECK(empty.with(a).with(b).version("smooth@1") == empty.with(b).with(a).version("smooth@1"));
  CHECK(empty.with(a).version("smooth@1") != empty.with(b).version("smooth@1"));
}

TEST_CASE("a shape class holds similar sizes, and nothing else") {
  const std::string own = shape_class(smooth("f32:hwc:1080x1920x3"));
  CHECK(shape_class(smooth("f32:hwc:1200x1600x3")) == own);
  for (const char* image : {"f32:hwc:1080x1919x3", "f32:hwc:1080x2560x3", "f32:hwc:720x1920x3", "f32:hwc:1080x1920x4",
                            "f32:chw:3x1080x1920", "f16:hwc:1080x1920x3", "f32:nhwc:2x1080x1920x3"}) {
    CHECK_MESSAGE(shape_class(smooth(image)) != own, image);
  }
  CHECK(shape_class(smooth("f32:hwc:1080x1920x3", 3)) != own);
}

TEST_CASE("a tuning record reads back as it was written, and no part of it does") {
  const TuningRecord record = record_in(two_kernels());
  const std::string text = record.json();
  CHECK(TuningRecord::parse(text) == record);
  CHECK(TuningRecord::parse("\xef\xbb\xbf" + text + "\r\n") == record);
  const auto complaint = [](const std::string& json) {
    return thrown(ErrorCode::invalid_file, [&] { std::ignore = TuningRecord::parse(json); });
  };
  for (std::size_t size = 0; size < text.rfind('}'); size += 7)
    CHECK(complaint(text.substr(0, size)) == "tuning record");
  const auto with = [&](std::string_view old, std::string_view now) {
    return complaint(std::string(text).replace(text.find(old), old.size(), now));
  };
  CHECK(with(R"("format": 1)", R"("format": 2)") == "format");
  CHECK(with(R"("rows": 8)", R"("rows": "8")") == "tile.rows");
  CHECK(with("90.0", "-1") == "microseconds: must be more than 0");
}

}  // namespace
}  // namespace kerncat::test
