#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace kerncat {

/// XXH3. It finds damage, and is no defence against a forger.
[[nodiscard]] std::uint64_t checksum(std::span<const std::byte> bytes);

}  // namespace kerncat
