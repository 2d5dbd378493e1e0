#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "vulkan/launcher.hpp"

// Plans for affine.comp that are made by hand, so that the launcher is tested with no catalog, matcher or planner.

namespace kerncat::test {

using Words = std::vector<std::uint32_t>;

/// The push constants of affine.comp.
struct AffinePush {
  std::uint64_t src = 0, dst = 0, first = 0, parameters = 0;
  std::uint32_t count = 0;
};

/// Where a run of words starts: which buffer of the launch, and how many words in.
struct Place {
  int buffer = 0;
  std::int64_t word = 0;
};

inline constexpr Place scratch{scratch_buffer};

/// dst = src · factor + addend.
struct Affine {
  Place src{first_input_buffer};
  Place dst{output_buffer};
  std::uint32_t count = 100;
  std::uint32_t factor = 3;
  std::uint32_t addend = 7;
  bool in_place = false;

  [[nodiscard]] Plan plan() const;
  [[nodiscard]] Words of(Words words) const;
};

/// `count` words that all differ.
[[nodiscard]] Words counting(std::size_t count, std::uint32_t first = 0);

/// The test device, under validation where that is the default.
[[nodiscard]] vulkan::DeviceOptions device_options();

/// The test device as programs use it: no validation, so buffers share blocks.
[[nodiscard]] vulkan::DeviceOptions plain_options(std::function<void(vulkan::DeviceFunctions&)> wrap = {});

/// A launcher, in the terms of these tests.
struct Rig {
  explicit Rig(const vulkan::DeviceOptions& options = device_options()) : launcher(options) {}

  [[nodiscard]] std::shared_ptr<Buffer> allocate(std::int64_t words = 100);
  [[nodiscard]] std::shared_ptr<Buffer> upload(const Words& words);
  [[nodiscard]] Words download(const std::shared_ptr<Buffer>& buffer);
  [[nodiscard]] std::shared_ptr<const vulkan::Executable> prepare(const std::vector<Affine>& stages);
  void launch(const std::shared_ptr<const vulkan::Executable>& work, const std::shared_ptr<Buffer>& input,
              const std::shared_ptr<Buffer>& output);

  vulkan::Launcher launcher;
};

}  // namespace kerncat::test
