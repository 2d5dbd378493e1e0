#pragma once

#include <string>
#include <vector>

#include "kerncat/view.hpp"

namespace kerncat::bench {

/// A workload, under the name by which npp_peers.cpp and torch_peers.py know it. Each is larger than a GPU's cache.
struct Row {
  std::string name;
  std::string input;
  std::vector<std::string> steps;
  std::vector<std::string> more_inputs;
};

/// Stands for the input of a row that takes `ragged_images`.
inline constexpr const char* ragged = "ragged";

/// 256 photographs of different sizes. Round 0 has those of torch_peers.py, and each later round has others.
inline std::vector<View> ragged_images(std::int64_t round) {
  std::vector<View> images;
  for (std::int64_t i = 0; i < 256; ++i) {
    images.push_back(
        View::dense(DType::u8, Layout::hwc, {300 + (i * 37 + round) % 400, 320 + (i * 53 + 3 * round) % 480, 3}));
  }
  return images;
}

inline std::vector<Row> yardstick_rows() {
  const std::string imagenet = "normalize:mean=0.485,0.456,0.406:std=0.229,0.224,0.225";
  const std::string to_model = "convert:dtype=f16:layout=nchw";
  // clang-format off
  return {
      {"blur-u8c3-r2",          "u8:hwc:4320x7680x3",     {"blur:radius=2:sigma=1"}},
      {"blur-u8c3-r7",          "u8:hwc:4320x7680x3",     {"blur:radius=7:sigma=3.5"}},
      {"blur-u8c4-r15",         "u8:hwc:4320x7680x4",     {"blur:radius=15:sigma=7.5"}},
      {"blur-f32-r4",           "f32:hw:8192x8192",       {"blur:radius=4:sigma=2"}},
      {"blur-pass-x-f32-r8",    "f32:hw:8192x8192",       {"blur_pass:radius=8:axis=x"}},
      {"blur-pass-y-f32-r8",    "f32:hw:8192x8192",       {"blur_pass:radius=8:axis=y"}},
      {"bilinear-f32-up",       "f32:hw:4096x4096",       {"resize_bilinear:size=8192x8192"}},
      {"bilinear-u8c3-down",    "u8:nhwc:16x2160x3840x3", {"resize_bilinear:size=2560x1440"}},
      {"bilinear-u8c3-up",      "u8:nhwc:16x1080x1920x3", {"resize_bilinear:size=3840x2160"}},
      {"bicubic-u8c3-up",       "u8:nhwc:16x1080x1920x3", {"resize:size=3840x2160:filter=cubic:like=torch"}},
      {"bicubic-aa-u8c3-thumb", "u8:nhwc:64x1080x1920x3", {"resize:size=480x270:filter=cubic"}},
      {"area-u8c3-thumb",       "u8:nhwc:64x1080x1920x3", {"resize:size=480x270:filter=area"}},
      {"letterbox-rgb",         "u8:nhwc:64x720x1280x3",  {"letterbox:size=640x640", "normalize:mean=0:std=1", to_model}},
      {"letterbox-nv12",        "u8:nhw:64x720x1280",     {"yuv:format=nv12:matrix=bt709:range=limited", "letterbox:size=640x640",
                                                           "normalize:mean=0:std=1", to_model}, {"u8:nhwc:64x360x640x2"}},
      {"classify-uniform",      "u8:nhwc:256x375x500x3",  {"resize:short=256", "crop:size=224x224", imagenet, to_model}},
      {"classify-ragged",       ragged,                   {"resize:short=256", "crop:size=224x224", imagenet, to_model}},
      {"resample-nhwc-f16-sum-relu", "f16:nhwc:16x128x128x64", {"resize:size=256x256:like=onednn", "sum:scale=0.5", "relu"}},
      {"trilinear-f32",         "f32:ncdhw:2x8x64x96x96", {"resize:size=192x192x128:like=torch"}},
      {"depth-to-space-f16",    "f16:nchw:4x64x540x960",  {"depth_to_space:block=2:order=crd"}},
      {"upscaler-tail",         "f16:nchw:8x48x540x960",  {"depth_to_space:block=4:order=crd",
                                                           "convert:dtype=u8:scale=255:layout=nhwc"}},
      {"logistic-f16",          "f16:w:134217728",        {"logistic"}},
  };
  // clang-format on
}

}  // namespace kerncat::bench
