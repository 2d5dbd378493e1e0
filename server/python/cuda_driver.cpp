#include "cuda_driver.hpp"

#ifdef __linux__
#include <dlfcn.h>
#endif

#include "kerncat/internal/fail.hpp"

namespace kerncat::python::cuda {

std::optional<Driver> Driver::open() {
#ifdef __linux__
  void* const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return std::nullopt;
  Driver driver;
#define KERNCAT_FIND(name, ...) driver.name = reinterpret_cast<Result (*)(__VA_ARGS__)>(dlsym(library, #name));
  KERNCAT_CUDA_FUNCTIONS(KERNCAT_FIND)
#undef KERNCAT_FIND
  // This is the newest of the others, from CUDA 11.0.
  if (driver.cuDevicePrimaryCtxRelease_v2 != nullptr && driver.cuInit(0) == success) return driver;
#endif
  return std::nullopt;
}

void Driver::check(Result result, std::string_view action) const {
  if (result == success) return;
  const char* text = nullptr;
  cuGetErrorString(result, &text);
  fail(ErrorCode::driver, "CUDA cannot {}: {} ({})", action, text != nullptr ? text : "unknown error", result);
}

}  // namespace kerncat::python::cuda
