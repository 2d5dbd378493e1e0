#include <doctest/doctest.h>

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

}  // namespace
}  // namespace kerncat::test
