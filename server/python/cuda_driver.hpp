#pragma once

// The few calls of CUDA's driver API that lending memory takes. They are declared here and found at run time, so that
// building needs nothing of CUDA. The structures have the layout of those in cuda.h, on 64-bit Linux.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace kerncat::python::cuda {

using Result = int;
using Address = std::uint64_t;
using Stream = std::uintptr_t;  ///< 1 is the legacy default stream, as in DLPack.
using Context = struct OpaqueContext*;
using Event = struct OpaqueEvent*;
using Memory = struct OpaqueMemory*;
using Semaphore = struct OpaqueSemaphore*;

inline constexpr Result success = 0;
inline constexpr Result not_ready = 600;
inline constexpr unsigned event_without_timing = 2;

struct alignas(8) FileHandle {
  int fd = -1;
  std::array<int, 3> other_kinds{};
};

struct MemoryImport {
  int type = 1;  ///< An opaque file descriptor.
  FileHandle handle;
  std::uint64_t size = 0;
  unsigned is_dedicated = 0;
  std::array<unsigned, 16> reserved{};
};

struct MappedRange {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::array<unsigned, 17> reserved{};
};

struct SemaphoreImport {
  int type = 9;  ///< The file descriptor of a timeline semaphore.
  FileHandle handle;
  std::array<unsigned, 17> reserved{};
};

struct SemaphoreWait {
  std::uint64_t value = 0;
  std::array<unsigned, 33> reserved{};
};

#define KERNCAT_CUDA_FUNCTIONS(X)                                          \
  X(cuCtxPopCurrent_v2, Context*)                                          \
  X(cuCtxPushCurrent_v2, Context)                                          \
  X(cuCtxRecordEvent, Context, Event)                                      \
  X(cuCtxSynchronize, void)                                                \
  X(cuDestroyExternalMemory, Memory)                                       \
  X(cuDestroyExternalSemaphore, Semaphore)                                 \
  X(cuDeviceGet, int*, int)                                                \
  X(cuDeviceGetUuid, std::array<std::uint8_t, 16>*, int)                   \
  X(cuDevicePrimaryCtxRelease_v2, int)                                     \
  X(cuDevicePrimaryCtxRetain, Context*, int)                               \
  X(cuEventCreate, Event*, unsigned)                                       \
  X(cuEventDestroy_v2, Event)                                              \
  X(cuEventQuery, Event)                                                   \
  X(cuEventSynchronize, Event)                                             \
  X(cuExternalMemoryGetMappedBuffer, Address*, Memory, const MappedRange*) \
  X(cuGetErrorString, Result, const char**)                                \
  X(cuImportExternalMemory, Memory*, const MemoryImport*)                  \
  X(cuImportExternalSemaphore, Semaphore*, const SemaphoreImport*)         \
  X(cuInit, unsigned)                                                      \
  X(cuMemFree_v2, Address)                                                 \
  X(cuWaitExternalSemaphoresAsync, const Semaphore*, const SemaphoreWait*, unsigned, Stream)

struct Driver {
  /// Empty if the machine has no CUDA driver, or that has no device. The library stays loaded.
  [[nodiscard]] static std::optional<Driver> open();

  /// Throws `driver` for a failure. `action` completes "CUDA cannot ...".
  void check(Result result, std::string_view action) const;

  // Only cuCtxRecordEvent, which came with CUDA 12.5, may be null.
#define KERNCAT_DECLARE(name, ...) Result (*name)(__VA_ARGS__) = nullptr;
  KERNCAT_CUDA_FUNCTIONS(KERNCAT_DECLARE)
#undef KERNCAT_DECLARE
};

}  // namespace kerncat::python::cuda
