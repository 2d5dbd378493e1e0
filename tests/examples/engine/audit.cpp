#include "audit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <type_traits>

#include "server/host_allocations.hpp"
#include "server/intercept.hpp"

namespace engine {
namespace {

using kerncat::test::host_allocations;
using kerncat::test::Table;

constexpr VkPipelineStageFlags compute = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
constexpr VkPipelineStageFlags transfer = VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkPipelineStageFlags drawing = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;

/// Of `stages`, those whose accesses the mask covers.
VkPipelineStageFlags covered(VkPipelineStageFlags stages, VkAccessFlags mask, bool reads_too) {
  if ((stages & VK_PIPELINE_STAGE_ALL_COMMANDS_BIT) != 0) stages = compute | transfer | drawing;
  const auto has = [&](VkAccessFlags read, VkAccessFlags write) {
    return (mask & (write | VK_ACCESS_MEMORY_WRITE_BIT)) != 0 &&
           (!reads_too || (mask & (read | VK_ACCESS_MEMORY_READ_BIT)) != 0);
  };
  return stages & ((has(VK_ACCESS_SHADER_READ_BIT, VK_ACCESS_SHADER_WRITE_BIT) ? compute : 0) |
                   (has(VK_ACCESS_TRANSFER_READ_BIT, VK_ACCESS_TRANSFER_WRITE_BIT) ? transfer : 0) |
                   (has(VK_ACCESS_COLOR_ATTACHMENT_READ_BIT, VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT) ? drawing : 0));
}

/// As scene.frag.
double scene_at(int x, int y, int channel, int frame) {
  return (x * std::array{1, 2, 3, 5}.at(channel) + y * std::array{7, 5, 3, 2}.at(channel) + frame) % 32 / 8.0;
}

double from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const double size = std::ldexp((bits & 1023) + (exponent == 0 ? 0 : 1024), std::max(exponent, 1) - 25);
  return bits >> 15 == 0 ? size : -size;
}

/// One pass over interleaved pixels, whose edges reflect. `step` is the distance between neighbours on its axis.
std::vector<double> blurred(const std::vector<double>& values, const std::vector<double>& taps, int step, int length) {
  std::vector<double> sums(values.size());
  const int radius = static_cast<int>(taps.size() / 2);
  for (int i = 0; i < std::ssize(values); ++i) {
    const int at = i / step % length;
    for (int k = -radius; k <= radius; ++k) {
      const int from = length - 1 - std::abs(length - 1 - std::abs(at + k));
      sums[i] += taps[k + radius] * values[i + (from - at) * step];
    }
  }
  return sums;
}

}  // namespace

kerncat::ServerOptions Audit::options() {
  const auto watch = [this](std::string_view name) {
    return [this, name](auto real, auto... arguments) {
      struct Excuse {
        std::int64_t& expected;
        std::int64_t before = host_allocations();
        ~Excuse() { expected += host_allocations() - before; }
      } const excuse{allocations_};
      if (!is_recording_) return real(arguments...);
      expect(name.starts_with("vkCmd"), name);
      if (name == "vkCmdDispatch") commands_.push_back({.stages = compute});
      if (name == "vkCmdUpdateBuffer" || name.starts_with("vkCmdCopy")) commands_.push_back({.stages = transfer});
      if constexpr (std::is_same_v<decltype(real), PFN_vkCmdPipelineBarrier>) {
        [&](auto, auto from, auto to, auto, auto count, const VkMemoryBarrier* all, auto...) {
          if (count == 0) return;
          commands_.push_back({true, covered(from, all->srcAccessMask, false), covered(to, all->dstAccessMask, true)});
        }(arguments...);
      }
      return real(arguments...);
    };
  };
  return {.wrap_functions = [watch](Table& table) {
#define ENGINE_WATCH(name) kerncat::test::intercept<&Table::name>(table, watch(#name));
    KERNCAT_DEVICE_FUNCTIONS(ENGINE_WATCH)
#undef ENGINE_WATCH
  }};
}

void Audit::start_recording() {
  commands_.clear();
  is_recording_ = true;
  allocations_ = host_allocations();
}

void Audit::end_recording() {
  is_recording_ = false;
  expect(host_allocations() == allocations_, "recording allocated");
  expect(is_ordered(commands_), "a barrier is missing");
  for (std::size_t i = 0; i < commands_.size(); ++i) {
    std::vector<Command> fewer = commands_;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
    expect(!commands_[i].is_barrier || !is_ordered(fewer), "a barrier is needless");
  }
}

/// Synchronization validation cannot follow device addresses. So this takes every command to conflict with all before
/// and after it, the engine's and those of other frames included, but for two transfers of kerncat's, which it can.
bool Audit::is_ordered(std::span<const Command> commands) {
  constexpr VkPipelineStageFlags all = compute | transfer | drawing;
  struct Waiter {
    VkPipelineStageFlags stage;
    VkPipelineStageFlags unordered;
  };
  std::array waiters{Waiter{compute, all}, Waiter{transfer, all}, Waiter{drawing, 0}};
  VkPipelineStageFlags last = 0;
  for (const auto& [is_barrier, stages, later_stages] : commands) {
    const bool is_excused = stages == transfer && last == transfer;
    for (auto& [stage, unordered] : waiters) {
      if (!is_barrier && stage == stages && unordered != 0 && !is_excused) return false;
      if (!is_barrier) unordered |= stages;
      if (is_barrier && (later_stages & stage) != 0) unordered &= ~stages;
    }
    if (!is_barrier) last = stages;
  }
  return last != 0 && std::ranges::all_of(waiters, [](const Waiter& waiter) { return waiter.unordered == 0; });
}

void Audit::check_pixels(std::span<const std::uint16_t> pixels, VkExtent2D size, int frame, double sigma, int radius) {
  const int width = static_cast<int>(size.width);
  std::vector<double> taps;
  double total = 0;
  for (int k = -radius; k <= radius; ++k)
    total += taps.emplace_back(k == 0 ? 1 : std::exp(-k * k / (2 * sigma * sigma)));
  for (double& tap : taps) tap /= total;
  std::vector<double> values(pixels.size());
  for (int i = 0; i < std::ssize(values); ++i) values[i] = scene_at(i / 4 % width, i / 4 / width, i % 4, frame);
  values = blurred(blurred(values, taps, 4, width), taps, 4 * width, static_cast<int>(size.height));

  // The bound of a filter on values up to 4, and one unit in the last place.
  const auto is_close = [](std::uint16_t got, double want) {
    return std::abs(from_half(got) - want) <= 4e-5 + want / 1024;
  };
  expect(std::ranges::equal(pixels, values, is_close), "a frame has a wrong pixel");
}

void Audit::expect(bool holds, std::string_view fault) {
  if (!holds && ++faults_ <= 10) std::cout << "fault: " << fault << '\n';
}

}  // namespace engine
