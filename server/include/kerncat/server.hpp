#pragma once

#include <chrono>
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
#include "kerncat/sharing.hpp"
#include "kerncat/tensor.hpp"

namespace kerncat {

namespace vulkan {
struct DeviceFunctions;
}

// These have Vulkan's types, so they are in kerncat/vulkan.hpp.
struct VulkanDevice;
struct VulkanBuffer;
struct VulkanImage;
struct VulkanSemaphore;
struct PassOptions;
class Pass;

/// The devices that kerncat can use, best first. Throws if there is no Vulkan driver, or none has what it needs.
/// Safe from any thread.
[[nodiscard]] std::vector<DeviceProfile> list_devices();

/// A plain value.
struct ServerOptions {
  /// Part of a device's name, in any case. Empty takes the best GPU, or else a software driver.
  std::string device;

  /// By default the built-in one, which a short-lived thread then reads while the driver starts.
  std::optional<Catalog> catalog;

  /// Where what is worth keeping between processes goes. If it is empty, the server reads and writes no such file.
  std::filesystem::path cache_folder = default_cache_folder();

  /// The longest that one wait for the device may take before it throws `timeout`. The work stays queued with all that
  /// it uses, and can be waited for again. A server that ends on such work leaves that memory allocated.
  std::optional<std::chrono::milliseconds> wait_limit;

  /// If set, the server runs under the Khronos validation layer with GPU-assisted bounds checks and sends each warning
  /// and error here. Every buffer is then a `VkBuffer` of its own, so that the layer sees an overrun of its last word.
  /// It must not throw. It is called from any thread, until the server and all its tensors and preparations are gone.
  std::function<void(std::string_view)> on_validation_message;

  /// For tests: may replace entries in the table that every call to the device goes through, before its first use.
  std::function<void(vulkan::DeviceFunctions&)> wrap_functions;

  /// For tests: may lower the device's limits, or drop features, in the profile that kernels are matched against.
  std::function<void(DeviceProfile&)> narrow_profile;
};

/// A program with its pipelines compiled and its tables uploaded. Immutable and cheap to copy: any number of
/// threads may launch it at once.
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

  /// A server on the caller's device and queue. `options` must not name a device or ask for validation.
  [[nodiscard]] static Server adopt(const VulkanDevice& device, ServerOptions options = {});

  [[nodiscard]] const DeviceProfile& profile() const;
  [[nodiscard]] Catalog catalog() const;
  [[nodiscard]] const std::filesystem::path& cache_folder() const;

  /// Later preparations and runs match against `catalog`, and the tuning records that are stored for the device now.
  /// Queued work and what is already prepared keep their kernels.
  void set_catalog(const Catalog& catalog);

  /// A new buffer, or for a view of an image a new image, that ends where `view` does. Its contents are undefined.
  [[nodiscard]] Tensor allocate(const View& view);

  /// A new buffer with a copy of all of `bytes`, which the caller may reuse at once. For a view of an image, a new
  /// image with the texels that `write_texels` takes.
  [[nodiscard]] Tensor upload(std::span<const std::byte> bytes, const View& view);
  [[nodiscard]] Tensor upload(const HostTensor& host) { return upload(host.bytes, host.view); }

  /// Copies of many images in one new buffer.
  [[nodiscard]] std::vector<Tensor> upload_batch(std::span<const HostTensor> images);

  /// Waits for the tensor and returns its elements, dense in its layout. Those of an sRGB image stay encoded.
  [[nodiscard]] HostTensor download(const Tensor& tensor);

  /// Copy bytes to and from a buffer, whatever views it has. `read` waits.
  void write(const std::shared_ptr<Buffer>& buffer, std::int64_t offset, std::span<const std::byte> bytes);
  void read(const std::shared_ptr<Buffer>& buffer, std::int64_t offset, std::span<std::byte> bytes);

  /// Fills the box that holds a view of an image, from gapless texels with red first, whatever the format's order.
  void write_texels(const Tensor& image, std::span<const std::byte> bytes);

  /// Host memory that the device reaches directly. Its contents are undefined.
  [[nodiscard]] HostBuffer allocate_host(std::int64_t size);

