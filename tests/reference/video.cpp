// YUV 4:2:0, decoded as ITU-R BT.601, BT.709 and BT.2020 define it.
#include <algorithm>
#include <cmath>
#include <map>

#include "reference/field.hpp"

namespace kerncat::reference {
namespace {

/// Sample (x, y) of frame n's plane 0, 1 or 2, as it is stored.
using Samples = std::function<double(int plane, std::int64_t n, std::int64_t y, std::int64_t x)>;

Samples separate_samples(std::vector<Field> planes, bool has_pairs) {
  return [planes = std::move(planes), has_pairs](int plane, std::int64_t n, std::int64_t y, std::int64_t x) {
    const bool is_second_of_pair = has_pairs && plane == 2;
    return planes.at(is_second_of_pair ? 1 : plane).at({{n, is_second_of_pair ? 1 : 0, 0, y, x}}).value;
  };
}

/// Counts through the array as through a raw file.
Samples stacked_samples(const Field& array, bool has_pairs) {
  const std::int64_t width = array.extents[Axis::x];
  const std::int64_t area = width * array.extents[Axis::y] * 2 / 3;
  return [=](int plane, std::int64_t n, std::int64_t y, std::int64_t x) {
    const std::int64_t sample = y * width / 2 + x;
    const std::int64_t in_chroma = has_pairs ? 2 * sample + plane - 1 : (plane - 1) * area / 4 + sample;
    const std::int64_t number = plane == 0 ? y * width + x : area + in_chroma;
    return array.at({{n, 0, 0, number / width, number % width}}).value;
  };
}

/// The chroma samples of one axis that serve a pixel. `site` is where the first lies, or negative to replicate.
std::map<std::int64_t, double> chroma_weights(std::int64_t pixel, std::int64_t pixels, double site) {
  if (site < 0) return {{pixel / 2, 1}};
  const auto last = (pixels - 1) / 2;
  const double position = std::clamp((static_cast<double>(pixel) - site) / 2, 0.0, static_cast<double>(last));
  std::map<std::int64_t, double> weights;
  weights[std::llround(std::floor(position))] += 1 - (position - std::floor(position));
  weights[std::llround(std::ceil(position))] += position - std::floor(position);
  return weights;
}

struct Coding {
  double kr, kb;
  int bits;
  bool is_full;

  /// Channel `c` of RGB, from 0 to 1 if it is in gamut.
  [[nodiscard]] double channel(std::int64_t c, std::array<double, 3> codes) const {
    for (double& code : codes) code /= bits == 10 ? 64 : 1;
    const double step = std::ldexp(1.0, bits - 8);
    const double largest = std::ldexp(1.0, bits) - 1;
    const auto difference = [&](double code) {
      return is_full ? (code - 128 * step) / largest : (code / step - 128) / 224;
    };
    const double y = is_full ? codes[0] / largest : (codes[0] / step - 16) / 219;
    const double b = y + 2 * (1 - kb) * difference(codes[1]);
    const double r = y + 2 * (1 - kr) * difference(codes[2]);
    return std::array{r, (y - kr * r - kb * b) / (1 - kr - kb), b}.at(c);
  }
};

}  // namespace

Field decoded_yuv(std::span<const Field> inputs, Keys& keys) {
  using Pairs = std::map<std::string, std::pair<double, double>>;
  const std::string format = keys.text("format");
  const auto [kr, kb] = Pairs{{"bt601", {0.299, 0.114}}, {"bt709", {0.2126, 0.0722}}, {"bt2020", {0.2627, 0.0593}}}.at(
      keys.text("matrix"));
  const Coding coding{kr, kb, format == "p010" ? 10 : 8, keys.text("range") == "full"};
  const std::pair site =
      Pairs{{"replicate", {-1, -1}}, {"left", {0, 0.5}}, {"center", {0.5, 0.5}}, {"top_left", {0, 0}}}.at(
          keys.text("chroma", "replicate"));
  const bool is_stacked = keys.text("planes", inputs.size() == 1 ? "stacked" : "separate") == "stacked";
  const Samples samples = is_stacked ? stacked_samples(inputs[0], format != "i420")
                                     : separate_samples({inputs.begin(), inputs.end()}, format != "i420");

  Field result = inputs[0];
  result.extents[Axis::c] = 3;
  if (is_stacked) result.extents[Axis::y] = result.extents[Axis::y] * 2 / 3;
  if (keys.has("size")) {
    const std::vector<double> size = keys.numbers("size");
    for (std::size_t i = 0; i < 2; ++i) result.extents[size_axes.at(i)] = std::llround(size.at(i));
  }
  result.full_scale = coding.bits == 10 ? 65535 : 255;
  result.at = [=, extents = result.extents, white = result.full_scale](const Extents& index) {
    const auto [n, c, z, y, x] = index.values;
    std::array<double, 3> codes{samples(0, n, y, x)};
    for (const auto& [row, down] : chroma_weights(y, extents[Axis::y], site.second)) {
      for (const auto& [column, across] : chroma_weights(x, extents[Axis::x], site.first)) {
        for (const int plane : {1, 2}) codes.at(plane) += down * across * samples(plane, n, row, column);
      }
    }
    return Estimate::exactly(white * std::clamp(coding.channel(c, codes), 0.0, 1.0)).widened(0, tolerance * white);
  };
  return result;
}

}  // namespace kerncat::reference
