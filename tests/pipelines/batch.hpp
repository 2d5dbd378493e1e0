#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "kernels/job.hpp"

namespace kerncat::test {

inline constexpr std::string_view imagenet = "normalize:mean=0.485,0.456,0.406:std=0.229,0.224,0.225";
inline constexpr std::string_view to_model = "convert:dtype=f16:layout=nchw";

/// Under the validation layer only with KERNCAT_TEST_VALIDATION=1, since that makes a kernel slow to compile. One case
/// of each job takes `shared_server()` instead, which has the layer on a software device.
[[nodiscard]] inline Server& quick_server() { return server_for({}); }

/// Views from text such as "u8:hwc:9x7x3".
[[nodiscard]] std::vector<View> views_of(std::initializer_list<std::string_view> texts);

[[nodiscard]] std::vector<HostTensor> random_tensors(const std::vector<View>& views);

/// Each in a buffer of its own that ends where it does, so that the validation layer sees any overrun.
[[nodiscard]] std::vector<Tensor> uploaded(const std::vector<HostTensor>& tensors, Server& server = quick_server());

[[nodiscard]] reference::Array row_of(const HostTensor& batch, std::int64_t n);

/// Runs a batch of random images, or of boxes, and compares every element of each row with the reference.
/// The reference rescales u8 to u16 where the output is u16.
Program check_batch(const Pipeline& steps, const Signature& signature, Server& server = quick_server());

/// For the conventions that the reference does not model: each row has the bits that its image gives alone.
Program check_batch_against_singles(const Pipeline& steps, const Signature& signature);

/// As `check`, for a job that must be one dispatch.
HostTensor check_fused(const Job& job);

}  // namespace kerncat::test
