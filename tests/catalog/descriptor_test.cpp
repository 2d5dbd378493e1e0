#include <doctest/doctest.h>

#include <algorithm>

#include "packs.hpp"

namespace kerncat::test {
namespace {

/// The JSON of demo/a, without white space, in a pack whose second file holds `templates`.
std::string expanded(const std::string& templates, const std::string& members) {
  const Pack pack = load_files(
      {{"pack.json", manifest(R"("include": ["more.json"], "descriptors": [{"id": "demo/a", )" + members + "}]")},
       {"more.json", R"({"templates": {)" + templates + "}}"}},
      ModuleCheck::none);
  std::string json = Catalog().with(operations_pack()).with(pack).find_descriptor("demo/a")->json();
  std::erase_if(json, [](char c) { return c == ' ' || c == '\n'; });
  return json;
}

Message template_error(const std::string& templates, const std::string& members) {
  return thrown(ErrorCode::invalid_pack, [&] { expanded(templates, members); });
}

/// `count` members, each made by `member(name, next name)`.
std::string chain(int count, auto member) {
  std::string text;
  for (int i = 0; i < count; ++i) text += member("n" + std::to_string(i), "n" + std::to_string(i + 1)) + ", ";
  return text + "\"n" + std::to_string(count) + "\": ";
}

TEST_CASE("a descriptor's public fields are read") {
  const Catalog catalog = catalog_with(
      R"("summary": "Rows", "priority": -5, "dtype": ["u8", "f16"], "let": {"rows": 4}, "tunable": {"rows": [2, 8]})");
  const Descriptor& read = *catalog.find_descriptor("demo/a");
  CHECK(read.summary == "Rows");
  CHECK(read.operation == "smooth@1");
  CHECK(read.priority == -5);
  CHECK(read.entry_point == "main");
  CHECK(read.module->name == "plain.spv");
  CHECK(read.dtypes == std::vector{DType::u8, DType::f16});
  CHECK(read.tunable.at("rows") == std::vector<std::int64_t>{2, 8});
}

TEST_CASE("templates merge objects, append to four lists and replace the rest") {
  const Message json{expanded(
      R"("first": {"let": {"a": 1, "b": 2, "c": 3}, "fuses": ["alpha"], "dtype": ["u8"], "priority": 1, "summary": "x",
                   "extras": ["e"], "push_constants": [{"i32": 1}], "parameter_block": [{"i32": 3}]},
         "second": {"let": {"b": 20, "c": null}, "priority": 2, "extras": ["f"], "parameter_block": [{"i32": 4}]})",
      R"("extends": ["base", "first", "second"], "let": {"d": 4}, "fuses": ["post_ops"], "dtype": ["f16"],
         "summary": null, "push_constants": [{"i32": 2}])")};
  CHECK(json == R"("let":{"a":1,"b":20,"d":4})");
  CHECK(json == R"("fuses":["alpha","post_ops"])");
  CHECK(json == R"("extras":["e","f"])");
  CHECK(json == R"("push_constants":[{"i32":1},{"i32":2}])");
  CHECK(json == R"("parameter_block":[{"i32":3},{"i32":4}])");
  CHECK(json == R"("dtype":["f16"])");
  CHECK(json == R"("priority":2)");
  CHECK(json != "summary");
  CHECK(json != "extends");
}

TEST_CASE("a template reached twice applies once") {
  CHECK(Message{expanded(R"("root": {"extends": ["base"], "push_constants": [{"i32": 1}], "priority": 1},
                            "left": {"extends": ["root"], "priority": 2}, "right": {"extends": ["root"]})",
                         R"("extends": ["left", "right"])")} == R"("push_constants":[{"i32":1}],"priority":2)");
}

TEST_CASE("faulty templates do not load") {
  CHECK(template_error("", R"("extends": ["lost"])") == "descriptors[0].extends[0]: unknown template 'lost'");
  CHECK(template_error(R"("a": {"extends": ["b"]}, "b": {"extends": ["a"]})", R"("extends": ["a"])") ==
        "more.json: templates.b.extends[0]: template 'a' extends itself");
  CHECK(template_error(R"("base": {})", R"("extends": ["base"])") == "already has a template 'base'");
  CHECK(template_error(R"("unused": {"gird": 1})", R"("extends": ["base"])") == "templates.unused: unknown key 'gird'");
  const auto link = [](const std::string& name, const std::string& next) {
    return '"' + name + R"(": {"extends": [")" + next + R"("]})";
  };
  CHECK(template_error(chain(100, link) + "{}", R"("extends": ["n0"])") == "at most 64 templates");
}

