#include <doctest/doctest.h>

#include "queries.hpp"

namespace kerncat::test {
namespace {

/// The usual query after one change.
Query changed(auto change) {
  Query query = smooth();
  change(query);
  return query;
}

Query with_view(Operand& (*operand)(Query&), const View& view) {
  return changed([&](Query& query) { operand(query) = {operand(query).name, view}; });
}

Operand& taps(Query& query) { return query.inputs[1]; }
Operand& dst(Query& query) { return query.outputs[0]; }

/// Changes to "base" that take any shape and dtype, and ask `demands` of src.
std::string src_with(const std::string& demands) {
  return R"("dtype": ["u8", "f32", "u32"], "inputs": [
      {"name": "src", "extents": {"n": "N", "d": "D", "h": "H", "w": "W", "c": "C"})" +
         (demands.empty() ? "" : ", " + demands) + R"(}, {"name": "taps", "extents": {"w": "2*radius+1"}}],
    "outputs": [{"name": "dst", "extents": {"n": "N", "d": "D", "h": "H", "w": "W", "c": "C"}}])";
}

Query strided(std::string_view image, Axis axis, std::int64_t stride) {
  Query query = smooth(image);
  query.inputs[0].view.dims[axis].stride = stride;
  return query;
}

TEST_CASE("the unchanged query matches") { CHECK(refusal("") == "matches"); }

TEST_CASE("category, operation and dtypes") {
  CHECK(refusal("", changed([](Query& q) { q.category = "tensor"; })) == "category must be image, got tensor");
  CHECK(refusal("", changed([](Query& q) { q.operation = "smooth@2"; })) ==
        "operation must be one that a descriptor implements, got smooth@2");
  CHECK(refusal("", changed([](Query& q) {
                  q.operation = "sharpen@1";
                  q.demands.descriptor = "demo/a";
                })) == "operation must be smooth@1, got sharpen@1");
  CHECK(refusal("", changed([](Query& q) { q.operation = "smooth"; })) == "matches");
  CHECK(refusal(R"("dtype": ["u8", "f16"])") == "dtype must be u8 or f16, got f32");
  CHECK(refusal(R"("accumulation_dtype": "f16")") == "accumulation dtype must be f32 or exact, got f16");
  CHECK(refusal(R"("accumulation_dtype": "exact")") == "matches");
  CHECK(refusal("", with_view(taps, View::parse("f16:w:5"))) == "taps dtype must be f32, got f16");
}

TEST_CASE("an output has the query's dtype unless the descriptor says otherwise") {
  Query query = with_view(dst, View::parse("u8:hwc:10x20x3"));
  const std::string listed =
      R"("outputs": [{"name": "dst", "extents": {"h": "H", "w": "W", "c": "C"}, "dtype": ["u8"]}])";
  CHECK(refusal("", query) == "dst dtype must be f32, got u8");
  CHECK(refusal(listed, query) == "matches");
  CHECK(refusal(listed) == "dst dtype must be u8, got f32");
}

TEST_CASE("each extent") {
  CHECK(refusal("", with_view(dst, View::parse("f32:hwc:11x20x3"))) == "dst extent h must be 10 (H), got 11");
  CHECK(refusal("", with_view(dst, View::parse("f32:hwc:10x19x3"))) == "dst extent w must be 20 (W), got 19");
  CHECK(refusal("", with_view(dst, View::parse("f32:hwc:10x20x4"))) == "dst extent c must be 3 (C), got 4");
  CHECK(refusal("", with_view(dst, View::parse("f32:dhwc:2x10x20x3"))) == "dst extent d must be 1, got 2");
  CHECK(refusal("", smooth("f32:nhwc:2x10x20x3")) == "src extent n must be 1, got 2");
  CHECK(refusal("", with_view(taps, View::parse("f32:w:7"))) == "taps extent w must be 5 (2*radius+1), got 7");
}

TEST_CASE("a descriptor of one exact shape, and a bounded family") {
  const std::string exact = R"(
      "inputs": [{"name": "src", "extents": {"h": 10, "w": 20, "c": 3}}, {"name": "taps", "extents": {"w": 5}}])";
  CHECK(refusal(exact) == "matches");
  CHECK(refusal(exact, smooth("f32:hwc:10x21x3")) == "src extent w must be 20, got 21");

