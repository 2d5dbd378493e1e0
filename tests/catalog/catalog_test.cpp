#include <doctest/doctest.h>

#include "packs.hpp"

namespace kerncat::test {
namespace {

using Ids = std::vector<std::string>;

Ids ids_of(std::span<const std::shared_ptr<const Descriptor>> descriptors) {
  Ids ids;
  for (const auto& each : descriptors) ids.push_back(each->id);
  return ids;
}

TEST_CASE("a catalog finds what its packs hold, and adding a pack leaves it as it was") {
  const Catalog before = Catalog().with(operations_pack());
  const Catalog after = before.with(pack_of({descriptor("demo/b", R"("priority": 1)"), descriptor("demo/a")}));
  CHECK(ids_of(after.descriptors()) == Ids{"demo/a", "demo/b"});
  CHECK(ids_of(after.implementations("smooth@1")) == Ids{"demo/b", "demo/a"});
  CHECK(after.find_descriptor("demo/b")->priority == 1);
  CHECK(after.find_descriptor("demo/aa") == nullptr);
  CHECK(after.implementations("other@1").empty());
  CHECK(before.descriptors().empty());
  CHECK(Catalog().find_operation("smooth") == nullptr);
}

TEST_CASE("a bare name is an operation's newest version") {
  const Catalog catalog = Catalog().with(load_files({{"pack.json", R"({"format": 1, "name": "demo", "operations": [
      {"name": "zoom", "version": 2}, {"name": "zoom", "version": 10}, {"name": "zoom"}, {"name": "crop"}]})"}}));
  CHECK(catalog.find_operation("zoom")->version == 10);
  CHECK(catalog.find_operation("zoom@2")->version == 2);
  CHECK(catalog.find_operation("zoom@3") == nullptr);
  CHECK(catalog.operations().size() == 4);
  CHECK(catalog.operations()[0]->id() == "crop@1");
}

TEST_CASE("ids cannot clash between packs") {
  const Catalog catalog = catalog_with("");
  const auto error = [&](const Pack& pack) {
    return thrown(ErrorCode::invalid_pack, [&] { std::ignore = catalog.with(pack); });
  };
  CHECK(error(operations_pack()) ==
        "pack ops: pack.json: operations[0]: the catalog already has an operation smooth@1");
  CHECK(error(pack_of({descriptor("demo/new"), descriptor("demo/a")})).text ==
        "pack demo: pack.json: descriptors[1].id: the catalog already has this descriptor (in demo/a)");
  CHECK(catalog.find_descriptor("demo/new") == nullptr);
}

TEST_CASE("adding packs together is as adding each in turn") {
  const Pack operations = operations_pack();
  const Pack first = pack_of({descriptor("demo/a")});
  const Pack second = pack_of({descriptor("demo/b", R"("priority": 1)")});
  const Catalog catalog = Catalog().with(std::vector{operations, first, second});
  CHECK(ids_of(catalog.implementations("smooth@1")) == Ids{"demo/b", "demo/a"});
  const auto error = [](const std::vector<Pack>& packs) {
    return thrown(ErrorCode::invalid_pack, [&] { std::ignore = Catalog().with(packs); });
  };
  CHECK(error({operations, first, second, first}) == "the catalog already has this descriptor (in demo/a)");
  CHECK(error({first, operations}) == "neither this pack nor one added before it defines");
}

TEST_CASE("a descriptor must fit its operation, which may be in another pack") {
  CHECK(descriptor_error(R"("operation": "smooth@2")") == "operation: neither this pack nor one added before it");
  CHECK(descriptor_error(R"("operation": "smooth")") == "operation: must have a version, as in smooth@1");
  CHECK(descriptor_error(R"("category": "tensor")") == "category: smooth@1 has image, got tensor");
  CHECK(descriptor_error(R"("inputs": [{"name": "src", "extents": {}}])") ==
        "inputs: smooth@1 has src and taps, got src");
  CHECK(descriptor_error(R"("outputs": [{"name": "out", "extents": {}}])") == "outputs: smooth@1 has dst, got out");
  CHECK(descriptor_error(R"("static_parameters": {"axis": null})") ==
        "static_parameters: smooth@1 has axis and radius, got radius");
  CHECK(descriptor_error(R"("static_parameters": {"sigma": {}})") == "got axis, radius and sigma");
}

TEST_CASE("a descriptor can only name values that a parameter takes") {
  CHECK(descriptor_error(R"("static_parameters": {"axis": "z"})") ==
        "static_parameters.axis: the parameter is x or y, so it is never 'z'");
  CHECK(descriptor_error(R"("static_parameters": {"axis": {"values": ["x", 1]}})") == "never '1'");
  CHECK(descriptor_error(R"("static_parameters": {"axis": {"max": 1}})") == "a choice has no min or max");
  CHECK(descriptor_error(R"("static_parameters": {"radius": 1001})") == "never '1001'");
  CHECK(descriptor_error(R"("let": {"a": "'z' != axis"})") == "never 'z'");
  CHECK(descriptor_error(R"("let": {"a": "radius == '3'"})") ==
        "static_parameters.radius: the parameter is an integer");
}

}  // namespace
}  // namespace kerncat::test