TEST_CASE("a load error names the pack, the file, the JSON path, the cause and the descriptor") {
  CHECK(descriptor_error(R"("grid": [1, "rows + 1", 1])").text ==
        "pack demo: pack.json: descriptors[0].grid[1]: unknown name 'rows' in 'rows + 1' (in demo/a or its templates)");
}

TEST_CASE("malformed keys") {
  for (const std::string key : {"operation", "module", "dtype", "accumulation_dtype", "inputs", "outputs", "grid"}) {
    CHECK(descriptor_error('"' + key + "\": null") == "the key '" + key + "' is missing");
  }
  CHECK(descriptor_error(R"("prioritty": 1)") == "unknown key 'prioritty': use id,");
  CHECK(descriptor_error(R"("priority": 1.5)") == "priority: must be an integer, got 1.5");
  CHECK(descriptor_error(R"("priority": 18446744073709551615)") == "priority: must be from");
  CHECK(descriptor_error(R"("unpacks": 1)") == "unpacks: must be true or false, got 1");
  CHECK(descriptor_error(R"("dtype": "f32")") == "dtype: must be a list");
  CHECK(descriptor_error(R"("dtype": [])") == "dtype: must not be empty");
  CHECK(descriptor_error(R"("dtype": ["f64"])") == "dtype[0]: unknown dtype 'f64'");
  CHECK(descriptor_error(R"("dtype": ["u8", "u8"])") == "dtype[1]: 'u8' is repeated");
  CHECK(descriptor_error(R"("accumulation_dtype": "wide")") == "accumulation_dtype: unknown dtype 'wide'");
  CHECK(descriptor_error(R"("threadgroup": [32, 4])") == "threadgroup: must have 3 elements, got 2");
  CHECK(descriptor_error(R"("passes": [1])") == "passes: must be an expression");
  CHECK(descriptor_error(R"("static_parameters": {"axis": ["x"]})") == "put several in 'values'");
  CHECK(descriptor_error(R"("static_parameters": {"radius": {"min": 40}})") == "min 40 is above max 32");
}

TEST_CASE("malformed operands, symbols and reductions") {
  const auto output = [](const std::string& members) { return descriptor_error(R"("outputs": [{)" + members + "}]"); };
  CHECK(output(R"("name": "src", "extents": {})") == "outputs[0].name: the operand 'src' is repeated");
  CHECK(output(R"("name": "scratch", "extents": {})") == "an operand cannot be called 'scratch'");
  CHECK(output(R"("name": "dst", "extents": {"y": 1})") == "unknown key 'y': use n, c, d, h or w");
  CHECK(output(R"("name": "dst", "extents": {"w": "2*Z"})") == "extents.w: unknown name 'Z'");
  CHECK(output(R"("name": "dst", "extents": {"w": "width"})") == "unknown name 'width'");
  CHECK(output(R"("name": "dst", "extents": {}, "layout": ["nchw"])") == "must be planar, interleaved or blocked");
  CHECK(output(R"("name": "dst", "extents": {}, "alignment": 32)") == "alignment: must be from 1 to 16");
  CHECK(output(R"("name": "dst", "extents": {}, "alignment": 12)") == "must be a power of two");
  CHECK(descriptor_error(R"("extras": ["taps"])") == "the operand 'taps' is repeated");
  CHECK(descriptor_error(R"("symbols": {"Q": {"max": 4}})") == "symbols.Q: 'Q' is not a symbol");
  CHECK(descriptor_error(R"("symbols": {"C": {"min": 3, "max": 2}})") == "symbols.C.max: must be from 3");
  CHECK(descriptor_error(R"("symbols": {"C": {"multiple_of": 0}})") == "multiple_of: must be from 1");
  CHECK(descriptor_error(R"("reductions": [{"name": "r", "operator": "sum", "extents": []},
                                           {"name": "r", "operator": "max", "extents": []}])") ==
        "reductions[1]: the reduction 'r' is repeated");
}

