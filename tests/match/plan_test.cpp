#include <doctest/doctest.h>

#include <bit>
#include <cstring>

#include "queries.hpp"

namespace kerncat::test {
namespace {

using Integers = std::vector<std::int64_t>;

Plan plan_of(std::string_view changes, const Query& query = smooth(),
             const DeviceProfile& profile = DeviceProfile::typical()) {
  const Resolution found = resolved(changes, query, profile);
  REQUIRE_MESSAGE(found, found.explanation());
  return *found.plan;
}

template <class T>
std::vector<T> read(const Block& block, std::size_t offset, std::size_t count = 1) {
  std::vector<T> values(count);
  REQUIRE(offset + count * sizeof(T) <= block.bytes.size());
  std::memcpy(values.data(), block.bytes.data() + offset, count * sizeof(T));
  return values;
}

/// What the expressions of a JSON list come to.
Integers values_of(const std::string& list, std::size_t count, const Query& query, const std::string& more = "") {
  const DeviceProfile profile{.type = "software", .vendor_id = 77, .subgroup_size = 8};
  return read<std::int64_t>(
      plan_of(more + R"("parameter_block": [{"i64": [)" + list + "]}]", query, profile).parameter_block, 0, count);
}

/// Each relocation as "offset:operand".
std::string addresses(const Plan& plan, const Block& block) {
  std::string text;
  for (const auto [at, binding] : block.relocations) {
    const bool own = binding == Relocation::parameter_block;
    text += std::to_string(at) + ':' +
            (own ? "block" : plan.bindings.at(static_cast<std::size_t>(binding)).operand.name) + ' ';
  }
  return text;
}

TEST_CASE("a plain plan") {
  const Query query = smooth("f32:hwc:10x70x3");
  const Plan plan = plan_of("", query);
  CHECK(plan.descriptor->id == "demo/a");
  CHECK(plan.threadgroup == Size3{32, 4, 1});
  REQUIRE(plan.dispatches.size() == 1);
  CHECK(plan.dispatches[0].grid == Size3{3, 3, 1});
  CHECK(plan.dispatches[0].push_constants.bytes.empty());
  CHECK(plan.parameter_block.bytes == Bytes(16));
  CHECK(plan.scratch_size == 0);
  REQUIRE(plan.bindings.size() == 3);
  CHECK(plan.bindings[0].access == Access::read);
  CHECK(plan.bindings[0].may_alias_output);
  CHECK(plan.bindings[1].operand.data == query.inputs[1].data);
  CHECK_FALSE(plan.bindings[1].may_alias_output);
  CHECK(plan.bindings[2].access == Access::write);
  CHECK(plan.bindings[2].operand.buffer == output_buffer);
  CHECK(plan.bindings[2].operand.view == query.outputs[0].view);
}

TEST_CASE("fields take their natural or stated offsets") {
  const Plan plan = plan_of(R"("push_constants": [{"i32": "-W"}, {"address": ["dst", "parameter_block"]},
      {"u32": 4294967295}, {"view": "src"}, {"f32": ["H", "1.0 / 4"]}, {"u64": "1 << 40", "offset": 112}])");
  const Block& block = plan.dispatches[0].push_constants;
  CHECK(block.bytes.size() == 120);
  CHECK(read<std::int32_t>(block, 0) == std::vector{-20});
  CHECK(addresses(plan, block) == "8:dst 16:block ");
  CHECK(read<std::uint32_t>(block, 24) == std::vector{0xffffffffU});
  CHECK(read<std::int64_t>(block, 32, 5) == Integers{0, 4, 0, 240, 12});
  CHECK(read<std::int32_t>(block, 72, 6) == std::vector{1, 3, 1, 10, 20, 1});
  CHECK(read<float>(block, 96, 2) == std::vector{10.0F, 0.25F});
  CHECK(read<std::int64_t>(block, 112) == Integers{std::int64_t{1} << 40});
}

TEST_CASE("every kind of name has its value") {
  Query query = smooth("f32:chwc4:5x10x20");
  query.inputs[0].view = View::parse("f32:chwc4:5x12x20").cropped(Axis::y, 2, 10).flipped(Axis::y);
  query.outputs[0].view.offset = 8;
  query.parameters["axis"] = "y";
  query.facts = {{"count", std::int64_t{9}}, {"ratio", 2.5}};
  query.fused = {"alpha"};
  const auto values = [&](const std::string& list, std::size_t count) {
    return values_of(list, count, query, R"("fuses": ["alpha", "post_ops"], "let": {"b": "a + 1", "a": "H"}, )");
  };
  CHECK(values(R"("src.n", "src.c", "src.d", "src.h", "src.w", "src.stride.h", "src.min.h")", 7) ==
        Integers{1, 5, 1, 10, 20, -320, 2});
  CHECK(values(R"("src.dtype", "src.size", "src.floating", "src.block", "src.lanes", "src.present")", 6) ==
        Integers{6, 4, 1, 4, 4, 1});
  CHECK(values(R"("src.row_alignment", "dst.row_alignment", "dst.element_alignment")", 3) == Integers{16, 8, 4});
  CHECK(values(R"("radius", "axis", "axis == 'y'", "axis != 'y'", "b", "threadgroup.y", true)", 7) ==
        Integers{2, 1, 1, 0, 11, 4, 1});
  CHECK(values(R"x("fact.count", "floor(fact.ratio * 2)", "fact.absent", "fused.alpha", "fused.post_ops")x", 5) ==
        Integers{9, 5, 0, 1, 0});
  CHECK(values(R"("device.subgroup_size", "device.max_invocations", "device.max_shared_memory", "device.vendor_id",
                  "device.software")",
               5) == Integers{8, 128, 16384, 77, 1});
}

