#include "session.hpp"

#include "kerncat/internal/fail.hpp"

namespace kerncat::python {
namespace {

std::atomic<bool> has_used_driver = false;
std::atomic<bool> is_driver_inherited = false;

template <class T>
std::shared_ptr<T> owned_by_this_process(T* made) {
  return {made, [](T* object) {
            if (!is_driver_inherited) delete object;
          }};
}

}  // namespace

void note_fork() { is_driver_inherited = has_used_driver.load(); }
bool has_inherited_driver() { return is_driver_inherited; }

void enter_driver() {
  if (is_driver_inherited) {
    fail(ErrorCode::no_device,
         "this process was forked from one that had used the device, which no driver survives: start workers with "
         "multiprocessing's \"spawn\" or \"forkserver\" method, or fork before the first use of the device");
  }
  if (!has_used_driver) has_used_driver = true;
}

Loan::Loan(Resident& resident, std::optional<cuda::Stream> stream) : resident_(resident.shared_from_this()) {
  CudaBridge& bridge = *resident.session->bridge();
  address_ = bridge.address_of(*resident.tensor.buffer) + static_cast<cuda::Address>(resident.tensor.view.offset);
  if (stream) {
    bridge.order_after_server(*stream);
  } else {
    resident.session->server().wait();
  }
  ++resident.loans;
}

Loan::~Loan() {
  if (is_driver_inherited) return;
  resident_->was_returned = true;
  --resident_->loans;
  resident_->session->bridge()->take_back(resident_->tensor.buffer);
}

std::shared_ptr<Session> Session::open(ServerOptions options) {
  enter_driver();
  return owned_by_this_process(new Session(std::move(options)));
}

CudaBridge* Session::bridge() {
  enter_driver();
  std::call_once(has_sought_cuda_, [&] {
    bridge_ = CudaBridge::open(server_);
    has_bridge_ = bridge_ != nullptr;
  });
  return bridge_.get();
}

std::shared_ptr<Resident> Session::upload(std::span<const std::byte> bytes, const View& view) {
  std::shared_ptr<Resident> resident = allocate(view, std::nullopt);
  server_.write(resident->tensor.buffer, 0, bytes);
  return resident;
}

HostTensor Session::download(Resident& resident) {
  take_from_cuda(resident);
  return server().download(resident.tensor);
}

std::shared_ptr<Resident> Session::run(const Pipeline& pipeline, std::span<Resident* const> inputs, Signature rest,
                                       Resident* output) {
  bool is_lent = false;
  std::vector<Tensor> tensors;
  tensors.reserve(inputs.size());
  for (Resident* input : inputs) {
    is_lent |= input->session->take_from_cuda(*input);
    tensors.push_back(input->tensor);
  }
  if (output != nullptr) {
    is_lent |= output->session->take_from_cuda(*output);
    rest.output = output->tensor.view;
  }

  const Prepared prepared = server().recall(pipeline, tensors, rest);
  if (output == nullptr && prepared.program().reads_output) {
    refuse("a sum step adds to what the output holds, so give a tensor as out=");
  }
  auto result = output != nullptr ? output->shared_from_this() : allocate(prepared.program().output, prepared);
  server_.launch(prepared, tensors, result->tensor);
  // A borrower will not ask again before it touches what it holds.
  if (is_lent) server_.wait();
  return result;
}

std::shared_ptr<Resident> Session::allocate(const View& view, std::optional<Prepared> origin) {
  const bool can_lend = server().sharing().has_memory_files;
  if (has_bridge_) bridge_->reclaim();
  Tensor tensor = can_lend ? server_.allocate_exportable(view) : server_.allocate(view);
  return owned_by_this_process(new Resident(shared_from_this(), std::move(tensor), std::move(origin)));
}

/// Waits for whatever CUDA may be doing to the tensor. Returns whether CUDA still holds it.
bool Session::take_from_cuda(Resident& resident) {
  const bool is_lent = resident.loans > 0;
  if (is_lent || resident.was_returned.exchange(false)) bridge()->wait_for_cuda();
  return is_lent;
}

}  // namespace kerncat::python
