#include <doctest/doctest.h>

#include "packs.hpp"

namespace kerncat::test {
namespace {

/// A launch of rows.spv that is right, until one of its parts is replaced.
struct Rows {
  std::string constants = R"("0": "threadgroup.x")";
  std::string addresses = R"({"address": ["parameter_block", "src", "dst"]})";
  std::string numbers = R"({"i32": ["W", "H"]}, {"f32": 0.5})";
  std::string block = R"({"view": "src"})";
  std::string more = R"("priority": 0)";

  [[nodiscard]] Message error() const {
    return descriptor_error(R"("module": "rows.spv", "constants": {)" + constants + R"(}, "push_constants": [)" +
                            addresses + ", " + numbers + R"(], "parameter_block": [)" + block + "], " + more);
  }
};

Message module_error(const std::string& bytes) {
  return manifest_error(manifest(R"("descriptors": [)" + descriptor("demo/a") + "]"), {{"plain.spv", bytes}});
}

TEST_CASE("a module must be whole, valid SPIR-V") {
  const std::string& plain = module_bytes("plain.spv");
  CHECK(module_error(plain).text == "");
  CHECK(module_error("") == "descriptors[0].module: plain.spv is not SPIR-V: it has 0 bytes");
  CHECK(module_error(plain + "x") == "not a header and whole words");
  CHECK(module_error("#version 460\nvoid main() {}\n") == "lacks the magic number");
  CHECK(module_error(plain.substr(0, 24)) == "an instruction is cut short");
  CHECK(module_error(plain.substr(0, plain.size() - 4)) == "plain.spv is not valid SPIR-V for Vulkan 1.2");
  CHECK(module_error(plain + std::string(16 << 20, '\0')) == "plain.spv is larger than 16 MiB");
  CHECK(descriptor_error(R"("module": "lost.spv")") == "module: cannot read lost.spv");
}

TEST_CASE("every truncation of a module is an error") {
  const std::string& plain = module_bytes("plain.spv");
  for (std::size_t size = 0; size < plain.size(); size += 4) CHECK(module_error(plain.substr(0, size)) == "SPIR-V");
}

TEST_CASE("a module's features and hash are known with or without the full check") {
  const auto module_of = [](const std::string& name, ModuleCheck check) {
    return catalog_with(R"("module": ")" + name + '"', check).find_descriptor("demo/a")->module;
  };
  for (const ModuleCheck check : {ModuleCheck::full, ModuleCheck::none}) {
    CHECK(module_of("plain.spv", check)->features.empty());
    CHECK(module_of("features.spv", check)->features ==
          std::vector<std::string>{"shaderFloat16", "shaderSignedZeroInfNanPreserveFloat32", "spirvCapability5373",
                                   "subgroupBasic", "subgroupVote"});
  }
  CHECK(module_of("rows.spv", ModuleCheck::none)->features ==
        std::vector<std::string>{"bufferDeviceAddress", "shaderInt64"});
  CHECK(module_of("plain.spv", ModuleCheck::none)->hash == module_of("plain.spv", ModuleCheck::full)->hash);
  CHECK(module_of("plain.spv", ModuleCheck::none)->hash != module_of("rows.spv", ModuleCheck::none)->hash);
}

TEST_CASE("the entry point must exist, and each binding that it uses be filled") {
  CHECK(descriptor_error(R"("entry_point": "run")") == "plain.spv has no compute entry point 'run'; it has main");
  CHECK(descriptor_error(R"("module": "bound.spv")") == "bound.spv binds 'Pixels' at set 1, binding 2");
}

TEST_CASE("a scalar block layout must be asked for") {
  const std::string scalar = R"("module": "scalar.spv", "push_constants": [{"f32": [1, 2, 3, 4, 5]}])";
  CHECK(descriptor_error(scalar) == "not valid SPIR-V");
  CHECK(descriptor_error(scalar + R"(, "features": ["scalarBlockLayout"])").text == "");
}

TEST_CASE("the schedule must equal the launch") {
  CHECK(descriptor_error(R"("threadgroup": [16, 4, 1])") ==
        "threadgroup: threadgroup.x is '16', but plain.spv fixes it at 32");
  CHECK(descriptor_error(R"("threadgroup": [32, 8, 1])") == "threadgroup.y is '8', but plain.spv fixes it at 4");
  CHECK(descriptor_error(R"("threadgroup": [32, 4, "C"])") == "threadgroup.z is 'C', but plain.spv fixes it at 1");
  const std::string by_let = R"("let": {"half": 16}, "threadgroup": ["2 * half", 4, 1])";
  CHECK(descriptor_error(by_let).text == "");
  CHECK(descriptor_error(by_let + R"(, "tunable": {"half": [8]})") == "fixes it at 32");

  const char* const unset =
      "takes its workgroup size from specialization constant 0, which must be set to threadgroup.x";
  CHECK(Rows{.constants = ""}.error() == unset);
  CHECK(Rows{.constants = R"("0": 64)"}.error() == unset);
  CHECK(Rows{.constants = R"("0": "threadgroup.y")"}.error() == unset);
  CHECK(Rows{.constants = R"("0": 32)"}.error().text == "");
  CHECK(Rows{.more = R"("threadgroup": ["W", 4, 1])"}.error().text == "");
  CHECK(Rows{.more = R"("threadgroup": [32, 2, 1])"}.error() == "rows.spv fixes it at 4");
}

TEST_CASE("specialization constants must exist and have their module's type") {
  const auto setting = [](const std::string& more) { return Rows{.constants = R"("0": 32, )" + more}.error(); };
  CHECK(setting(R"("1": "radius", "2": "axis == 'y'", "3": {"f32": 0.5})").text == "");
  CHECK(setting(R"("9": 1)") == "constants.9: rows.spv has no specialization constant 9");
  CHECK(setting(R"("3": 1)") == "constant 3 of rows.spv is a float");
  CHECK(setting(R"("1": {"f32": 1})") == "constant 1 of rows.spv is not a float");
  CHECK(setting(R"("4": 1)") == "must be a bool or 32 bits wide");
  CHECK(setting(R"("RADIUS": 1)") == "the key must be a specialization id");
  CHECK(Rows{.more = R"("static_parameters": {"radius": {"constant_id": 0}})"}.error() == "constant 0 is set twice");
  CHECK(Rows{.more = R"("static_parameters": {"radius": {"constant_id": 9}})"}.error() ==
        "no specialization constant 9");
}

TEST_CASE("a template may set constants that a module lacks") {
  CHECK(manifest_error(manifest(R"("include": ["more.json"],
                                   "descriptors": [{"id": "demo/a", "extends": ["base", "shared"]}])"),
                       {{"more.json", R"({"templates": {"shared": {
                           "constants": {"9": 1}, "static_parameters": {"radius": {"constant_id": 8}}}}})"}})
            .text == "");
}

TEST_CASE("push constants are compared scalar by scalar") {
  CHECK(Rows{}.error().text == "");
  CHECK(Rows{.numbers = R"({"u32": "W"}, {"i32": "H"}, {"f32": 1, "offset": 32})"}.error().text == "");
  CHECK(Rows{.numbers = R"({"i32": ["W", "H", "C"]})"}.error() ==
        "push_constants: at offset 32 the descriptor has a 32-bit integer (C), but rows.spv has a 32-bit float (bias)");
  CHECK(Rows{.numbers = R"({"i64": "W"}, {"f32": 1})"}.error() == "at offset 24 the descriptor has a 64-bit integer");
  CHECK(Rows{.numbers = R"({"i32": ["W", "H"]})"}.error() ==
        "at offset 32 rows.spv has a 32-bit float (bias), which no field fills");
  CHECK(Rows{.numbers = R"({"i32": "W"}, {"f32": 1, "offset": 32})"}.error() == "at offset 28 rows.spv has");
  CHECK(Rows{.numbers = R"({"i32": ["W", "H"]}, {"f32": [1, 2]})"}.error() ==
        "at offset 36 the descriptor has a 32-bit float (2), but rows.spv has nothing");
  CHECK(Rows{.addresses = R"({"address": ["parameter_block", "src"]}, {"u64": 0})"}.error() ==
        "at offset 16 the descriptor has a 64-bit integer (0), but rows.spv has an address (dst)");
  CHECK(descriptor_error(R"("push_constants": [{"i32": 1}])") == "but plain.spv has nothing");
}

TEST_CASE("structs, arrays, vectors and matrices are flattened") {
  const auto nested = [](const std::string& taps) {
    return descriptor_error(R"("module": "nested.spv", "push_constants": [{"i32": 0}, )" + taps + R"(,
        {"address": ["src", "dst"]}, {"f32": [1, 2, 3]}, {"f32": [4, 5, 6], "offset": 80},
        {"f32": [1, 2, 3, 4, 5, 6], "offset": 96}])");
  };
  CHECK(nested(R"({"f32": [1, 2, 3], "offset": 16}, {"i32": 0}, {"f32": [1, 2, 3]}, {"i32": 0})").text == "");
  CHECK(nested(R"({"f32": [1, 2, 3], "offset": 16}, {"i32": 0}, {"f32": [1, 2, 3, 4]})") == "(taps[1].first)");
  CHECK(nested(R"({"f32": [1, 2, 3]}, {"i32": 0}, {"f32": [1, 2, 3]}, {"i32": 0})") == "at offset 4");
}

TEST_CASE("the parameter block is compared with the struct that its address points to") {
  CHECK(Rows{.block = R"({"view": "src"}, {"f32": [1, 2, 3]})"}.error().text == "");
  CHECK(Rows{.block = ""}.error() == "parameter_block: at offset 0 rows.spv has a 64-bit integer (view.strides[0])");
  CHECK(Rows{.block = R"({"i32": 1}, {"view": "src"})"}.error() == "at offset 0 the descriptor has a 32-bit integer");
}

}  // namespace
}  // namespace kerncat::test
