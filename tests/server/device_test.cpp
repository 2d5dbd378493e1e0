#include <doctest/doctest.h>

#include <algorithm>
#include <cctype>

#include "affine.hpp"
#include "errors.hpp"

namespace kerncat::test {
namespace {

TEST_CASE("a device is chosen by any part of its name, in any case") {
  const vulkan::Instance instance;
  const std::vector<vulkan::PhysicalDevice> devices = vulkan::usable_devices(instance);
  CHECK(std::ranges::is_sorted(devices, {}, &vulkan::PhysicalDevice::is_software));
  CHECK(vulkan::choose_device(instance, "").handle == devices.front().handle);

  const std::string name = devices.back().profile.name;
  std::string part = name.substr(1);
  for (char& letter : part) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  CHECK(vulkan::choose_device(instance, part).profile.name == name);
  check_error(ErrorCode::no_device, "'abacus' in its name; the devices are:", [] { Rig({.name = "abacus"}); });
  check_error(ErrorCode::no_device, "\n  " + name, [] { Rig({.name = "abacus"}); });
}

TEST_CASE("a profile has at least what Vulkan guarantees and kerncat requires") {
  const DeviceProfile profile = Rig(plain_options()).launcher.profile();
  const DeviceProfile least;
  CHECK(std::ranges::includes(profile.features, least.features));
  CHECK(profile.features.contains("subgroupBasic"));
  CHECK(profile.max_invocations >= least.max_invocations);
  CHECK(profile.max_shared_memory >= least.max_shared_memory);
  CHECK(profile.max_push_constants >= least.max_push_constants);
  CHECK(DeviceProfile::parse(profile.json()) == profile);
}

TEST_CASE("the required features that a device lacks are named") {
  const vulkan::InstanceFunctions only_int64{
      .vkEnumerateDeviceExtensionProperties = [](auto, auto, auto, auto) { return VK_SUCCESS; },
      .vkGetPhysicalDeviceFeatures2 = [](auto, auto* offered) { offered->features.shaderInt64 = VK_TRUE; }};
  const vulkan::Features features(only_int64, VK_NULL_HANDLE, VK_API_VERSION_1_2);
  using Names = std::vector<std::string_view>;
  CHECK(features.present() == Names{"shaderInt64"});
  CHECK(features.missing() ==
        Names{"storageBuffer16BitAccess", "storageBuffer8BitAccess", "bufferDeviceAddress", "timelineSemaphore"});
}

// The loader takes its drivers and layers from the environment, so CTest runs each of these in a process of its own.

TEST_CASE("no-driver" * doctest::skip()) {
  check_error(ErrorCode::no_device, "there is no Vulkan driver", [] { Rig({.name = ""}); });
}

TEST_CASE("no-layer" * doctest::skip()) {
  check_error(ErrorCode::no_device, "VK_LAYER_KHRONOS_validation is missing",
              [] { vulkan::Instance([](std::string_view) {}); });
}

TEST_CASE("broken-driver" * doctest::skip()) {
  Rig rig;
  CHECK(rig.download(rig.upload({1, 2})) == Words{1, 2});
}

}  // namespace
}  // namespace kerncat::test
