#include "functions.hpp"

#ifdef _WIN32
#define NOMINMAX
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include "kerncat/internal/fail.hpp"

namespace kerncat::vulkan {
namespace {

#if defined(_WIN32)
constexpr const char* loader_name = "vulkan-1.dll";
#elif defined(__APPLE__)
constexpr const char* loader_name = "libvulkan.1.dylib";
#else
constexpr const char* loader_name = "libvulkan.so.1";
#endif

}  // namespace

PFN_vkGetInstanceProcAddr open_loader() {
#ifdef _WIN32
  const HMODULE library = LoadLibraryA(loader_name);
  const FARPROC entry = library != nullptr ? GetProcAddress(library, "vkGetInstanceProcAddr") : nullptr;
#else
  void* library = dlopen(loader_name, RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "vkGetInstanceProcAddr") : nullptr;
#endif
  if (entry == nullptr) {
    fail(ErrorCode::no_device, "the Vulkan loader {} cannot be opened: install it (on Debian, libvulkan1)",
         loader_name);
  }
  return reinterpret_cast<PFN_vkGetInstanceProcAddr>(entry);
}

#define KERNCAT_LOAD(name) .name = reinterpret_cast<PFN_##name>(find(handle, #name)),

InstanceFunctions load_functions(PFN_vkGetInstanceProcAddr find, VkInstance handle) {
  return {KERNCAT_INSTANCE_FUNCTIONS(KERNCAT_LOAD)};
}

DeviceFunctions load_functions(PFN_vkGetDeviceProcAddr find, VkDevice handle) {
  return {KERNCAT_DEVICE_FUNCTIONS(KERNCAT_LOAD)};
}

}  // namespace kerncat::vulkan