  const std::string family = R"("symbols": {"C": {"min": 2, "max": 4}, "W": {"multiple_of": 4}})";
  CHECK(refusal(family, smooth("f32:hwc:1x4x2")) == "matches");
  CHECK(refusal(family, smooth("f32:hwc:999x8000x4")) == "matches");
  CHECK(refusal(family, smooth("f32:hwc:10x20x1")) == "C must be at least 2, got 1");
  CHECK(refusal(family, smooth("f32:hwc:10x20x5")) == "C must be at most 4, got 5");
  CHECK(refusal(family, smooth("f32:hwc:10x22x3")) == "W must be a multiple of 4, got 22");
}

TEST_CASE("operands") {
  CHECK(refusal("", changed([](Query& q) { q.inputs.pop_back(); })) == "inputs must be src and taps, got src");
  CHECK(refusal("", changed([](Query& q) { std::swap(q.inputs[0], q.inputs[1]); })) ==
        "inputs must be src and taps, got taps and src");
  CHECK(refusal("", changed([](Query& q) { q.outputs.push_back({"mask", dst(q).view}); })) ==
        "outputs must be dst, got dst and mask");
  CHECK(refusal("", changed([](Query& q) { q.extras.push_back({"ignored", dst(q).view}); })) == "matches");
}

