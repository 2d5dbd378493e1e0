#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>

#include "kerncat/resolver.hpp"
#include "queries.hpp"

namespace kerncat::test {
namespace {

Catalog catalog_of(const std::vector<std::string>& descriptors) {
  return Catalog().with(operations_pack()).with(pack_of(descriptors));
}

std::string winner(const Catalog& catalog, const Query& query) {
  return resolve(catalog, query, {}).plan.value().descriptor->id;
}

std::string exact_width(int width) {
  return R"("inputs": [{"name": "src", "extents": {"h": "H", "c": "C", "w": )" + std::to_string(width) +
         R"(}}, {"name": "taps", "extents": {"w": "2*radius+1"}}])";
}

TEST_CASE("rank is priority, then specificity, then id, in whatever order packs are added") {
  const std::vector<std::pair<std::string, std::string>> best_first{
      {"z", R"("priority": 1, "dtype": ["f32", "u8"])"},
      {"y", exact_width(20)},
      {"x", R"("symbols": {"C": {"max": 4}}, "dtype": ["f32", "u8"])"},
      {"v", ""},
      {"w", ""},
      {"a", R"("dtype": ["f32", "u8"])"}};
  std::vector<Pack> packs;
  for (const auto& [name, changes] : best_first) {
    packs.push_back(pack_of({descriptor(name + "/k", changes)}, ModuleCheck::full, name));
  }
  const Catalog empty = Catalog().with(operations_pack());
  std::vector<std::size_t> order(packs.size());
  std::iota(order.begin(), order.end(), 0);
  do {
    Catalog catalog = empty;
    for (const std::size_t i : order) catalog = catalog.with(packs[i]);
    REQUIRE(explain(catalog, smooth(), {}).explanation() ==
            "z/k matches (estimated)\n"
            "  y/k: rank must be above that of z/k, got priority 0 against 1\n"
            "  x/k: rank must be above that of z/k, got priority 0 against 1\n"
            "  v/k: rank must be above that of z/k, got priority 0 against 1\n"
            "  w/k: rank must be above that of z/k, got priority 0 against 1\n"
            "  a/k: rank must be above that of z/k, got priority 0 against 1\n");
  } while (std::ranges::next_permutation(order).found);
}

TEST_CASE("a query falls through to the best descriptor that takes it") {
  const Catalog catalog =
      catalog_of({descriptor("demo/general"), descriptor("demo/twin"), descriptor("demo/exact", exact_width(20)),
                  descriptor("demo/fast", R"("priority": 9, "symbols": {"C": {"max": 1}})")});
  CHECK(winner(catalog, smooth("f32:hw:10x20")) == "demo/fast");
  CHECK(winner(catalog, smooth("f32:hwc:10x20x3")) == "demo/exact");
  CHECK(winner(catalog, smooth("f32:hwc:10x21x3")) == "demo/general");
  CHECK(resolve(catalog, smooth(), {}).rejections.empty());
  CHECK(explain(catalog, smooth("f32:hwc:10x21x3"), {}).explanation() ==
        "demo/general matches (estimated)\n"
        "  demo/fast: C must be at most 1, got 3\n"
        "  demo/exact: src extent w must be 20, got 21\n"
        "  demo/twin: rank must be above that of demo/general, got an equal rank and a later id\n");
  CHECK(explain(catalog, smooth(), {}).rejections.at(1).got == "the same priority and a less specific match");

  const Resolution none = resolve(catalog, smooth("u8:hw:10x20"), {});
  CHECK_FALSE(none);
  CHECK(none.rejections.size() == 4);
  CHECK(none.explanation().starts_with("no descriptor matches\n  demo/fast: dtype must be f32, got u8\n"));
}

TEST_CASE("one descriptor's lets and refusal do not reach the next") {
  const Catalog catalog =
      catalog_of({descriptor("demo/a", R"("let": {"n": 7}, "requires": {"seven": "n == 7"}, "passes": 2,
                                          "grid": ["1 - pass", 1, 1])"),
                  descriptor("demo/b", R"("let": {"n": 9}, "grid": ["n + pass", 1, 1])")});
  CHECK(resolve(catalog, smooth(), {}).plan.value().dispatches.at(0).grid == Size3{9, 1, 1});
}

TEST_CASE("a pinned descriptor is the only one that may match") {
  const Catalog catalog =
      catalog_of({descriptor("demo/fast", R"("priority": 9)"), descriptor("demo/slow", exact_width(20))});
  Query query = smooth();
  query.demands.descriptor = "demo/slow";
  CHECK(winner(catalog, query) == "demo/slow");
  CHECK(explain(catalog, query, {}).explanation() ==
        "demo/slow matches (pinned)\n  demo/fast: id must be demo/slow, got demo/fast\n");

  query = smooth("f32:hw:10x21");
  query.demands.descriptor = "demo/slow";
  CHECK(resolve(catalog, query, {}).explanation() ==
        "no descriptor matches\n  demo/slow: src extent w must be 20, got 21\n");
}

TEST_CASE("among a thousand exact shapes, each query finds its own") {
  std::vector<std::string> descriptors{descriptor("demo/general")};
  for (int width = 1; width <= 1000; ++width) {
    descriptors.push_back(descriptor("demo/w" + std::to_string(width), exact_width(width)));
  }
  const Catalog catalog = catalog_of(descriptors);
  for (const std::string width : {"1", "617", "1000"})
    CHECK(winner(catalog, smooth("f32:hw:3x" + width)) == "demo/w" + width);
  CHECK(winner(catalog, smooth("f32:hw:3x1001")) == "demo/general");
}

TEST_CASE("a resolver gives equal queries one answer, and any other its own") {
  Resolver resolver(catalog_of({descriptor("demo/a")}), {});
  const auto asked = [&](const std::function<void(Query&)>& change) {
    Query query = smooth();
    query.facts["fill"] = 0.0;
    change(query);
    return resolver.resolve(query);
  };
  const auto first = asked([](Query&) {});
  CHECK(first->plan.value().descriptor->id == "demo/a");
  CHECK(asked([](Query&) {}) == first);
  CHECK(asked([](Query& query) { query.facts["fill"] = -0.0; }) != first);
  CHECK(asked([](Query& query) { query.parameters["axis"] = "y"; }) != first);
  CHECK(asked([](Query& query) { query.inputs[0].view.dims[Axis::y].stride += 4; }) != first);
  CHECK(asked([](Query& query) { query.inputs[1].data = std::make_shared<Bytes>(20, std::byte{1}); }) != first);
  CHECK_FALSE(*asked([](Query& query) { query.demands.threadgroup = Size3{1, 1, 1}; }));
  CHECK(asked([](Query&) {}) == first);

  for (int width = 1; width <= 1024; ++width)
    std::ignore = resolver.resolve(smooth("f32:hw:3x" + std::to_string(width)));
  CHECK(first.use_count() == 1);
}

}  // namespace
}  // namespace kerncat::test