TEST_CASE("names are resolved at load, even in a let that nothing uses") {
  for (const std::string name : {"other.w", "src.x", "src.stride", "device.name", "fact.", "threadgroup.w", "sigma"}) {
    CHECK(descriptor_error(R"("let": {"a": ")" + name + "\"}") == "let.a: unknown name '" + name + "'");
  }
  CHECK(descriptor_error(R"("let": {"a": "b + 1", "b": "c", "c": "0 && a"})") == "let.a: 'a' depends on itself");
  CHECK(descriptor_error(R"("let": {"a": "threadgroup.x"}, "threadgroup": ["a", 4, 1])") == "depends on itself");
  CHECK(descriptor_error(R"("let": {"radius": 1})") == "the name 'radius' is already taken");
  CHECK(descriptor_error(R"("let": {"pass": 1})") == "the name 'pass' is already taken");
  CHECK(descriptor_error(R"("let": {"a b": 1})") == "must be a name of letters");
  CHECK(descriptor_error(R"("tunable": {"rows": [1]})") == "tunable.rows: 'rows' is not a name in 'let'");
  CHECK(descriptor_error(R"("let": {"a": "pass"}, "scratch": "a")") == "scratch: only the grid and the push constants");
  CHECK(descriptor_error(R"("threadgroup": ["pass", 4, 1])") == "'threadgroup.x' cannot depend on 'pass'");
}

TEST_CASE("depth counts through lets") {
  const auto link = [](const std::string& name, const std::string& next) {
    return '"' + name + "\": \"" + next + " + " + next + '"';
  };
  CHECK(descriptor_error(R"("let": {)" + chain(100, link) + "1}").text == "");
  CHECK(descriptor_error(R"("let": {)" + chain(200, link) + "1}") == "more than 256 levels deep");
  CHECK(descriptor_error(R"("let": {)" + chain(1000, link) + "1}") == "more than 256 levels deep");
}

TEST_CASE("malformed fields") {
  const auto fields = [](const std::string& list) { return descriptor_error(R"("push_constants": [)" + list + "]"); };
  CHECK(fields(R"({"f64": 1})") == "push_constants[0]: unknown key 'f64'");
  CHECK(fields(R"({"i32": 1, "f32": 1})") == "exactly one type");
  CHECK(fields(R"({"offset": 0})") == "exactly one type");
  CHECK(fields(R"({"address": ["src", "mask"]})") == "address[1]: 'mask' is not one of the descriptor's");
  CHECK(fields(R"({"view": "scratch"})") == "'scratch' is not one of the descriptor's");
  CHECK(fields(R"({"i64": 1, "offset": 4})") == "the offset must be a multiple of 8, got 4");
  CHECK(fields(R"({"i64": 1}, {"i32": 1, "offset": 4})") == "push_constants[1].offset: must be from 8");
  CHECK(fields(R"({"i32": 1, "offset": 65536})") == "at most 65536 bytes");
  CHECK(descriptor_error(R"("parameter_block": [{"i32": "pass"}])") == "only the grid and the push constants");
}

TEST_CASE("image operands need a second module, whose bindings are theirs") {
  CHECK(descriptor_error(R"("image_operands": ["src"])") == "cannot read plain.images.spv");
  CHECK(descriptor_error(R"("image_operands": ["sauce"])") == "'sauce' is not an input, an output or an extra");
  CHECK(descriptor_error(R"("image_operands": ["src", "src"])") == "'src' is repeated");
  CHECK(descriptor_error(R"("image_operands": ["src"], "bindings": [])") == "cannot go with 'bindings'");
  const std::string text = manifest(R"("descriptors": [)" + descriptor("demo/a", R"("image_operands": ["src"])") + "]");
  CHECK(manifest_error(text, {{"plain.images.spv", module_bytes("plain.spv")}}).text.empty());
  CHECK(manifest_error(text, {{"plain.images.spv", module_bytes("bound.spv")}}) == "the next binding of set 0");
}

}  // namespace
}  // namespace kerncat::test
