#include "kerncat/internal/checksum.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace kerncat {

std::uint64_t checksum(std::span<const std::byte> bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace kerncat
