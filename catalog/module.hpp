#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "kerncat/internal/specialization.hpp"

namespace kerncat {

inline constexpr std::size_t max_module_bytes = std::size_t{16} << 20;
inline constexpr std::size_t header_words = 5;

/// What one pass over a module's declarations tells. It is cheap enough for start-up, which reflection is not.
struct ScannedModule {
  std::shared_ptr<const Module> module;
  std::map<std::uint32_t, ConstantType> constants;  ///< By specialization id.
};

/// Safe on any bytes; throws if they are not a stream of SPIR-V instructions.
[[nodiscard]] ScannedModule scan_module(std::string name, std::span<const std::byte> bytes);

/// A file's hash as a manifest states it: "xxh3:" and sixteen hexadecimal digits.
[[nodiscard]] std::string hash_text(std::span<const std::byte> bytes);

}  // namespace kerncat
