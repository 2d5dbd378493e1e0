#pragma once

#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "kerncat/server.hpp"

// A small array, and the ways to and from a server.

namespace kerncat::test {

using Floats = std::vector<float>;

inline const View grid = View::dense(DType::f32, Layout::hw, {2, 3});
inline const Floats values{-1, 2, -3, 4, -5, 6};

inline Floats floats_of(std::span<const std::byte> bytes) {
  Floats floats(bytes.size() / sizeof(float));
  std::memcpy(floats.data(), bytes.data(), bytes.size());
  return floats;
}

inline Tensor upload(Server& server, const Floats& floats = values, const View& view = grid) {
  return server.upload(std::as_bytes(std::span(floats)), view);
}

inline Floats download(Server& server, const Tensor& tensor) { return floats_of(server.download(tensor).bytes); }

inline Pipeline step(std::string_view text) { return Pipeline().then(text); }

}  // namespace kerncat::test
