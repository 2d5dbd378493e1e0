#include "result.hpp"

#include "kerncat/internal/fail.hpp"

namespace kerncat::vulkan {

void check(VkResult result, std::string_view action) {
  if (result >= VK_SUCCESS) return;
  const auto report = [&](ErrorCode code, std::string_view cause) { fail(code, "cannot {}: {}", action, cause); };
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return report(ErrorCode::out_of_memory, "the host is out of memory");
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return report(ErrorCode::out_of_memory, "the device is out of memory");
    case VK_ERROR_DEVICE_LOST: return report(ErrorCode::device_lost, "the device was lost; create a new Server");
    case VK_ERROR_TOO_MANY_OBJECTS: return report(ErrorCode::out_of_memory, "the driver is out of handles");
    case VK_ERROR_FRAGMENTATION:
    case VK_ERROR_FRAGMENTED_POOL:
    case VK_ERROR_OUT_OF_POOL_MEMORY: return report(ErrorCode::out_of_memory, "the driver is out of descriptors");
    case VK_ERROR_INVALID_EXTERNAL_HANDLE:
      return report(ErrorCode::invalid_argument, "the descriptor is not one that this device and driver exported");
    case VK_ERROR_INITIALIZATION_FAILED: return report(ErrorCode::driver, "the driver failed to initialize");
    case VK_ERROR_INCOMPATIBLE_DRIVER:
      return report(ErrorCode::no_device,
                    "there is no Vulkan driver; install the GPU's, or a software one (on Debian, mesa-vulkan-drivers)");
    case VK_ERROR_LAYER_NOT_PRESENT:
      return report(
          ErrorCode::no_device,
          "the layer VK_LAYER_KHRONOS_validation is missing; install it (on Debian, vulkan-validationlayers)");
    default: return report(ErrorCode::driver, fmt::format("the driver returned VkResult {}", static_cast<int>(result)));
  }
}

}  // namespace kerncat::vulkan
