#include <doctest/doctest.h>

#include "kerncat/builtin.hpp"
#include "kerncat/program.hpp"
#include "queries.hpp"

namespace kerncat::test {
namespace {

Message profile_error(std::string_view json) {
  return thrown(ErrorCode::invalid_file, [&] { std::ignore = DeviceProfile::parse(json); });
}

TEST_CASE("a profile's JSON reads back") {
  const DeviceProfile odd{
      "GPU \"one\"", "virtual",          "driver 1", 1,  2,  3,
      {4, 5, 6},     {7, 8, 0xffffffff}, 9,          10, 11, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12},
      {"a"}};
  for (const DeviceProfile& profile : {odd, DeviceProfile::typical(), DeviceProfile{.features = {}}}) {
    CHECK(DeviceProfile::parse(profile.json()) == profile);
  }
}

TEST_CASE("a key that is left out is what Vulkan guarantees") {
  CHECK(DeviceProfile::parse("\xef\xbb\xbf{\"format\": 1,\r\n\"subgroup_size\": 64}") ==
        DeviceProfile{.subgroup_size = 64});
}

TEST_CASE("a malformed profile names its fault") {
  CHECK(profile_error("{") == "device profile: parse error at line 1");
  CHECK(profile_error("{}") == "the key 'format' is missing");
  CHECK(profile_error(R"({"format": 2})") == "reads format 1, got 2");
  CHECK(profile_error(R"({"format": 1, "cores": 4})") == "unknown key 'cores'");
  CHECK(profile_error(R"({"format": 1, "type": "gpu"})") == "type: must be discrete, integrated");
  CHECK(profile_error(R"({"format": 1, "max_grid": [1, 1]})") == "max_grid: must have 3 elements");
  CHECK(profile_error(R"({"format": 1, "max_grid": [1, -1, 1]})") == "max_grid[1]: must be from 0 to 4294967295");
  CHECK(profile_error(R"({"format": 1, "features": [1]})") == "features[0]: must be text");
}

TEST_CASE("subgroups of 8, 32 and 64 each get the kernel and the launch that suit them") {
  const Catalog catalog =
      Catalog()
          .with(operations_pack())
          .with(pack_of({descriptor("demo/warp",
                                    R"("priority": 2, "requires": {"subgroups of 32": "device.subgroup_size == 32"})"),
                         descriptor("demo/wide", R"("priority": 1, "threadgroup": ["device.subgroup_size", 4, 1],
                                  "grid": ["(W - 1) / device.subgroup_size + 1", 1, 1],
                                  "requires": {"a subgroup for a window": "device.subgroup_size > 2 * radius"})"),
                         descriptor("demo/any")},
                        ModuleCheck::none));
  const auto launch_for = [&](std::uint32_t subgroup, std::int64_t radius, std::uint32_t invocations = 256) {
    const DeviceProfile profile{.max_invocations = invocations, .subgroup_size = subgroup};
    const Plan plan = resolve(catalog, smooth("f32:hw:4x100", radius), profile).plan.value();
    return std::tuple(plan.descriptor->id, plan.threadgroup[0], plan.dispatches.at(0).grid[0]);
  };
  CHECK(launch_for(8, 3) == std::tuple("demo/wide", 8U, 13U));
  CHECK(launch_for(8, 4) == std::tuple("demo/any", 32U, 4U));
  CHECK(launch_for(32, 4) == std::tuple("demo/warp", 32U, 4U));
  CHECK(launch_for(64, 4) == std::tuple("demo/wide", 64U, 2U));
  CHECK(launch_for(64, 4, 128) == std::tuple("demo/any", 32U, 4U));
}

TEST_CASE("the built-in fast kernels match with subgroups of 8, 32 and 64, within Vulkan's least limits too") {
  for (DeviceProfile profile : {DeviceProfile(), DeviceProfile::typical()}) {
    for (const std::uint32_t subgroup : {8, 32, 64}) {
      profile.subgroup_size = subgroup;
      for (const char* step : {"blur:sigma=2", "blur:radius=50", "resize:scale=2", "resize:scale=0.2:like=pillow",
                               "letterbox:size=64x64", "convert:layout=chw", "space_to_depth:block=2:order=crd"}) {
        const Signature signature{.inputs = {View::parse("u8:hwc:270x480x3")}};
        const Program program = plan(builtin_catalog(), Pipeline().then(step), signature, profile);
        INFO(profile.name, ", ", subgroup, ": ", program.explanation());
        REQUIRE(program);
        for (const Stage& stage : program.stages) CHECK(stage.resolution.plan.value().descriptor->priority > 0);
      }
    }
  }
}

}  // namespace
}  // namespace kerncat::test
