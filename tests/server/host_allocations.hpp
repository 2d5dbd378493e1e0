#pragma once

#include <cstdint>

namespace kerncat::test {

/// How often this thread has called `operator new`.
[[nodiscard]] std::int64_t host_allocations();

}  // namespace kerncat::test
