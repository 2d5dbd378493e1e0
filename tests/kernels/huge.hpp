#pragma once

#include <cstdint>

#include "kernels/job.hpp"

// KERNCAT_TEST_HUGE=31 asks for operands of more than 2^31 elements and 2^32 bytes, which take 12 GiB of host memory
// and twice that on the device. Any other number scales all of these.

namespace kerncat::test {

/// The count of elements that a huge operand passes; 0 if none are asked for.
[[nodiscard]] std::int64_t huge_count();

/// Whether the job's first input or its output is huge, and all its operands fit that memory.
[[nodiscard]] bool is_huge(const Job& job);

/// Launches on noise, and compares a sample of the output, edges and corners included, with the reference.
void check_huge(const Job& job);

}  // namespace kerncat::test
