#pragma once

// Any number of threads may read these types together, or one may change them.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "kerncat/dtype.hpp"

namespace kerncat {

/// How an image stores a pixel.
struct TexelFormat {
  /// What a shader reads: normalized integers are reals to it.
  enum class Kind : std::uint8_t { real, unsigned_integer, signed_integer };

  std::string_view name;  ///< As GLSL's layout qualifiers spell it, where they have it.
  DType dtype = DType::u8;
  int channels = 4;
  Kind kind = Kind::real;

  /// For an sRGB format, the plain one with the same bits. Few devices store to sRGB, so kernels store through that.
  std::string_view plain;

  [[nodiscard]] bool is_srgb() const { return !plain.empty(); }
  [[nodiscard]] int size() const { return channels * size_of(dtype); }
};

inline constexpr auto texel_formats = std::to_array<TexelFormat>({
    {"r8", DType::u8, 1},
    {"rg8", DType::u8, 2},
    {"rgba8", DType::u8, 4},
    {"rgba8_snorm", DType::s8, 4},
    {"r16", DType::u16, 1},
    {"rg16", DType::u16, 2},
    {"rgba16", DType::u16, 4},
    {"r16f", DType::f16, 1},
    {"rg16f", DType::f16, 2},
    {"rgba16f", DType::f16, 4},
    {"r32f", DType::f32, 1},
    {"rg32f", DType::f32, 2},
    {"rgba32f", DType::f32, 4},
    {"r8ui", DType::u8, 1, TexelFormat::Kind::unsigned_integer},
    {"rgba8ui", DType::u8, 4, TexelFormat::Kind::unsigned_integer},
    {"r16ui", DType::u16, 1, TexelFormat::Kind::unsigned_integer},
    {"rgba16ui", DType::u16, 4, TexelFormat::Kind::unsigned_integer},
    {"r32ui", DType::s32, 1, TexelFormat::Kind::unsigned_integer},
    {"r32i", DType::s32, 1, TexelFormat::Kind::signed_integer},
    {"rgba32i", DType::s32, 4, TexelFormat::Kind::signed_integer},
    {"bgra8", DType::u8, 4},
    {"r8_srgb", DType::u8, 1, TexelFormat::Kind::real, "r8"},
    {"rg8_srgb", DType::u8, 2, TexelFormat::Kind::real, "rg8"},
    {"rgba8_srgb", DType::u8, 4, TexelFormat::Kind::real, "rgba8"},
    {"bgra8_srgb", DType::u8, 4, TexelFormat::Kind::real, "bgra8"},
});

/// The entry of `texel_formats` with that name. Throws if there is none.
[[nodiscard]] const TexelFormat& texel_format(std::string_view name);

/// The texels from column `x`, row `y` and layer `layer` on.
struct TexelBox {
  std::int64_t x = 0, y = 0, layer = 0;
  std::int64_t width = 1, height = 1, layers = 1;

  bool operator==(const TexelBox&) const = default;
};

/// An image has the axes w and h. A layered one has n too, and a volume has d.
enum class ImageType : std::uint8_t { flat, layered, volume };

inline constexpr std::array<std::string_view, 3> image_type_names{"2d", "2d_array", "3d"};

/// The image that a kernel sees an operand as.
struct ImageForm {
  const TexelFormat* format = nullptr;  ///< One of `texel_formats`.
  ImageType type = ImageType::flat;
};

enum class ImageUse : std::uint8_t { storage, sampled, filtered };

inline constexpr std::array all_image_uses{ImageUse::storage, ImageUse::sampled, ImageUse::filtered};

/// The name under which a device's profile lists a use of a format among its features: "storageImage:rgba8".
[[nodiscard]] inline std::string feature_for(ImageUse use, const TexelFormat& format) {
  constexpr std::array prefixes{"storageImage:", "sampledImage:", "filteredImage:"};
  return prefixes.at(static_cast<std::size_t>(use)) + std::string(format.name);
}

/// As `VkSamplerCreateInfo`, whose numbers the enumerations share.
struct Sampler {
  enum class Filter : std::uint8_t { nearest, linear };
  enum class Address : std::uint8_t { repeat, mirrored_repeat, clamp_to_edge, clamp_to_border, mirror_clamp_to_edge };
  enum class Border : std::uint8_t {
    transparent_black,
    int_transparent_black,
    opaque_black,
    int_opaque_black,
    opaque_white,
    int_opaque_white,
  };

  Filter mag_filter = Filter::nearest, min_filter = Filter::nearest, mipmap_mode = Filter::nearest;
  std::array<Address, 3> address{Address::clamp_to_edge, Address::clamp_to_edge, Address::clamp_to_edge};
  Border border = Border::transparent_black;
  float lod_bias = 0, min_lod = 0, max_lod = 0;
  float anisotropy = 1;  ///< 1 turns it off.
  bool unnormalized = false;
};

}  // namespace kerncat
