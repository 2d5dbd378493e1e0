#include "command_log.hpp"

#include <algorithm>
#include <cstring>

#include "affine.hpp"

namespace kerncat::test {
namespace {

bool is_write(VkAccessFlags kind) { return kind == VK_ACCESS_SHADER_WRITE_BIT || kind == VK_ACCESS_TRANSFER_WRITE_BIT; }

}  // namespace

void CommandLog::attach(Table& table) {
  finish_only_on_wait(table, finished_);
  intercept<&Table::vkGetBufferDeviceAddress>(
      table, [this](auto real, auto device, auto info) { return addresses_[info->buffer] = real(device, info); });
  observe<&Table::vkDestroyBuffer>(table, [this](auto, VkBuffer buffer, auto) { addresses_.erase(buffer); });
  observe<&Table::vkCmdPushConstants>(table, [this](auto, auto, auto, auto, std::uint32_t size, const void* values) {
    pushed_.assign(static_cast<const std::byte*>(values), static_cast<const std::byte*>(values) + size);
  });
  observe<&Table::vkCmdDispatch>(table, [this](auto...) { add_dispatch(); });
  observe<&Table::vkCmdCopyBuffer>(table, [this](auto, auto from, auto to, auto count, const VkBufferCopy* regions) {
    for (const VkBufferCopy& region : std::span(regions, count)) add_copy(from, to, region);
  });
  observe<&Table::vkCmdPipelineBarrier>(
      table, [this](auto, auto from, auto to, auto, auto count, const VkMemoryBarrier* barriers, auto...) {
        for (const VkMemoryBarrier& each : std::span(barriers, count)) {
          barriers_.push_back({++command_, from, to, each.srcAccessMask, each.dstAccessMask});
        }
      });
  observe<&Table::vkQueueSubmit>(table, [this](auto...) { end_batch(); });
}

void CommandLog::restart() {
  accesses_.clear();
  barriers_.clear();
  first_batch_ = batch_;
}

bool CommandLog::has_race() const {
  for (auto later = accesses_.begin(); later != accesses_.end(); ++later) {
    const auto races = [&](const Access& earlier) {
      const bool overlap = earlier.staging == later->staging && earlier.begin < later->begin + later->size &&
                           later->begin < earlier.begin + earlier.size;
      return overlap && (is_write(earlier.kind) || is_write(later->kind)) && !is_ordered(earlier, *later);
    };
    if (std::any_of(accesses_.begin(), later, races)) return true;
  }
  return false;
}

CommandLog CommandLog::without_barrier(std::size_t index) const {
  CommandLog log = *this;
  log.barriers_.erase(log.barriers_.begin() + static_cast<std::ptrdiff_t>(index));
  return log;
}

void CommandLog::add(Access access) {
  access.command = command_;
  access.batch = batch_;
  access.known_finished = finished_;
  accesses_.push_back(access);
}

void CommandLog::add_dispatch() {
  AffinePush push;
  std::memcpy(&push, pushed_.data(), std::min(sizeof push, pushed_.size()));
  const auto reach = [&](std::uint64_t address, std::uint64_t words, VkAccessFlags kind) {
    add({.begin = address, .size = words * 4, .stage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, .kind = kind});
  };
  ++command_;
  reach(push.src, push.count, VK_ACCESS_SHADER_READ_BIT);
  reach(push.first, 1, VK_ACCESS_SHADER_READ_BIT);
  reach(push.parameters, 2, VK_ACCESS_SHADER_READ_BIT);
  reach(push.dst, push.count, VK_ACCESS_SHADER_WRITE_BIT);
}

void CommandLog::add_copy(VkBuffer from, VkBuffer to, const VkBufferCopy& region) {
  const auto reach = [&](VkBuffer buffer, VkDeviceSize offset, VkAccessFlags kind) {
    const auto address = addresses_.find(buffer);
    const bool staging = address == addresses_.end();
    add({.staging = staging ? buffer : VK_NULL_HANDLE,
         .begin = staging ? offset : address->second + offset,
         .size = region.size,
         .stage = VK_PIPELINE_STAGE_TRANSFER_BIT,
         .kind = kind});
  };
  ++command_;
  reach(from, region.srcOffset, VK_ACCESS_TRANSFER_READ_BIT);
  reach(to, region.dstOffset, VK_ACCESS_TRANSFER_WRITE_BIT);
  if (addresses_.contains(to)) return;
  host_reads_.push_back({to, region.dstOffset, region.size, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT});
}

void CommandLog::end_batch() {
  ++command_;
  for (const Access& read : std::exchange(host_reads_, {})) add(read);
  ++batch_;
}

bool CommandLog::is_ordered(const Access& earlier, const Access& later) const {
  if (earlier.command == later.command || earlier.batch <= later.known_finished) return true;
  return std::ranges::any_of(barriers_, [&](const Barrier& barrier) {
    const bool between = earlier.command < barrier.command && barrier.command < later.command;
    const bool waits = (barrier.from_stages & earlier.stage) != 0 && (barrier.to_stages & later.stage) != 0;
    const bool flushes = (barrier.from_kinds & earlier.kind) != 0 && (barrier.to_kinds & later.kind) != 0;
    return between && waits && (flushes || !is_write(earlier.kind));
  });
}

}  // namespace kerncat::test
