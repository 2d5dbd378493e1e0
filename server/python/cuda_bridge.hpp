#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "cuda_driver.hpp"
#include "kerncat/server.hpp"

namespace kerncat::python {

/// Lends a server's exportable buffers to CUDA's primary context, which PyTorch uses. Safe from many threads.
///
/// A borrower lets go of a buffer while its kernels are still queued, on streams that DLPack never names. So a buffer
/// that comes back is held, and not reused, until all the work that the context had by then is done.
class CudaBridge {
 public:
  /// Null unless CUDA has the server's device. The server must outlive the bridge.
  [[nodiscard]] static std::unique_ptr<CudaBridge> open(Server& server);

  CudaBridge(Server& server, const cuda::Driver& driver, int ordinal, int device);
  CudaBridge(const CudaBridge&) = delete;
  CudaBridge& operator=(const CudaBridge&) = delete;
  ~CudaBridge();

  /// CUDA's number for the device.
  [[nodiscard]] int ordinal() const { return ordinal_; }

  [[nodiscard]] cuda::Address address_of(const Buffer& buffer);

  /// Later work on `stream` waits for all that the server has been given.
  void order_after_server(cuda::Stream stream);

  /// Returns when all of CUDA's work so far is done.
  void wait_for_cuda();

  /// Calls nothing of CUDA, since the garbage collector may get here at any time, even while a graph is captured.
  void take_back(std::shared_ptr<Buffer> buffer);

  /// Lets the server reuse what CUDA has finished with. It waits only if the host has run far ahead of CUDA.
  void reclaim();

 private:
  class InContext;

  struct Mapping {
    cuda::Memory memory = nullptr;
    cuda::Address start = 0;
  };

  /// Buffers that are free once `done` has happened.
  struct Held {
    cuda::Event done = nullptr;
    std::vector<std::shared_ptr<Buffer>> buffers;
  };

  [[nodiscard]] Mapping map(const MemoryFile& file) const;
  void unmap(const Mapping& mapping) const;
  void hold_returned();
  [[nodiscard]] bool is_oldest_done() const;

  Server* server_;
  cuda::Driver cu_;
  int ordinal_, device_;
  cuda::Context context_ = nullptr;

  std::mutex mutex_;
  cuda::Semaphore progress_ = nullptr;
  std::map<std::weak_ptr<const void>, Mapping, std::owner_less<>> blocks_;
  std::vector<std::shared_ptr<Buffer>> returned_;
  std::deque<Held> held_;  ///< Oldest first.
};

}  // namespace kerncat::python
