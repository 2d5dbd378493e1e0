#include "instance.hpp"

#include <array>
#include <utility>

#include "kerncat/internal/fail.hpp"
#include "result.hpp"

namespace kerncat::vulkan {
namespace {

constexpr const char* validation_layer = "VK_LAYER_KHRONOS_validation";
constexpr std::array validation_extensions{VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                                           VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
constexpr VkValidationFeatureEnableEXT gpu_assisted = VK_VALIDATION_FEATURE_ENABLE_GPU_ASSISTED_EXT;

VKAPI_ATTR VkBool32 VKAPI_CALL forward(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                       VkDebugUtilsMessageTypeFlagsEXT /*types*/,
                                       const VkDebugUtilsMessengerCallbackDataEXT* data, void* sink) noexcept {
  // Recent layers also warn of how they have set themselves up, which says nothing of the calls that they check.
  const std::string_view id = data->pMessageIdName != nullptr ? data->pMessageIdName : "";
  if (id == "VALIDATION-SETTINGS" || id == "WARNING-Setting-Limit-Adjusted") return VK_FALSE;
  (*static_cast<const MessageSink*>(sink))(data->pMessage);
  return VK_FALSE;
}

/// General messages are left out: they are the loader's remarks on the drivers and layers that are installed.
VkDebugUtilsMessengerCreateInfoEXT messenger_for(MessageSink& sink) {
  return {
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity =
          VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
      .pfnUserCallback = forward,
      .pUserData = &sink,
  };
}

}  // namespace

Instance::Instance(MessageSink on_validation_message) : sink_(std::move(on_validation_message)) {
  const PFN_vkGetInstanceProcAddr find = open_loader();
  if (find(nullptr, "vkEnumerateInstanceVersion") == nullptr) {
    fail(ErrorCode::no_device, "the Vulkan loader has version 1.0, and kerncat needs Vulkan 1.2");
  }

  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "kerncat", .apiVersion = own_api_version};
  const VkDebugUtilsMessengerCreateInfoEXT messenger = messenger_for(sink_);
  const VkValidationFeaturesEXT checks{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                       .pNext = &messenger,  // Hears about creating and destroying the instance.
                                       .enabledValidationFeatureCount = 1,
                                       .pEnabledValidationFeatures = &gpu_assisted};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  if (validates()) {
    info.pNext = &checks;
    info.enabledLayerCount = 1;
    info.ppEnabledLayerNames = &validation_layer;
    info.enabledExtensionCount = validation_extensions.size();
    info.ppEnabledExtensionNames = validation_extensions.data();
  }
  const auto create = reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"));
  check(create(&info, nullptr, &handle_), "start Vulkan");
  vk_ = load_functions(find, handle_);

  if (!validates()) return;
  const VkResult result = vk_.vkCreateDebugUtilsMessengerEXT(handle_, &messenger, nullptr, &messenger_);
  if (result != VK_SUCCESS) vk_.vkDestroyInstance(handle_, nullptr);
  check(result, "listen to the validation layer");
}

Instance::Instance(const VulkanGpu& gpu) : is_borrowed_(true), handle_(gpu.instance) {
  if (gpu.get_instance_proc_addr == nullptr || handle_ == VK_NULL_HANDLE || gpu.physical_device == VK_NULL_HANDLE) {
    refuse("a VulkanGpu needs get_instance_proc_addr, instance and physical_device");
  }
  if (gpu.api_version < VK_API_VERSION_1_2) fail(ErrorCode::no_device, "the instance must be made for Vulkan 1.2");
  vk_ = load_functions(gpu.get_instance_proc_addr, handle_);
}

Instance::~Instance() {
  if (is_borrowed_) return;
  if (validates()) {
    vk_.vkDestroyDebugUtilsMessengerEXT(handle_, messenger_, nullptr);
  } else {
    // The loader unloads the drivers with the last instance, and NVIDIA's fails to load again after some dozens of
    // times. So the first instance to end stays for the life of the process.
    static auto* const resident = handle_;
    if (handle_ == resident) return;
  }
  vk_.vkDestroyInstance(handle_, nullptr);
}

}  // namespace kerncat::vulkan
