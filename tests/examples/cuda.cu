// A CUDA program that reads kerncat's results where they lie. Two semaphores keep the sides in step on the GPU: no
// pixel passes through the host, and the host waits only at the end.
#include <cuda_runtime.h>

#include <cstring>
#include <iostream>
#include <kerncat/kerncat.hpp>
#include <stdexcept>

namespace {

constexpr int frame_count = 200;

void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

/// CUDA and Vulkan number their devices differently.
void use_device_of(const kerncat::Server& server) {
  int count = 0;
  check(cudaGetDeviceCount(&count));
  const auto& uuid = server.sharing().id.device_uuid;
  for (int device = 0; device < count; ++device) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device));
    if (std::memcmp(properties.uuid.bytes, uuid.data(), uuid.size()) == 0) return check(cudaSetDevice(device));
  }
  throw std::runtime_error("CUDA does not have " + server.profile().name);
}

/// CUDA takes over each descriptor that it imports.
cudaExternalSemaphore_t imported(const kerncat::Semaphore& semaphore) {
  cudaExternalSemaphoreHandleDesc handle{};
  handle.type = cudaExternalSemaphoreHandleTypeTimelineSemaphoreFd;
  handle.handle.fd = semaphore.export_fd();
  cudaExternalSemaphore_t result = nullptr;
  check(cudaImportExternalSemaphore(&result, &handle));
  return result;
}

/// A whole block. Other exportable tensors in it need only their own `place_of`.
struct Mapping {
  explicit Mapping(const kerncat::MemoryFile& file) {
    cudaExternalMemoryHandleDesc handle{};
    handle.type = cudaExternalMemoryHandleTypeOpaqueFd;
    handle.handle.fd = file.fd;
    handle.size = static_cast<std::size_t>(file.size);
    handle.flags = file.is_dedicated ? cudaExternalMemoryDedicated : 0;
    check(cudaImportExternalMemory(&memory, &handle));
    cudaExternalMemoryBufferDesc all{};
    all.size = handle.size;
    check(cudaExternalMemoryGetMappedBuffer(&start, memory, &all));
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() {
    cudaFree(start);
    cudaDestroyExternalMemory(memory);
  }

  cudaExternalMemory_t memory = nullptr;
  void* start = nullptr;
};

__managed__ unsigned long long right_values;

__global__ void count_right(const float* values, int count, float expected) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int right = __syncthreads_count(i < count && fabsf(values[i] - expected) < 0.01F);
  if (threadIdx.x == 0) atomicAdd(&right_values, right);
}

}  // namespace

int main() try {
  using namespace kerncat;
  Server server;
  use_device_of(server);

  // Every frame is brighter by 1, so a read that comes too soon or too late sees the wrong values.
  const View view = View::parse("f32:hw:2048x2048");
  const Tensor frame = server.upload(Bytes(view.bytes().end), view);
  const Prepared brighten = server.prepare(Pipeline().then("linear:alpha=1:beta=1"), {.inputs = {view}});
  const Prepared shrink =
      server.prepare(Pipeline().resize({1280, 720}, {.filter = Filter::lanczos}), {.inputs = {view}});
  const Tensor result = server.allocate_exportable(shrink.program().output);
  const int count = static_cast<int>(result.view.element_count());

  const Mapping block(export_block(*result.buffer));
  const auto* values =
      reinterpret_cast<const float*>(static_cast<const char*>(block.start) + place_of(*result.buffer).offset);
  const Semaphore frames_read = server.make_semaphore();
  const cudaExternalSemaphore_t written = imported(server.progress());
  const cudaExternalSemaphore_t read = imported(frames_read);

  for (int i = 0; i < frame_count; ++i) {
    server.launch(brighten, {&frame, 1}, frame);
    server.wait_for(frames_read, i);
    server.launch(shrink, {&frame, 1}, result);

    cudaExternalSemaphoreWaitParams wait{};
    wait.params.fence.value = server.flush();
    check(cudaWaitExternalSemaphoresAsync(&written, &wait, 1));
    count_right<<<(count + 255) / 256, 256>>>(values, count, static_cast<float>(i + 1));
    cudaExternalSemaphoreSignalParams signal{};
    signal.params.fence.value = i + 1;
    check(cudaSignalExternalSemaphoresAsync(&read, &signal, 1));
  }
  check(cudaDeviceSynchronize());
  check(cudaDestroyExternalSemaphore(written));
  check(cudaDestroyExternalSemaphore(read));

  const auto wrong = static_cast<unsigned long long>(frame_count) * count - right_values;
  std::cout << frame_count << " frames, " << wrong << " wrong values\n";
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
