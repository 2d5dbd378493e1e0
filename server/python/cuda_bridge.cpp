#include "cuda_bridge.hpp"

#include <algorithm>
#include <utility>

#ifdef __linux__
#include <unistd.h>
#endif

namespace kerncat::python {
namespace {

/// How many turns of lending may wait for CUDA before the host does. Each holds its buffers.
constexpr std::size_t most_held = 8;

/// CUDA takes over a descriptor only if it imports it.
void check_import(const cuda::Driver& cu, cuda::Result result, [[maybe_unused]] int fd, std::string_view action) {
#ifdef __linux__
  if (result != cuda::success) close(fd);
#endif
  cu.check(result, action);
}

}  // namespace

/// Makes the context current for a while, whichever the caller's thread had.
class CudaBridge::InContext {
 public:
  explicit InContext(const CudaBridge& bridge) : cu_(&bridge.cu_) {
    cu_->check(cu_->cuCtxPushCurrent_v2(bridge.context_), "enter its context");
  }
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext() {
    cuda::Context left = nullptr;
    cu_->cuCtxPopCurrent_v2(&left);
  }

 private:
  const cuda::Driver* cu_;
};

std::unique_ptr<CudaBridge> CudaBridge::open(Server& server) {
  const std::optional<cuda::Driver> cu = server.sharing().has_memory_files ? cuda::Driver::open() : std::nullopt;
  int device = 0;
  for (int ordinal = 0; cu && cu->cuDeviceGet(&device, ordinal) == cuda::success; ++ordinal) {
    std::array<std::uint8_t, 16> uuid{};
    cu->check(cu->cuDeviceGetUuid(&uuid, device), "identify a device");
    if (uuid == server.sharing().id.device_uuid) return std::make_unique<CudaBridge>(server, *cu, ordinal, device);
  }
  return nullptr;
}

CudaBridge::CudaBridge(Server& server, const cuda::Driver& driver, int ordinal, int device)
    : server_(&server), cu_(driver), ordinal_(ordinal), device_(device) {
  cu_.check(cu_.cuDevicePrimaryCtxRetain(&context_, device), "open the device");
}

CudaBridge::~CudaBridge() {
  // This fails if CUDA has shut down first, and then nothing is left to free.
  if (cu_.cuCtxPushCurrent_v2(context_) != cuda::success) return;
  cu_.cuCtxSynchronize();
  for (const Held& held : held_) cu_.cuEventDestroy_v2(held.done);
  for (const auto& [block, mapping] : blocks_) unmap(mapping);
  if (progress_ != nullptr) cu_.cuDestroyExternalSemaphore(progress_);
  cu_.cuCtxPopCurrent_v2(&context_);
  cu_.cuDevicePrimaryCtxRelease_v2(device_);
}

cuda::Address CudaBridge::address_of(const Buffer& buffer) {
  const BlockPlace place = place_of(buffer);
  const std::scoped_lock lock(mutex_);
  auto block = blocks_.find(place.block);
  if (block == blocks_.end()) block = blocks_.emplace(place.block, map(export_block(buffer))).first;
  return block->second.start + static_cast<cuda::Address>(place.offset);
}

void CudaBridge::order_after_server(cuda::Stream stream) {
  if (!server_->sharing().has_semaphore_files) return server_->wait();
  const cuda::SemaphoreWait wait{.value = server_->flush()};
  const Semaphore progress = server_->progress();
  if (progress.value() >= wait.value) return;

  const InContext current(*this);
  const std::scoped_lock lock(mutex_);
  if (progress_ == nullptr) {
    const cuda::SemaphoreImport file{.handle = {progress.export_fd()}};
    check_import(cu_, cu_.cuImportExternalSemaphore(&progress_, &file), file.handle.fd, "import a semaphore");
  }
  cu_.check(cu_.cuWaitExternalSemaphoresAsync(&progress_, &wait, 1, stream), "wait for kerncat's work");
}

void CudaBridge::wait_for_cuda() {
  const InContext current(*this);
  cu_.check(cu_.cuCtxSynchronize(), "finish its work");
}

void CudaBridge::take_back(std::shared_ptr<Buffer> buffer) {
  const std::scoped_lock lock(mutex_);
  returned_.push_back(std::move(buffer));
}

void CudaBridge::reclaim() {
  const auto is_freed = [](const auto& block) { return block.first.expired(); };
  const std::scoped_lock lock(mutex_);
  if (returned_.empty() && held_.empty() && std::ranges::none_of(blocks_, is_freed)) return;

  const InContext current(*this);
  if (!returned_.empty()) hold_returned();
  for (; !held_.empty() && is_oldest_done(); held_.pop_front()) cu_.cuEventDestroy_v2(held_.front().done);
  std::erase_if(blocks_, [&](const auto& block) {
    if (!is_freed(block)) return false;
    unmap(block.second);
    return true;
  });
}

CudaBridge::Mapping CudaBridge::map(const MemoryFile& file) const {
  const InContext current(*this);
  const cuda::MappedRange all{.size = static_cast<std::uint64_t>(file.size)};
  const cuda::MemoryImport source{.handle = {file.fd}, .size = all.size, .is_dedicated = file.is_dedicated ? 1U : 0U};
  Mapping mapping;
  check_import(cu_, cu_.cuImportExternalMemory(&mapping.memory, &source), file.fd, "import memory");
  const cuda::Result result = cu_.cuExternalMemoryGetMappedBuffer(&mapping.start, mapping.memory, &all);
  if (result != cuda::success) cu_.cuDestroyExternalMemory(mapping.memory);
  cu_.check(result, "map memory");
  return mapping;
}

void CudaBridge::unmap(const Mapping& mapping) const {
  cu_.cuMemFree_v2(mapping.start);
  cu_.cuDestroyExternalMemory(mapping.memory);
}

void CudaBridge::hold_returned() {
  if (cu_.cuCtxRecordEvent == nullptr) {
    wait_for_cuda();
    return returned_.clear();
  }
  cuda::Event done = nullptr;
  cu_.check(cu_.cuEventCreate(&done, cuda::event_without_timing), "make an event");
  const cuda::Result result = cu_.cuCtxRecordEvent(context_, done);
  if (result != cuda::success) cu_.cuEventDestroy_v2(done);
  cu_.check(result, "mark its work");
  held_.push_back({done, std::exchange(returned_, {})});
}

bool CudaBridge::is_oldest_done() const {
  const auto ask = held_.size() > most_held ? cu_.cuEventSynchronize : cu_.cuEventQuery;
  const cuda::Result result = ask(held_.front().done);
  if (result != cuda::not_ready) cu_.check(result, "finish its work");
  return result == cuda::success;
}

}  // namespace kerncat::python
