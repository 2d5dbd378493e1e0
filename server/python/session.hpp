#pragma once

// A server and its tensors as Python holds them. Nothing here calls Python, so it all runs with the GIL released.

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "cuda_bridge.hpp"
#include "kerncat/server.hpp"

namespace kerncat::python {

/// Drivers do not survive `fork`. If a process has used one, its children refuse to, and never destroy what they
/// inherit. Python calls `note_fork` in each child.
void note_fork();
[[nodiscard]] bool has_inherited_driver();
void enter_driver();

class Session;

/// Python's `Tensor`.
struct Resident : std::enable_shared_from_this<Resident> {
  Resident(std::shared_ptr<Session> owner, Tensor contents, std::optional<Prepared> made_by)
      : session(std::move(owner)), tensor(std::move(contents)), origin(std::move(made_by)) {}

  const std::shared_ptr<Session> session;
  const Tensor tensor;
  const std::optional<Prepared> origin;

  std::atomic<int> loans = 0;
  std::atomic<bool> was_returned = false;  ///< A loan has ended, and the work that used it may not have.
};

/// CUDA's use of a tensor, which lasts as long as this.
class Loan {
 public:
  /// Without a stream to order, it waits for the tensor.
  Loan(Resident& resident, std::optional<cuda::Stream> stream);
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan();

  [[nodiscard]] cuda::Address address() const { return address_; }

 private:
  std::shared_ptr<Resident> resident_;
  cuda::Address address_ = 0;
};

/// Safe from many threads.
class Session : public std::enable_shared_from_this<Session> {
 public:
  [[nodiscard]] static std::shared_ptr<Session> open(ServerOptions options);

  [[nodiscard]] Server& server() { return enter_driver(), server_; }

  /// Null unless CUDA has the device. The first call loads CUDA.
  [[nodiscard]] CudaBridge* bridge();

  [[nodiscard]] std::shared_ptr<Resident> upload(std::span<const std::byte> bytes, const View& view);
  [[nodiscard]] HostTensor download(Resident& resident);

  /// `rest` says whether the inputs are a batch, or have boxes. Without `output` the result is a new tensor.
  std::shared_ptr<Resident> run(const Pipeline& pipeline, std::span<Resident* const> inputs, Signature rest,
                                Resident* output);

 private:
  explicit Session(ServerOptions options) : server_(std::move(options)) {}

  [[nodiscard]] std::shared_ptr<Resident> allocate(const View& view, std::optional<Prepared> origin);
  bool take_from_cuda(Resident& resident);

  Server server_;
  std::once_flag has_sought_cuda_;
  std::unique_ptr<CudaBridge> bridge_;
  std::atomic<bool> has_bridge_ = false;
};

}  // namespace kerncat::python
