// Stands in for libcuda.so.1, with addresses that hold nothing. Its work finishes only when the test says so.
#include <unistd.h>

#include <array>
#include <cstdint>

namespace {

struct Import {
  int type;
  alignas(8) int fd;
};

std::intptr_t recorded_events = 0;
std::uint64_t next_address = 0;

}  // namespace

extern "C" {

std::array<std::uint8_t, 16> device_uuid;
std::intptr_t finished_events;
int imports, mappings, live_events, context_depth, host_waits, import_result;

int cuInit(unsigned /*flags*/) { return 0; }
int cuGetErrorString(int /*result*/, const char** text) { return *text = "made-up failure", 0; }

/// The second of two devices is the one that is shared.
int cuDeviceGet(int* device, int ordinal) { return *device = ordinal, ordinal < 2 ? 0 : 101; }
int cuDeviceGetUuid(decltype(device_uuid)* uuid, int device) {
  return *uuid = device_uuid, uuid->at(0) += 1 - device, 0;
}

int cuDevicePrimaryCtxRetain(void** context, int /*device*/) { return *context = &device_uuid, 0; }
int cuDevicePrimaryCtxRelease_v2(int /*device*/) { return 0; }
int cuCtxPushCurrent_v2(void* /*context*/) { return ++context_depth, 0; }
int cuCtxPopCurrent_v2(void** /*context*/) { return --context_depth, 0; }
int cuCtxSynchronize() { return ++host_waits, finished_events = recorded_events, 0; }

int cuEventCreate(std::intptr_t* event, unsigned /*flags*/) { return ++live_events, *event = recorded_events + 1, 0; }
int cuCtxRecordEvent(void* /*context*/, std::intptr_t event) { return recorded_events = event, 0; }
int cuEventQuery(std::intptr_t event) { return event <= finished_events ? 0 : 600; }
int cuEventSynchronize(std::intptr_t event) { return ++host_waits, finished_events = event, 0; }
int cuEventDestroy_v2(std::intptr_t /*event*/) { return --live_events, 0; }

int cuImportExternalMemory(void** /*memory*/, const Import* file) {
  return import_result != 0 ? import_result : (++imports, close(file->fd));
}
int cuExternalMemoryGetMappedBuffer(std::uint64_t* start, void* /*memory*/, const void* /*range*/) {
  return ++mappings, *start = next_address += std::uint64_t{1} << 40, 0;
}
int cuMemFree_v2(std::uint64_t /*start*/) { return --mappings, 0; }
int cuDestroyExternalMemory(void* /*memory*/) { return --imports, 0; }

int cuImportExternalSemaphore(void** semaphore, const Import* file) { return *semaphore = &imports, close(file->fd); }
int cuWaitExternalSemaphoresAsync(const void* /*semaphores*/, const void* /*values*/, unsigned /*count*/,
                                  void* /*stream*/) {
  return 0;
}
int cuDestroyExternalSemaphore(void* /*semaphore*/) { return 0; }
}
