#include "kerncat/sharing.hpp"

#include "kerncat/internal/fail.hpp"
#include "kerncat/vulkan.hpp"
#include "server_state.hpp"

namespace kerncat {
namespace {

const std::shared_ptr<const vulkan::Allocation>& block_of(const Buffer& buffer) {
  if (buffer.allocation() && buffer.allocation()->is_exportable()) return buffer.allocation();
  refuse("only a buffer from Server::allocate_exportable can be exported");
}

const std::shared_ptr<vulkan::Timeline>& owned_by(const vulkan::Launcher& launcher,
                                                  const std::shared_ptr<vulkan::Timeline>& timeline) {
  if (&timeline->device() != &launcher.device()) refuse("the semaphore is of another server: export it and import it");
  return timeline;
}

}  // namespace

BlockPlace place_of(const Buffer& buffer) { return {block_of(buffer), static_cast<std::int64_t>(buffer.position(0))}; }

MemoryFile export_block(const Buffer& buffer) { return block_of(buffer)->export_file(); }

std::uint64_t Semaphore::value() const { return timeline()->value(); }
void Semaphore::wait(std::uint64_t value) const { timeline()->wait(value); }
void Semaphore::signal(std::uint64_t value) const { timeline()->signal(value); }
int Semaphore::export_fd() const { return timeline()->export_fd(); }

const std::shared_ptr<vulkan::Timeline>& Semaphore::timeline() const {
  if (!timeline_) refuse("the Semaphore is empty: take one from a Server");
  return timeline_;
}

const Sharing& Server::sharing() const { return state_->launcher.device().physical().sharing; }

Tensor Server::allocate_exportable(const View& view) {
  view.validate("tensor");
  if (view.is_image()) refuse("only buffers can be exported, and {} is an image", view.text());
  return {state_->launcher.memory().allocate(view.bytes().end, vulkan::Residence::shared), view};
}

std::shared_ptr<Buffer> Server::import_block(MemoryFile& file) { return state_->launcher.memory().import_file(file); }

Semaphore Server::make_semaphore() {
  return Semaphore(std::make_shared<vulkan::Timeline>(state_->launcher.device(), sharing().has_semaphore_files));
}

Semaphore Server::import_semaphore(int& fd) {
  auto timeline = std::make_shared<vulkan::Timeline>(state_->launcher.device(), false);
  timeline->import_fd(fd);
  return Semaphore(std::move(timeline));
}

Semaphore Server::wrap_semaphore(const VulkanSemaphore& semaphore) {
  return Semaphore(std::make_shared<vulkan::Timeline>(state_->launcher.device(), semaphore));
}

Semaphore Server::progress() { return Semaphore(state_->launcher.queue().progress()); }

void Server::wait_for(const Semaphore& semaphore, std::uint64_t value) {
  state_->launcher.queue().wait_for(owned_by(state_->launcher, semaphore.timeline()), value);
}

void Server::signal(const Semaphore& semaphore, std::uint64_t value) {
  state_->launcher.queue().signal(owned_by(state_->launcher, semaphore.timeline()), value);
}

}  // namespace kerncat