  /// Queues a copy between two buffers, or two parts of one. With a `HostBuffer`, this is the fastest way in and out.
  void copy(const std::shared_ptr<Buffer>& from, std::int64_t from_offset, const std::shared_ptr<Buffer>& to,
            std::int64_t to_offset, std::int64_t size);

  /// Matches, builds tables and compiles, once. Throws `no_match`, with the explanation, if a stage has no plan.
  [[nodiscard]] Prepared prepare(const Pipeline& pipeline, const Signature& signature);
  [[nodiscard]] Prepared prepare(const Query& query);

  /// As `prepare`, but reuses a recent preparation, as `run` does. The views of `inputs` stand for those in `rest`.
  [[nodiscard]] Prepared recall(const Pipeline& pipeline, std::span<const Tensor> inputs, const Signature& rest = {});

  /// As `prepare`, for what `plan` made of this server's profile and any catalog.
  [[nodiscard]] Prepared prepare_planned(Program program);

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

  /// Submits all work given so far. Returns the value that `progress()` reaches when that work is done.
  std::uint64_t flush();

  /// Returns when all work given so far is done.
  void wait();

  /// Launches `repeats` times in a row and waits. Returns device microseconds for one launch, from GPU timestamps.
  [[nodiscard]] double time(const Prepared& prepared, std::span<const Tensor> inputs, const Tensor& output,
                            int repeats = 1);

  /// For tuning: what the driver says of each stage's compiled kernel, such as its registers and spilled bytes, as
  /// "name: value" lines. They are empty without VK_KHR_pipeline_executable_properties. It compiles each stage again.
  [[nodiscard]] std::vector<std::string> statistics(const Prepared& prepared) const;

  // Semaphores, and sharing with other APIs. Where the device lacks that kind of sharing, these throw `no_device`.

  [[nodiscard]] const Sharing& sharing() const;

  /// As `allocate`, in a block that `export_block` takes. Keep the tensor until the importer has finished with it, or
  /// until `wait_for` has been given a value that the importer signals then.
  [[nodiscard]] Tensor allocate_exportable(const View& view);

  /// A buffer over a whole block. `file.fd` becomes -1 once the driver has taken it, even if the call then fails.
  [[nodiscard]] std::shared_ptr<Buffer> import_block(MemoryFile& file);

  /// A new semaphore at 0, on any device. It can be exported if the device shares semaphores.
  [[nodiscard]] Semaphore make_semaphore();

  /// `fd` becomes -1 once the driver has taken it.
  [[nodiscard]] Semaphore import_semaphore(int& fd);

  /// The semaphore that follows `flush`, always the same one. Only the server signals it, with the work itself, so it
  /// saves the submission that `signal` may take. It can be exported as one from `make_semaphore` can.
  [[nodiscard]] Semaphore progress();

  /// Work given from now on waits on the device until the semaphore reaches `value`. So does any call that waits for
  /// that work, which `prepare`, `bind`, uploads and allocations may.
  void wait_for(const Semaphore& semaphore, std::uint64_t value);

  /// Submits all work given so far, and raises the semaphore to `value` when it is done.
  void signal(const Semaphore& semaphore, std::uint64_t value);

  // The caller's Vulkan objects, on an adopted device. Work on wrapped memory is submitted at once, and barriers order
  // it against all else that is submitted to the queue.

  [[nodiscard]] std::shared_ptr<Buffer> wrap_buffer(const VulkanBuffer& buffer);
  [[nodiscard]] Tensor wrap_image(const VulkanImage& image);
  [[nodiscard]] Semaphore wrap_semaphore(const VulkanSemaphore& semaphore);

  /// Checks the tensors as `launch` does, makes all that recording needs, and waits for the work given so far.
  [[nodiscard]] Pass bind(const Prepared& prepared, std::span<const Tensor> inputs, const Tensor& output);
  [[nodiscard]] Pass bind(const Prepared& prepared, std::span<const Tensor> inputs, const Tensor& output,
                          const PassOptions& options);

 private:
  struct State;
  Server(ServerOptions options, const VulkanDevice* adopted);
  [[nodiscard]] Prepared load(Program program, const Pipeline& pipeline);
  [[nodiscard]] Tensor launch_into_new(const Prepared& prepared, std::span<const Tensor> inputs);

  std::unique_ptr<State> state_;
};

}  // namespace kerncat