TEST_CASE("constants are sorted by id and typed by their module") {
  Query query = smooth();
  const auto constants = [&](std::int64_t fact) {
    query.facts["x"] = fact;
    return plan_of(R"("module": "rows.spv", "constants": {"2": "fact.x", "1": "fact.x", "0": "threadgroup.x"},
                      "static_parameters": {"radius": {"constant_id": 3}})",
                   query)
        .constants;
  };
  const auto two = std::bit_cast<std::uint32_t>(2.0F);
  using Constants = std::vector<SpecializationConstant>;
  CHECK(constants(0) == Constants{{0, 32}, {1, 0}, {2, 0}, {3, two}});
  CHECK(constants(-2) == Constants{{0, 32}, {1, 0xfffffffe}, {2, 1}, {3, two}});
  CHECK(constants(0xffffffff) == Constants{{0, 32}, {1, 0xffffffff}, {2, 1}, {3, two}});
}

TEST_CASE("extras are bound when the descriptor lists them and the query has them") {
  Query query = smooth();
  query.extras = {{"unlisted", View::parse("u8:w:1")},
                  {"table", query.inputs[1].view, first_input_buffer, query.inputs[1].data},
                  {"addend", View::parse("u32:hw:10x20"), first_input_buffer + 1}};
  const std::string extras = R"("extras": ["absent", "addend", "table"], "unpacks": true, )";
  const Plan plan = plan_of(extras + R"("push_constants": [{"address": ["absent", "addend", "scratch"]}],
                                        "parameter_block": [{"view": "absent"}, {"address": ["table", "absent"]}])",
                            query);
  REQUIRE(plan.bindings.size() == 5);
  CHECK(addresses(plan, plan.dispatches[0].push_constants) == "0:block 8:addend 16:block ");
  CHECK(addresses(plan, plan.parameter_block) == "64:table 72:block ");
  CHECK(plan.parameter_block.bytes == Bytes(80));
  CHECK(plan.bindings[3].may_alias_output);
  CHECK(plan.bindings[3].operand.buffer == first_input_buffer + 1);
  CHECK_FALSE(plan.bindings[4].may_alias_output);
  CHECK(values_of(R"("absent.present", "absent.w", "absent.size", "addend.c", "addend.size")", 5, query, extras) ==
        Integers{0, 0, 0, 4, 1});
}

TEST_CASE("scratch starts at the query's offset") {
  Query query = smooth();
  query.scratch_offset = 48;
  const Plan plan = plan_of(R"("scratch": "W * H + 1", "push_constants": [{"address": "scratch"}])", query);
  const Binding& scratch = plan.bindings.back();
  CHECK(plan.scratch_size == 249);
  CHECK(scratch.access == Access::read_write);
  CHECK(scratch.operand.buffer == scratch_buffer);
  CHECK(scratch.operand.view.bytes() == ByteRange{48, 249});
  CHECK(addresses(plan, plan.dispatches[0].push_constants) == "0:scratch ");
  CHECK(plan_of("", query).scratch_size == 0);

  const Plan huge = plan_of(R"("scratch": "(1 << 33) + 1")", query);
  CHECK(huge.scratch_size == 48 + (std::int64_t{1} << 33) + 4096);
  CHECK(huge.bindings.back().operand.view.bytes() == ByteRange{48, huge.scratch_size});
  CHECK(huge.bindings.back().operand.view.is_dense());
}

TEST_CASE("each pass has its own grid and push constants") {
  const Plan plan = plan_of(R"x("passes": "ceil_div(H, 4)", "let": {"first": "pass * 4", "rows": "min(4, H - first)"},
      "grid": [1, "rows", 1], "push_constants": [{"address": "dst"}, {"i32": ["W", "first", "pass"]}])x");
  REQUIRE(plan.dispatches.size() == 3);
  for (int pass = 0; const Dispatch& dispatch : plan.dispatches) {
    CHECK(dispatch.grid == Size3{1, pass < 2 ? 4U : 2U, 1});
    CHECK(read<std::int32_t>(dispatch.push_constants, 8, 3) == std::vector{20, 4 * pass, pass});
    CHECK(addresses(plan, dispatch.push_constants) == "0:dst ");
    ++pass;
  }
}

TEST_CASE("the concrete descriptor has numbers for every symbol") {
  const Query query = smooth();
  Message json{concrete_json(query, plan_of(R"("module": "rows.spv", "constants": {"1": "W", "3": {"f32": 0.5}})"))};
  std::erase_if(json.text, [](char c) { return c == ' ' || c == '\n'; });
  CHECK(json == R"({"id":"demo/a","category":"image","operation":"smooth@1")");
  CHECK(json == R"("dtype":"f32","accumulation_dtype":"f32")");
  CHECK(json == R"("outputs":[{"name":"dst","dtype":"f32","extents":{"h":10,"w":20,"c":3}}])");
  CHECK(json == R"("reductions":[{"name":"tap","operator":"weighted_sum","extents":[5]}])");
  CHECK(json == R"("static_parameters":{"axis":"x","radius":2})");
  CHECK(json == R"("threadgroup":[32,4,1],"grid":[1,3,1],"passes":1,"scratch":0)");
  CHECK(json == R"("constants":{"1":20,"3":{"f32":0.5}})");
}

}  // namespace
}  // namespace kerncat::test
