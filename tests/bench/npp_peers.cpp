// Times the yardstick's rows that NVIDIA's NPP can do, and prints a JSON line for each way of doing one, in device
// microseconds. NPP's filters offer only the replicate border, so that is what they use.
//
// Usage: npp_peers [ROW...]
#include <cuda_runtime.h>
#include <fmt/format.h>
#include <npp.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <memory>
#include <random>
#include <set>
#include <stdexcept>
#include <vector>

namespace {

constexpr NppiSize frame{7680, 4320};
constexpr NppiSize square{8192, 8192};
constexpr NppiBorderType edge = NPP_BORDER_REPLICATE;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class T>
std::shared_ptr<T> upload(const std::vector<T>& host) {
  T* address = nullptr;
  check(cudaMalloc(&address, host.size() * sizeof(T)));
  std::shared_ptr<T> device(address, cudaFree);
  check(cudaMemcpy(address, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
  return device;
}

/// Sigma is half the radius.
std::shared_ptr<float> gaussian(int radius) {
  std::vector<float> taps;
  float sum = 0;
  for (int k = -radius; k <= radius; ++k) sum += taps.emplace_back(std::exp(-2.F * k * k / radius / radius));
  for (float& tap : taps) tap /= sum;
  return upload(taps);
}

class Peers {
 public:
  explicit Peers(std::set<std::string_view> rows) : rows_(std::move(rows)) {
    cudaDeviceProp device{};
    check(cudaGetDeviceProperties(&device, 0));
    context_ = {.nMultiProcessorCount = device.multiProcessorCount,
                .nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor,
                .nMaxThreadsPerBlock = device.maxThreadsPerBlock,
                .nSharedMemPerBlock = device.sharedMemPerBlock,
                .nCudaDevAttrComputeCapabilityMajor = device.major,
                .nCudaDevAttrComputeCapabilityMinor = device.minor};
    check(cudaEventCreate(&start_));
    check(cudaEventCreate(&end_));
    std::vector<float> noise(std::size_t{1} << 27);
    std::minstd_rand random;
    for (float& value : noise) value = static_cast<float>(random()) / static_cast<float>(std::minstd_rand::max());
    for (auto& buffer : buffers_) buffer = upload(noise);
  }

  template <class T>
  void blur(std::string_view name, int radius, NppiSize size, int channels, auto gauss, auto row, auto column) {
    const auto [in, between, out] = buffers<T>();
    const auto taps = gaussian(radius);
    const int count = 2 * radius + 1;
    const int pitch = size.width * channels * static_cast<int>(sizeof(T));
    report(name, "GaussAdvanced",
           [&] { return gauss(in, pitch, size, {}, out, pitch, size, count, taps.get(), edge, context_); });
    report(name, "Row+Column", [&] {
      return row(in, pitch, size, {}, between, pitch, size, taps.get(), count, radius, edge, context_) |
             column(between, pitch, size, {}, out, pitch, size, taps.get(), count, radius, edge, context_);
    });
  }

  void blur_rgb(std::string_view name, int radius, NppiMaskSize mask) {
    blur<Npp8u>(name, radius, frame, 3, nppiFilterGaussAdvancedBorder_8u_C3R_Ctx, nppiFilterRowBorder32f_8u_C3R_Ctx,
                nppiFilterColumnBorder32f_8u_C3R_Ctx);
    const auto [in, between, out] = buffers<Npp8u>();
    const int pitch = frame.width * 3;
    report(name, "Gauss, fixed taps", [&] {
      return nppiFilterGaussBorder_8u_C3R_Ctx(in, pitch, frame, {}, out, pitch, frame, mask, edge, context_);
    });
  }

  void blur_pass(std::string_view name, auto filter) {
    constexpr int radius = 8;
    const auto [in, between, out] = buffers<float>();
    const auto taps = gaussian(radius);
    const int pitch = square.width * 4;
    report(name, "Filter", [&] {
      return filter(in, pitch, square, {}, out, pitch, square, taps.get(), 2 * radius + 1, radius, edge, context_);
    });
  }

  void resize_f32(std::string_view name, NppiSize from, NppiSize to) {
    const auto [in, between, out] = buffers<float>();
    report(name, "Resize", [&] {
      return nppiResize_32f_C1R_Ctx(in, from.width * 4, from, whole(from), out, to.width * 4, to, whole(to),
                                    NPPI_INTER_LINEAR, context_);
    });
  }

  void resize_rgb(std::string_view name, unsigned count, NppiSize from, NppiSize to, int mode) {
    const auto [in, between, out] = buffers<Npp8u>();
    std::vector<NppiResizeBatchCXR> batch;
    for (std::ptrdiff_t i = 0; i < count; ++i) {
      batch.push_back(
          {in + i * from.width * from.height * 3, from.width * 3, out + i * to.width * to.height * 3, to.width * 3});
    }
    const auto on_device = upload(batch);
    report(name, "ResizeBatch", [&] {
      return nppiResizeBatch_8u_C3R_Ctx(from, whole(from), to, whole(to), mode, on_device.get(), count, context_);
    });
    report(name, "Resize", [&] {
      int status = 0;
      for (const NppiResizeBatchCXR& one : batch) {
        status |= nppiResize_8u_C3R_Ctx(static_cast<const Npp8u*>(one.pSrc), one.nSrcStep, from, whole(from),
                                        static_cast<Npp8u*>(one.pDst), one.nDstStep, to, whole(to), mode, context_);
      }
      return status;
    });
  }

 private:
  static NppiRect whole(NppiSize size) { return {0, 0, size.width, size.height}; }

  template <class T>
  [[nodiscard]] std::array<T*, 3> buffers() const {
    const auto as_elements = [&](std::size_t index) { return reinterpret_cast<T*>(buffers_.at(index).get()); };
    return {as_elements(0), as_elements(1), as_elements(2)};
  }

  /// The median of seven rounds. A way whose `status` is not 0 did not do the work.
  void report(std::string_view name, std::string_view how, const std::function<int()>& run) {
    if (!rows_.empty() && !rows_.contains(name)) return;
    constexpr int calls = 5;
    const int status = run();
    std::array<float, 7> milliseconds{};
    for (float& time : milliseconds) {
      check(cudaEventRecord(start_));
      for (int call = 0; call < calls; ++call) run();
      check(cudaEventRecord(end_));
      check(cudaEventSynchronize(end_));
      check(cudaEventElapsedTime(&time, start_, end_));
    }
    std::ranges::sort(milliseconds);
    fmt::print(R"({{"name": "{}", "how": "{}", "npp": {:.1f}, "status": {}, "version": "{}.{}.{}"}})"
               "\n",
               name, how, milliseconds[milliseconds.size() / 2] * 1000 / calls,
               status | static_cast<int>(cudaGetLastError()), NPP_VER_MAJOR, NPP_VER_MINOR, NPP_VER_PATCH);
  }

  std::set<std::string_view> rows_;
  NppStreamContext context_{};
  cudaEvent_t start_{}, end_{};
  std::array<std::shared_ptr<float>, 3> buffers_;
};

}  // namespace

int main(int argc, char** argv) try {
  Peers peers({argv + 1, argv + argc});
  peers.blur_rgb("blur-u8c3-r2", 2, NPP_MASK_SIZE_5_X_5);
  peers.blur_rgb("blur-u8c3-r7", 7, NPP_MASK_SIZE_15_X_15);
  peers.blur<Npp8u>("blur-u8c4-r15", 15, frame, 4, nppiFilterGaussAdvancedBorder_8u_C4R_Ctx,
                    nppiFilterRowBorder32f_8u_C4R_Ctx, nppiFilterColumnBorder32f_8u_C4R_Ctx);
  peers.blur<float>("blur-f32-r4", 4, square, 1, nppiFilterGaussAdvancedBorder_32f_C1R_Ctx,
                    nppiFilterRowBorder_32f_C1R_Ctx, nppiFilterColumnBorder_32f_C1R_Ctx);
  peers.blur_pass("blur-pass-x-f32-r8", nppiFilterRowBorder_32f_C1R_Ctx);
  peers.blur_pass("blur-pass-y-f32-r8", nppiFilterColumnBorder_32f_C1R_Ctx);
  peers.resize_f32("bilinear-f32-up", {4096, 4096}, square);
  peers.resize_rgb("bilinear-u8c3-down", 16, {3840, 2160}, {2560, 1440}, NPPI_INTER_LINEAR);
  peers.resize_rgb("bilinear-u8c3-up", 16, {1920, 1080}, {3840, 2160}, NPPI_INTER_LINEAR);
  peers.resize_rgb("bicubic-u8c3-up", 16, {1920, 1080}, {3840, 2160}, NPPI_INTER_CUBIC);
  peers.resize_rgb("area-u8c3-thumb", 64, {1920, 1080}, {480, 270}, NPPI_INTER_SUPER);
} catch (const std::exception& error) {
  fmt::print(stderr, "npp_peers: {}\n", error.what());
  return 1;
}
