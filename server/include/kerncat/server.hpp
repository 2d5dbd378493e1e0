#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kerncat/builtin.hpp"
#include "kerncat/cache_folder.hpp"
#include "kerncat/program.hpp"
#include "kerncat/tensor.hpp"

namespace kerncat {

namespace vulkan {
struct DeviceFunctions;
}

/// The devices that kerncat can use, best first. Throws if there is no Vulkan driver, or none has what it needs.
[[nodiscard]] std::vector<DeviceProfile> list_devices();

struct ServerOptions {
  /// Part of a device's name, in any case. Empty takes the best GPU, or else a software driver.
  std::string device;
  Catalog catalog = builtin_catalog();

  /// Where what is worth keeping between processes goes. If it is empty, the server reads and writes no such file.
  std::filesystem::path cache_folder = default_cache_folder();

  /// If set, the server runs under the Khronos validation layer with GPU-assisted bounds checks and sends each warning
  /// and error here. Every buffer is then a `VkBuffer` of its own, so that the layer sees an overrun of its last word.
  /// It must not throw. It is called from any thread, until the server and all its tensors and preparations are gone.
  std::function<void(std::string_view)> on_validation_message;

  /// For tests: may replace entries in the table that every call to the device goes through, before its first use.
  std::function<void(vulkan::DeviceFunctions&)> wrap_functions;
};

/// A program with its pipelines compiled and its tables uploaded. Immutable and cheap to copy.
class Prepared {
 public:
  [[nodiscard]] const Program& program() const;

 private:
  friend class Server;
  struct State;
  [[nodiscard]] const State& state() const;

  std::shared_ptr<const State> state_;
};

/// Runs pipelines on one Vulkan device. Work is asynchronous and takes effect in the order that it was given.
///
/// Any number of threads may call one server. Its tensors and preparations may outlive it. Once the device is lost,
/// every call that needs it throws `device_lost`.
class Server {
 public:
  explicit Server(ServerOptions options = {});
  Server(Server&&) noexcept;
  Server& operator=(Server&&) noexcept;
  ~Server();

  [[nodiscard]] const DeviceProfile& profile() const;
  [[nodiscard]] Catalog catalog() const;

  /// Later preparations and runs match against `catalog`. Queued work and what is already prepared keep their kernels.
  void set_catalog(Catalog catalog);

  /// A new buffer that ends where `view` does. Its contents are undefined.
  [[nodiscard]] Tensor allocate(const View& view);

  /// A new buffer with a copy of all of `bytes`, which the caller may reuse at once.
  [[nodiscard]] Tensor upload(std::span<const std::byte> bytes, const View& view);
  [[nodiscard]] Tensor upload(const HostTensor& host) { return upload(host.bytes, host.view); }

  /// Copies of many images in one new buffer.
  [[nodiscard]] std::vector<Tensor> upload_batch(std::span<const HostTensor> images);

  /// Waits for the tensor and returns its elements, dense in its layout.
  [[nodiscard]] HostTensor download(const Tensor& tensor);

  /// Copy bytes to and from a buffer, whatever views it has. `read` waits.
  void write(const std::shared_ptr<Buffer>& buffer, std::int64_t offset, std::span<const std::byte> bytes);
  void read(const std::shared_ptr<Buffer>& buffer, std::int64_t offset, std::span<std::byte> bytes);

  /// Matches, builds tables and compiles, once. Throws `no_match`, with the explanation, if a stage has no plan.
  [[nodiscard]] Prepared prepare(const Pipeline& pipeline, const Signature& signature);
  [[nodiscard]] Prepared prepare(const Query& query);

  /// Queues prepared work on tensors with the views that it was prepared for. It does not compile, and waits only when
  /// hundreds of launches are unfinished. An idle device starts at once; for a busy one, small launches gather until
  /// there are enough to submit or someone waits.
  /// Throws if a view leaves its buffer, or the output overlaps an input where that is not safe.
  void launch(const Prepared& prepared, std::span<const Tensor> inputs, const Tensor& output);

  /// Prepares, or reuses a recent preparation, and launches: into a new tensor, or into `output`.
  [[nodiscard]] Tensor run(const Pipeline& pipeline, const Tensor& input);
  [[nodiscard]] Tensor run(const Pipeline& pipeline, std::span<const Tensor> inputs);
  void run(const Pipeline& pipeline, std::span<const Tensor> inputs, const Tensor& output);

  /// As `run`, on images of any sizes and in any buffers, which become the rows of one batch; see
  /// `Signature::is_batch`.
  [[nodiscard]] Tensor run_batch(const Pipeline& pipeline, std::span<const Tensor> images);
  void run_batch(const Pipeline& pipeline, std::span<const Tensor> images, const Tensor& output);

  /// As `run_batch`, on boxes of one frame. The frame is one tensor, or the planes that a `yuv` step takes.
  [[nodiscard]] Tensor run_boxes(const Pipeline& pipeline, std::span<const Tensor> frame, std::span<const Box> boxes);

  /// Returns when all work given so far is done.
  void wait();

  /// Launches `repeats` times in a row and waits. Returns device microseconds for one launch, from GPU timestamps.
  [[nodiscard]] double time(const Prepared& prepared, std::span<const Tensor> inputs, const Tensor& output,
                            int repeats = 1);

  /// For tuning: what the driver says of each stage's compiled kernel, such as its registers and spilled bytes, as
  /// "name: value" lines. They are empty without VK_KHR_pipeline_executable_properties. It compiles each stage again.
  [[nodiscard]] std::vector<std::string> statistics(const Prepared& prepared) const;

 private:
  struct State;
  [[nodiscard]] Prepared load(Program program);
  [[nodiscard]] Prepared recall(const Pipeline& pipeline, std::span<const Tensor> inputs, const Signature& rest);
  [[nodiscard]] Tensor launch_into_new(const Prepared& prepared, std::span<const Tensor> inputs);

  std::unique_ptr<State> state_;
};

}  // namespace kerncat
