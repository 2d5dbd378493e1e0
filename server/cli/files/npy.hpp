#pragma once

#include <optional>
#include <string>

#include "kerncat/tensor.hpp"

namespace kerncat::files {

inline constexpr std::string_view npy_signature = "\x93NUMPY";

/// Decodes a .npy file of version 1 to 3, in either byte order. Fortran order becomes a view.
/// A blocked layout takes the physical shape, so nchwc4 is (N, C/4, H, W, 4), and every lane counts as a channel.
[[nodiscard]] HostTensor decode_npy(Bytes file, const std::optional<Layout>& layout);

/// What stands before the elements of a dense array in its .npy file. Throws for bf16, which NumPy lacks.
[[nodiscard]] std::string npy_header(const View& view);

}  // namespace kerncat::files