TEST_CASE("reductions") {
  CHECK(refusal("", changed([](Query& q) { q.reductions.clear(); })) == "reductions must be tap, got none");
  CHECK(refusal(R"("reductions": [])") == "reductions must be none, got tap");
  CHECK(refusal("", changed([](Query& q) { q.reductions[0].name = "k"; })) == "reductions must be tap, got k");
  CHECK(refusal("", changed([](Query& q) { q.reductions[0].op = "max"; })) ==
        "tap operator must be weighted_sum, got max");
  CHECK(refusal("", changed([](Query& q) { q.reductions[0].extents = {5, 5}; })) == "tap rank must be 1, got 2");
  CHECK(refusal("", changed([](Query& q) { q.reductions[0].extents = {4}; })) ==
        "tap extent must be 5 (2*radius+1), got 4");
  CHECK(refusal(R"("reductions": [{"name": "tap", "operator": "weighted_sum", "extents": ["K"]}],
                   "symbols": {"K": {"max": 3}})") == "K must be at most 3, got 5");
}

TEST_CASE("static parameters") {
  CHECK(refusal("", changed([](Query& q) { q.parameters.erase("axis"); })) ==
        "static parameters must be axis and radius, got radius");
  CHECK(refusal("", changed([](Query& q) { q.parameters["sigma"] = 1.0; })) ==
        "static parameters must be axis and radius, got axis, radius and sigma");
  CHECK(refusal("", smooth("f32:hw:4x4", 32)) == "matches");
  CHECK(refusal("", smooth("f32:hw:4x4", 33)) == "radius must be at most 32, got 33");
  CHECK(refusal(R"("static_parameters": {"radius": {"min": 3}})") == "radius must be at least 3, got 2");
  CHECK(refusal(R"("static_parameters": {"radius": {"values": [1, 3]}})") == "radius must be 1 or 3, got 2");
  CHECK(refusal(R"("static_parameters": {"axis": "y"})") == "axis must be y, got x");
  CHECK(refusal(R"("static_parameters": {"axis": "x", "radius": 2})") == "matches");
}

TEST_CASE("fused work") {
  const Query query = changed([](Query& q) { q.fused = {"alpha", "post_ops"}; });
  CHECK(refusal("", query) == "fused work must be none, got alpha");
  CHECK(refusal(R"("fuses": ["alpha"])", query) == "fused work must be alpha, got post_ops");
  CHECK(refusal(R"("fuses": ["post_ops", "alpha"])", query) == "matches");
}

TEST_CASE("demands") {
  CHECK(refusal("", changed([](Query& q) { q.demands.threadgroup = {32, 4, 1}; })) == "matches");
  CHECK(refusal("", changed([](Query& q) { q.demands.threadgroup = {4, 32, 1}; })) ==
        "threadgroup must be the 4x32x1 that the query demands, got 32x4x1");
  const std::string tunable =
      R"("let": {"rows": 4, "fixed": 1}, "tunable": {"rows": [0, 3]}, "threadgroup": [32, "rows", 1])";
  const auto tiled = [](const char* name, std::int64_t value) {
    return changed([&](Query& q) { q.demands.tile = {{name, value}}; });
  };
  CHECK(refusal(tunable, tiled("fixed", 2)) == "tile choice must be rows, got fixed");
  CHECK(refusal(tunable, tiled("rows", 5)) == "tile choice rows must be 0 or 3, got 5");
  CHECK(refusal(tunable, tiled("rows", 0)) == "threadgroup.y must be from 1 to 128, got 0");
  CHECK(resolved(tunable, tiled("rows", 3)).plan.value().threadgroup == Size3{32, 3, 1});
  CHECK(resolved(tunable).plan.value().threadgroup == Size3{32, 4, 1});
}

TEST_CASE("layout") {
  const std::string planar = src_with(R"("layout": ["planar"])");
  const std::string interleaved = src_with(R"("layout": ["interleaved"])");
  const std::string blocked = src_with(R"("layout": ["blocked"])");
  CHECK(refusal(planar, smooth("f32:chw:3x10x20")) == "matches");
  CHECK(refusal(planar) == "src layout must be planar, got interleaved");
  CHECK(refusal(interleaved) == "matches");
  CHECK(refusal(interleaved, smooth("f32:chw:3x10x20")) == "src layout must be interleaved, got planar");
  CHECK(refusal(interleaved, smooth("f32:chwc4:4x10x20")) == "src layout must be interleaved, got blocked");
  CHECK(refusal(blocked, smooth("f32:chwc4:5x10x20")) == "matches");
  CHECK(refusal(blocked, smooth("f32:hwc:10x20x4")) == "src layout must be blocked, got interleaved");
  CHECK(refusal(planar, smooth("f32:hw:10x20")) == "matches");
  CHECK(refusal(interleaved, smooth("f32:hw:10x20")) == "matches");

  const Query gaps = strided("f32:hw:10x20", Axis::x, 8);
  CHECK(refusal(planar, gaps) == "src layout must be planar, got rows that have gaps or run backwards");
  CHECK(refusal(blocked, strided("f32:chwc4:5x10x20", Axis::x, 32)) != "matches");
  CHECK(refusal("", gaps) == "matches");
}

TEST_CASE("alignment") {
  const std::string rows = src_with(R"("alignment": 16)");
  const auto at = [](std::int64_t offset) { return changed([&](Query& q) { q.inputs[0].view.offset = offset; }); };
  CHECK(refusal(rows, at(32)) == "matches");
  CHECK(refusal(rows, at(8)) == "src offset must be a multiple of 16 bytes, got 8");
  CHECK(refusal(rows, strided("u8:hwc:4x5x3", Axis::y, 23)) == "src row stride must be a multiple of 16 bytes, got 23");
  CHECK(refusal(rows, smooth("u8:hwc:1x5x3")) == "matches");
  CHECK(refusal(rows, strided("u8:chw:3x2x16", Axis::c, 40)) ==
        "src channel stride must be a multiple of 16 bytes, got 40");
  CHECK(refusal(rows, strided("u8:nhw:3x2x16", Axis::n, 40)) ==
        "src batch stride must be a multiple of 16 bytes, got 40");
  CHECK(refusal(rows, strided("u8:dhw:3x2x16", Axis::z, 40)) ==
        "src slice stride must be a multiple of 16 bytes, got 40");

  CHECK(refusal("", at(4)) == "matches");
  CHECK(refusal("", at(2)) == "src offset must be a multiple of 4 bytes, got 2");
  CHECK(refusal("", strided("f32:hw:1x20", Axis::x, 6)) == "src pixel stride must be a multiple of 4 bytes, got 6");
  CHECK(refusal(src_with(R"("alignment": 1)"), at(1)) == "matches");
}

TEST_CASE("a kernel that unpacks sees four u8 channels, but its dtype lists name u32") {
  const std::string four =
      src_with("") + R"(, "symbols": {"C": {"min": 4}}, "requires": {"bytes": "src.dtype == 'u8'"})";
  CHECK(refusal(four, smooth("u32:hw:10x20")) == "C must be at least 4, got 1");
  CHECK(refusal(four + R"(, "unpacks": true)", smooth("u32:hw:10x20")) == "matches");
  CHECK(refusal(R"("dtype": ["u8"], "unpacks": true)", smooth("u32:hw:10x20")) == "dtype must be u8, got u32");
}

TEST_CASE("preconditions are tried in their written order, and show the values that they used") {
  CHECK(refusal(R"("requires": {"wide rows": "W > 100", "a tall image": "H > 100"})") ==
        "requires wide rows, got W = 20");
  CHECK(refusal(R"("requires": {"bytes along y": "src.dtype == 'u8' || axis == 'y' || C < C"})") ==
        "requires bytes along y, got src.dtype = f32, axis = x and C = 3");
  CHECK(refusal(R"("let": {"bad": "1 / 0"}, "requires": {"height": "H > 100 && bad"})") ==
        "requires height, got H = 10");
  CHECK(refusal(R"("requires": {"nothing": true})") == "matches");
}

TEST_CASE("each device limit") {
  CHECK(refusal("", smooth(), {.max_invocations = 127}) ==
        "threadgroup must be at most the device's 127 invocations, got 128");
  CHECK(refusal("", smooth(), {.max_threadgroup = {31, 4, 1}}) == "threadgroup.x must be from 1 to 31, got 32");
  CHECK(refusal("", smooth(), {.max_threadgroup = {32, 3, 1}}) == "threadgroup.y must be from 1 to 3, got 4");
  CHECK(refusal(R"("threadgroup": [1, 1, 65])") == "threadgroup.z must be from 1 to 64, got 65");
  CHECK(refusal("", smooth("f32:hw:1x2097121")) == "grid.x must be from 1 to 65535, got 65536");
  CHECK(refusal("", smooth("f32:hw:1x2097121"), DeviceProfile::typical()) == "matches");
  CHECK(refusal("", smooth("f32:hw:262140x1")) == "matches");
  CHECK(refusal("", smooth("f32:hw:262141x1")) == "grid.y must be from 1 to 65535, got 65536");
  CHECK(refusal(R"("grid": [1, 1, "C - 3"])") == "grid.z must be from 1 to 65535, got 0");
  CHECK(refusal(R"("shared_memory": 16384)") == "matches");
  CHECK(refusal(R"("shared_memory": 16385)") == "shared memory must be at most the device's 16384 bytes, got 16385");
  CHECK(refusal(R"("push_constants": [{"i32": 0, "offset": 124}])") == "matches");
  CHECK(refusal(R"("push_constants": [{"i32": 0, "offset": 128}])") ==
        "push constants must be at most the device's 128 bytes, got 132");
}

TEST_CASE("device features, of the descriptor and of its module") {
  CHECK(refusal(R"("features": ["subgroupQuad"])") == "device must have subgroupQuad, got minimal");
  CHECK(refusal(R"("features": ["subgroupQuad"])", smooth(), DeviceProfile::typical()) == "matches");
  CHECK(refusal(R"("module": "rows.spv")", smooth(), {.features = {"bufferDeviceAddress"}}) ==
        "device must have shaderInt64, got minimal");
  CHECK(refusal(R"("module": "features.spv")", smooth(), DeviceProfile::typical()) ==
        "device must have spirvCapability5373, got typical");
  const std::string wide = R"("requires": {"subgroups of 32 or more": "device.subgroup_size >= 32"})";
  CHECK(refusal(wide, smooth(), {.subgroup_size = 8}) ==
        "requires subgroups of 32 or more, got device.subgroup_size = 8");
  CHECK(refusal(wide, smooth(), {.subgroup_size = 32}) == "matches");
  CHECK(refusal(wide, smooth(), {.subgroup_size = 64}) == "matches");
}

TEST_CASE("a value that cannot be computed, or does not fit, refuses the descriptor") {
  const auto pushing = [](const std::string& field) { return refusal(R"("push_constants": [{)" + field + "}]"); };
  CHECK(refusal(R"("let": {"big": "W << 62"}, "scratch": "big + 1")") == "W << 62 must have a value, got an overflow");
  CHECK(pushing(R"("i32": "W / fact.absent")") == "W / fact.absent must have a value, got a division by zero");
  CHECK(pushing(R"("i32": "1 << 31")") == "1 << 31 must be from -2147483648 to 2147483647, got 2147483648");
  CHECK(pushing(R"("u32": "-W")") == "-W must be from 0 to 4294967295, got -20");
  CHECK(pushing(R"("u64": -1)") == "-1 must be from 0 to 9223372036854775807, got -1");
  CHECK(pushing(R"("i64": "W * 0.5")") == "W * 0.5 must be an integer, got the real 10");
  CHECK(pushing(R"("f32": 1e39)") == "1e+39 must fit f32, got 1e+39");
  CHECK(refusal(R"("module": "rows.spv", "constants": {"1": "1 << 32"})") ==
        "1 << 32 must be from -2147483648 to 4294967295, got 4294967296");
  CHECK(refusal(R"("passes": 4194305)") == "passes must be from 1 to 4194304, got 4194305");
  CHECK(refusal(R"("scratch": -1)") == "scratch must be from 0 to 4398046511104, got -1");
  CHECK(refusal(R"("parameter_block": [{"address": "src"}])") ==
        "src must be a table, since the parameter block holds its address, got a buffer's view");
}

TEST_CASE("a malformed query throws") {
  const auto error = [](auto change) {
    return thrown(ErrorCode::invalid_argument, [&] { std::ignore = resolved("", changed(change)); });
  };
  CHECK(error([](Query& q) { q.inputs.clear(); }) == "at least one input and one output");
  CHECK(error([](Query& q) { dst(q).view.offset = -4; }) == "dst: the view starts 4 bytes before its buffer");
  CHECK(error([](Query& q) { q.extras = {{"extra", {.offset = -1}}}; }) == "extra: the view starts");
  CHECK(error([](Query& q) { q.extras = {q.inputs[0]}; }) == "two operands called src");
  CHECK(error([](Query& q) { dst(q).name = "\n"; }) == R"(got '\x0a')");
  CHECK(error([](Query& q) { taps(q).view.offset = 4; }) == "taps: the view needs 24 bytes, but its table has 20");
  CHECK(error([](Query& q) { dst(q).data = taps(q).data; }) == "an output cannot be a table");
  CHECK(error([](Query& q) { q.parameters["axis"] = "z"; }) == "smooth: axis must be x or y, got 'z'");
  CHECK(error([](Query& q) { q.parameters["radius"] = -1.0; }) == "radius must be an integer from 0 to 1000");
  CHECK(error([](Query& q) { q.facts["a"] = "text"; }) == "the fact a must be a number");
  CHECK(error([](Query& q) { q.scratch_offset = 8; }) == "the scratch offset must be a multiple of 16");
  CHECK(error([](Query& q) { q.demands.tile["rows"] = 1.5; }) == "the tile choice rows must be an integer");
  CHECK(error([](Query& q) { q.demands.descriptor = "demo/b"; }) == "no descriptor 'demo/b'");
}

}  // namespace
}  // namespace kerncat::test
